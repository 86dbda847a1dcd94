from himatgen.report.candidates import run_candidates
from himatgen.runtime.job import logged

with logged(snakemake) as plan:
    out = snakemake.output
    run_candidates(plan, out.parquet, out.csv, out.structures, out.competing_phases)
