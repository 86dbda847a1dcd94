from himatgen.runtime.job import logged
from himatgen.runtime.skipped import tell_skipped
from himatgen.screening.reference_stages import run_references
from himatgen.screening.validate import read_systems

with logged(snakemake) as plan:
    scope = snakemake.wildcards.scope
    found = [system for path in snakemake.input.systems for system in read_systems(path)]
    choice = plan.collections[snakemake.wildcards.collection]
    tell_skipped([path for path in (choice.path, *choice.extra) if path], references=True)
    run_references(
        choice,
        [*plan.fixed_systems(scope), *found],
        plan.config.compute.cache_folder,
        snakemake.output.collection,
        on_demand=plan.on_demand(scope),
    )
