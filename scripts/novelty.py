from himatgen.runtime.job import logged
from himatgen.screening.novelty.verdict import run_novelty

with logged(snakemake) as plan:
    run_novelty(
        snakemake.input.candidates,
        plan.open_collection(plan.folder_names["screening.references"], snakemake.input.collection),
        [snakemake.input.references, snakemake.input.namesakes],
        plan.config.compute.cache_folder,
        snakemake.output.candidates,
        snakemake.threads,
    )
