from himatgen.potentials.workers import Workers
from himatgen.properties.plugins import Predictors
from himatgen.runtime.job import logged
from himatgen.screening.predict import run_predict

with logged(snakemake) as plan:
    run_predict(
        snakemake.input.candidates,
        plan.tasks.get(snakemake.wildcards.task),
        Predictors(plan.config.predictors),
        snakemake.output.predictions,
        snakemake.input.references,
        Workers(plan.config, snakemake.threads),
    )
