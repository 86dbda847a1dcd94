from himatgen.organisation.discussion import repeat_ideation, talk
from himatgen.organisation.stage import read_messages
from himatgen.runtime.agent_job import agent_stage

with agent_stage(snakemake) as stage:
    if snakemake.input.first:
        repeat_ideation(stage, read_messages(snakemake.input.first))
    else:
        talk(stage)
