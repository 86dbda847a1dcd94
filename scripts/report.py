from himatgen.report.page.build import run_page
from himatgen.runtime.job import logged

with logged(snakemake) as plan:
    run_page(plan, snakemake.input.pictures, snakemake.output.html)
