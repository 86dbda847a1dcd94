from himatgen.runtime.job import logged
from himatgen.screening.imports import run_import

with logged(snakemake):
    run_import(snakemake.params.paths, snakemake.output.submissions)
