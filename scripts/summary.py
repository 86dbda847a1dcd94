from himatgen.report.summary import run_summary
from himatgen.runtime.job import logged

with logged(snakemake) as plan:
    run_summary(
        plan,
        snakemake.input.candidates,
        snakemake.input.provenance,
        snakemake.params.thresholds,
        snakemake.output.csv,
    )
