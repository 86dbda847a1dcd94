from himatgen.agents.briefing import run_briefing
from himatgen.job import logged
from himatgen.tasks import load_task

with logged(snakemake):
    run_briefing(
        load_task(snakemake.wildcards.task), snakemake.input.references, snakemake.output.briefing
    )
