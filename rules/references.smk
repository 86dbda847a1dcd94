rule download_mace:
    """Fetch a potential's published weights, and check their hash. Needs internet access."""
    output:
        checkpoint=f"{CONFIG.compute.cache_folder}/checkpoints/{{file}}",
    log:
        f"{LOGS}/download/{{file}}.log",
    localrule: True
    conda:
        CORE_ENV
    resources:
        **JOBS.step(mem_mb=1000, minutes=30),
    script:
        "../scripts/download_mace.py"


rule environment:
    """Under conda deployment, have a family's environment made, and list what it holds."""
    output:
        packages=f"{RUN}/environment/{{family}}.txt",
    log:
        f"{LOGS}/environment/{{family}}.log",
    localrule: True
    conda:
        lambda wildcards: str(conda_file(wildcards.family))
    resources:
        **JOBS.step(mem_mb=1000, minutes=10),
    shell:
        "python -m pip freeze > {output.packages:q} 2> {log:q}"


rule potential:
    """Find a potential's checkpoint, and pin it by its hash."""
    input:
        ancient(lambda wildcards: PLAN.downloads(wildcards.potential)),
    output:
        potential=f"{RUN}/potential/{{potential}}.json",
    log:
        f"{LOGS}/potential/{{potential}}.log",
    priority: 1
    localrule: True
    conda:
        CORE_ENV
    resources:
        **JOBS.step(mem_mb=1000, minutes=10),
    params:
        source=lambda wildcards: PLAN.potential_source(wildcards.potential),
    script:
        "../scripts/potential.py"


rule references:
    """Take some chemical systems' known structures from a collection, fetching it if need be."""
    input:
        systems=FLOW.found_systems,
        task=FLOW.task_record,
    output:
        collection=f"{RUN}/references/{{collection}}/{{scope}}.parquet",
    log:
        f"{LOGS}/references/{{collection}}/{{scope}}.log",
    priority: 1
    localrule: True
    conda:
        CORE_ENV
    resources:
        **JOBS.step(mem_mb=4000, minutes=120),
    params:
        source=lambda wildcards: PLAN.collection_source(wildcards.collection),
    script:
        "../scripts/references.py"


rule relax_references:
    """Put the references that matter to the hull on a potential's own energy scale."""
    input:
        collection=rules.references.output.collection,
        potential=rules.potential.output.potential,
    output:
        relaxed=f"{RUN}/relax_references/{{collection}}/{{potential}}/{{scope}}.json",
    log:
        f"{LOGS}/relax_references/{{collection}}/{{potential}}/{{scope}}.log",
    priority: SEARCH_FIRST
    conda:
        CORE_ENV
    threads: JOBS.workers
    resources:
        **JOBS.relax_references(),
    params:
        relaxation=CONFIG.relaxation.model_dump(),
    script:
        "../scripts/relax_references.py"


rule structure_types:
    """Index the structure types of a whole collection, unless the cache has them."""
    input:
        collection=rules.references.output.collection,
    output:
        pointer=f"{RUN}/structure_types/{{collection}}/{{scope}}.json",
    log:
        f"{LOGS}/structure_types/{{collection}}/{{scope}}.log",
    conda:
        CORE_ENV
    threads: JOBS.workers
    resources:
        **JOBS.indexing(),
    script:
        "../scripts/structure_types.py"
