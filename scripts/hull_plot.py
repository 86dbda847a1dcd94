from himatgen.job import logged
from himatgen.report.hull_plot import run_hull_plot

with logged(snakemake):
    run_hull_plot(
        snakemake.wildcards.task,
        snakemake.input.candidates,
        snakemake.input.references,
        snakemake.params.thresholds,
        snakemake.output.png,
    )
