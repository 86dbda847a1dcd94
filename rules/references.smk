rule download_mace:
    """Fetch mace-mpa-0 and record its hash. Needs internet access."""
    output:
        checkpoint=PLAN.mace_mpa_0,
    log:
        f"{LOGS}/download_mace.log",
    localrule: True
    conda:
        CORE_ENV
    resources:
        mem_mb=1000,
        runtime=30,
    script:
        "../scripts/download_mace.py"


rule potential:
    """Find a potential's checkpoint, and pin it by its hash."""
    input:
        lambda wildcards: PLAN.checkpoint_files(wildcards.potential),
    output:
        potential=f"{RUN}/potential/{{potential}}.json",
    log:
        f"{LOGS}/potential/{{potential}}.log",
    priority: 1
    localrule: True
    conda:
        CORE_ENV
    resources:
        mem_mb=1000,
        runtime=10,
    script:
        "../scripts/potential.py"


rule references:
    """Take one chemical system's known structures from a collection."""
    input:
        lambda wildcards: PLAN.collection_files(wildcards.collection),
    output:
        collection=f"{RUN}/references/{{collection}}/{{system}}.json",
    log:
        f"{LOGS}/references/{{collection}}/{{system}}.log",
    priority: 1
    localrule: True
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        "../scripts/references.py"


rule relax_references:
    """Put the references on a potential's own energy scale."""
    input:
        collection=rules.references.output.collection,
        potential=rules.potential.output.potential,
    output:
        relaxed=f"{RUN}/relax_references/{{collection}}/{{potential}}/{{system}}.json",
    log:
        f"{LOGS}/relax_references/{{collection}}/{{potential}}/{{system}}.log",
    conda:
        CORE_ENV
    threads: WORKERS
    resources:
        mem_mb=WORKER_MEM_MB,
        runtime=240,
        gpu=GPUS,
    params:
        relaxation=CONFIG.relaxation.model_dump(),
    script:
        "../scripts/relax_references.py"
