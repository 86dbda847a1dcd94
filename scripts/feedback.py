from himatgen.organisation.discussion import feedback
from himatgen.runtime.agent_job import agent_stage

with agent_stage(snakemake) as stage:
    feedback(stage)
