from himatgen.config import AuditConfig
from himatgen.job import logged
from himatgen.screening.audit import run_audit
from himatgen.workers import Workers

with logged(snakemake) as plan:
    run_audit(
        snakemake.input.candidates,
        snakemake.input.collection,
        snakemake.input.references,
        next(iter(snakemake.input.second), None),
        AuditConfig(**snakemake.params.audit),
        Workers(plan.config, snakemake.threads),
        snakemake.output.candidates,
    )
