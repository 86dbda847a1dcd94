from himatgen.job import logged
from himatgen.report.tsne_map import run_tsne_map

with logged(snakemake):
    run_tsne_map(
        snakemake.wildcards.task,
        snakemake.input.candidates,
        snakemake.input.verdicts,
        snakemake.input.references,
        snakemake.output.png,
        snakemake.output.csv,
    )
