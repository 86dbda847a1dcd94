from himatgen.runtime.job import logged
from himatgen.screening.hull_screen import run_hull_screen

with logged(snakemake):
    parts = [snakemake.input.invalid, *snakemake.input.relaxed]
    run_hull_screen(parts, snakemake.input.references, snakemake.output.candidates)
