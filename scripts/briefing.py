from himatgen.agents.write_briefing import make_briefing
from himatgen.runtime.job import logged
from himatgen.storage import write_json
from himatgen.tools.laboratory import Laboratory

with logged(snakemake) as plan:
    task, given = plan.tasks[snakemake.wildcards.task], snakemake.input
    lab = Laboratory.read(task, given.collection, given.references, plan.config)
    write_json(snakemake.output.briefing, "briefing", make_briefing(lab))
