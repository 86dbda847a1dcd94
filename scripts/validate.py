from himatgen.report.layout import Trajectory
from himatgen.runtime.job import logged
from himatgen.screening.validate import run_validate

with logged(snakemake) as plan:
    trajectory = Trajectory.of(snakemake.wildcards)
    run_validate(
        snakemake.input.submissions,
        plan.tasks.get(trajectory.task),
        plan.id_prefix(trajectory),
        plan.config.compute.shard_size,
        snakemake.output.folder,
    )
