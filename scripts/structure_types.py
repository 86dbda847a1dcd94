from himatgen.runtime.job import logged
from himatgen.screening.novelty.structure_types import run_structure_types

with logged(snakemake) as plan:
    run_structure_types(
        plan.open_collection(snakemake.wildcards.collection, snakemake.input.collection),
        plan.config.compute.cache_folder,
        snakemake.threads,
        snakemake.output.pointer,
    )
