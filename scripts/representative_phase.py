from himatgen.config import load_config
from himatgen.organisation.phase import run_phase
from himatgen.potentials.workers import Workers
from himatgen.runtime.agent_job import agent_stage
from himatgen.tools.laboratory import Laboratory

with agent_stage(snakemake) as stage:
    config, given = load_config(snakemake.config), snakemake.input
    run_phase(
        stage,
        int(snakemake.wildcards.number),
        snakemake.params.settings["relaxation_budget"],
        Laboratory.read(stage.briefing.task, given.collection, given.references, config),
        next(iter(given.ledger), None),
        Workers(config, snakemake.threads),
        snakemake.output.ledger,
        snakemake.output.submissions,
    )
