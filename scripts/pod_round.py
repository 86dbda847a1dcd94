from himatgen.organisation.discussion import talk
from himatgen.runtime.agent_job import agent_stage

with agent_stage(snakemake) as stage:
    talk(stage)
