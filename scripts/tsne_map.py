from himatgen.job import logged
from himatgen.report.tsne_map import run_tsne_map

with logged(snakemake) as plan:
    run_tsne_map(
        plan,
        snakemake.wildcards.scope,
        snakemake.input.candidates,
        snakemake.output.png,
        snakemake.output.csv,
    )
