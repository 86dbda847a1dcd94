rule candidates:
    """One table of all submitted structures, and their CIFs."""
    input:
        verdicts=each_trajectory("novelty.jsonl"),
        usages=each_trajectory(f"{STAGES[-1]}/usage.json"),
        references=[PLAN.references("screening", t.task) for t in PLAN.trajectories],
    output:
        parquet=f"{RUN}/candidates.parquet",
        csv=f"{RUN}/candidates.csv",
        structures=directory(f"{RUN}/structures"),
    log:
        f"{LOGS}/candidates.log",
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        "../scripts/candidates.py"


rule summary:
    """Proposed, SU and SUN at each threshold."""
    input:
        candidates=rules.candidates.output.parquet,
        messages=each_stage("messages.jsonl"),
        usages=each_stage("usage.json"),
        ledgers=[PLAN.ledger(t) for t in PLAN.trajectories],
    output:
        csv=f"{RUN}/summary.csv",
    log:
        f"{LOGS}/summary.log",
    localrule: True
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        thresholds=CONFIG.thresholds,
    script:
        "../scripts/summary.py"


rule provenance:
    """Versions, checkpoint hashes, collections and settings."""
    input:
        candidates=rules.candidates.output.parquet,
        agents=[PLAN.references("agents", task) for task in CONFIG.tasks],
        screening=[PLAN.references("screening", task) for task in CONFIG.tasks],
    output:
        json=f"{RUN}/provenance.json",
    log:
        f"{LOGS}/provenance.log",
    localrule: True
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        settings=CONFIG.model_dump(mode="json", exclude={"compute", "environments"}),
    script:
        "../scripts/provenance.py"


rule hull_plot:
    """A task's candidates against its hull."""
    input:
        candidates=rules.candidates.output.parquet,
        references=screening_references,
    output:
        png=f"{RUN}/figures/hull_{{task}}.png",
    log:
        f"{LOGS}/{{task}}/hull_plot.log",
    localrule: True
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        thresholds=CONFIG.thresholds,
    script:
        "../scripts/hull_plot.py"


rule tsne_map:
    """A picture of a task's references and candidates, by geometry alone."""
    input:
        candidates=rules.candidates.output.parquet,
        verdicts=lambda wildcards: each_trajectory("novelty.jsonl", wildcards.task),
        references=screening_references,
    output:
        png=f"{RUN}/figures/tsne_map_{{task}}.png",
        csv=f"{RUN}/figures/tsne_map_{{task}}.csv",
    log:
        f"{LOGS}/{{task}}/tsne_map.log",
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        "../scripts/tsne_map.py"
