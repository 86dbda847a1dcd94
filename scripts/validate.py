from himatgen.job import logged
from himatgen.screening.validate import run_validate
from himatgen.tasks import load_task

with logged(snakemake) as plan:
    run_validate(
        snakemake.input.submissions,
        load_task(snakemake.wildcards.task),
        "{task}_{method}_{replicate}".format(**snakemake.wildcards),
        plan.config.compute.shard_size,
        snakemake.output.folder,
    )
