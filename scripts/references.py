from himatgen.job import logged
from himatgen.screening.reference_stages import run_references
from himatgen.screening.validate import read_systems

with logged(snakemake) as plan:
    found = snakemake.input.systems
    systems = read_systems(found[0]) if found else [snakemake.wildcards.scope.split("-")]
    source = plan.collections[snakemake.wildcards.collection]
    run_references(source, systems, plan.config.compute.cache_folder, snakemake.output.collection)
