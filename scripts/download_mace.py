from pathlib import Path

from himatgen.job import logged
from himatgen.potentials.download import download_checkpoint

with logged(snakemake):
    print("sha256", download_checkpoint(Path(snakemake.output.checkpoint)))
