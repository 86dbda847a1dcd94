from himatgen.job import logged
from himatgen.report.candidates import run_candidates

with logged(snakemake) as plan:
    run_candidates(
        plan.trajectories,
        snakemake.input.verdicts,
        snakemake.input.usages,
        snakemake.input.references,
        snakemake.output.parquet,
        snakemake.output.csv,
        snakemake.output.structures,
    )
