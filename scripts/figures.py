from pathlib import Path

from himatgen.report.figures.run_wide import draw
from himatgen.report.results import Results
from himatgen.runtime.job import logged

with logged(snakemake) as plan:
    draw(Results.read(plan.folder), snakemake.params.names, Path(snakemake.output[0]).parent)
