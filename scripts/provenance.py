from himatgen.job import logged
from himatgen.report.provenance import run_provenance

with logged(snakemake) as plan:
    run_provenance(
        plan.config, snakemake.input.agents, snakemake.input.screening, snakemake.output.json
    )
