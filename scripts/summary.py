from himatgen.job import logged
from himatgen.report.summary import run_summary

with logged(snakemake) as plan:
    run_summary(
        plan,
        snakemake.input.candidates,
        snakemake.input.provenance,
        snakemake.params.thresholds,
        snakemake.output.csv,
    )
