from himatgen.potentials.workers import Workers
from himatgen.runtime.job import logged
from himatgen.screening.reference_stages import run_relax_namesakes

with logged(snakemake) as plan:
    run_relax_namesakes(
        snakemake.input.candidates,
        snakemake.input.collection,
        snakemake.input.references,
        Workers(plan.config, snakemake.threads),
        snakemake.output.relaxed,
    )
