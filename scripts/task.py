from himatgen.runtime.job import logged
from himatgen.storage import write_json

with logged(snakemake) as plan:
    write_json(snakemake.output.task, "task", plan.tasks[snakemake.wildcards.task])
