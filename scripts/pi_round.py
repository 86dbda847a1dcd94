from himatgen.organisation.discussion import pi_round
from himatgen.runtime.agent_job import agent_stage

with agent_stage(snakemake) as stage:
    pi_round(stage, int(snakemake.wildcards.number))
