from himatgen.runtime.job import logged
from himatgen.screening.dedup import run_dedup

with logged(snakemake):
    run_dedup(snakemake.input.candidates, snakemake.output.candidates)
