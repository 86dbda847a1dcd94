from himatgen.config import RelaxationConfig
from himatgen.potentials.workers import Workers
from himatgen.runtime.job import logged
from himatgen.screening.reference_stages import run_relax_references

with logged(snakemake) as plan:
    run_relax_references(
        snakemake.input.collection,
        snakemake.input.potential,
        RelaxationConfig(**snakemake.params.relaxation),
        Workers(plan.config, snakemake.threads),
        snakemake.output.relaxed,
        on_demand=plan.on_demand(snakemake.wildcards.scope),
        searched=plan.searched_elements(snakemake.wildcards.scope, snakemake.output.relaxed),
    )
