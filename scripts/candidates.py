from himatgen.job import logged
from himatgen.report.candidates import run_candidates

with logged(snakemake) as plan:
    out = snakemake.output
    run_candidates(plan, out.parquet, out.csv, out.structures, out.competing_phases)
