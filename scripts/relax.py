from himatgen.potentials.workers import Workers
from himatgen.runtime.job import logged
from himatgen.screening.relax import run_relax

with logged(snakemake) as plan:
    run_relax(
        snakemake.input.shard,
        snakemake.input.references,
        Workers(plan.config, snakemake.threads),
        snakemake.output.candidates,
    )
