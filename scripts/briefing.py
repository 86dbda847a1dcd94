from himatgen.agents.briefing import make_briefing
from himatgen.job import logged
from himatgen.storage import write_json
from himatgen.tasks import load_task
from himatgen.tools.workbench import Laboratory

with logged(snakemake):
    task = load_task(snakemake.wildcards.task)
    lab = Laboratory.read(task, snakemake.input.collection, snakemake.input.references)
    write_json(snakemake.output.briefing, "briefing", make_briefing(lab))
