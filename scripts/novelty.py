from himatgen.runtime.job import logged
from himatgen.screening.novelty.verdict import run_novelty

with logged(snakemake):
    run_novelty(
        snakemake.input.candidates,
        snakemake.input.collection,
        [snakemake.input.references, snakemake.input.namesakes],
        snakemake.input.types,
        snakemake.output.candidates,
    )
