from pathlib import Path

from himatgen.report.candidates import run_candidates
from himatgen.runtime.job import logged

cifs: list[Path] = []
with logged(snakemake, cifs) as plan:
    cifs += run_candidates(plan, snakemake.output.parquet, snakemake.output.csv)
    for marker in (snakemake.output.structures, snakemake.output.competing_phases):
        Path(marker).touch()
