from himatgen.job import logged
from himatgen.screening.relax import run_relax
from himatgen.workers import Workers

with logged(snakemake) as plan:
    run_relax(
        snakemake.input.shard,
        snakemake.input.references,
        Workers(plan.config, snakemake.threads),
        snakemake.output.candidates,
    )
