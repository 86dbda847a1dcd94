from himatgen.organisation.discussion import pod_round
from himatgen.runtime.agent_job import agent_stage

with agent_stage(snakemake) as stage:
    pod_round(stage)
