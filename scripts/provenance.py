from himatgen.report.provenance import run_provenance
from himatgen.runtime.job import logged

with logged(snakemake) as plan:
    run_provenance(plan, snakemake.output.json)
