from pathlib import Path

from himatgen.potentials.download import download_checkpoint
from himatgen.runtime.job import logged

with logged(snakemake):
    print("sha256", download_checkpoint(Path(snakemake.output.checkpoint)))
