from himatgen.report.tracing import run_lineage
from himatgen.runtime.job import logged

with logged(snakemake) as plan:
    run_lineage(plan, snakemake.output.jsonl)
