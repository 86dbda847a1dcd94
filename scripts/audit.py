from himatgen.config import AuditConfig
from himatgen.potentials.workers import Workers
from himatgen.runtime.job import logged
from himatgen.screening.audit import run_audit

with logged(snakemake) as plan:
    run_audit(
        snakemake.input.candidates,
        snakemake.input.predictions,
        snakemake.input.collection,
        snakemake.input.references,
        next(iter(snakemake.input.second), None),
        AuditConfig(**snakemake.params.audit),
        Workers(plan.config, snakemake.threads),
        snakemake.output.candidates,
    )
