from himatgen.job import logged
from himatgen.report.provenance import run_provenance

with logged(snakemake) as plan:
    run_provenance(plan, snakemake.output.json)
