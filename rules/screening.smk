checkpoint validate:
    """Check each submitted CIF, and deal the valid ones into shards."""
    input:
        submissions=f"{TRAJECTORY}/{STAGES[-1]}/submissions.jsonl",
    output:
        folder=directory(f"{TRAJECTORY}/validate"),
    log:
        f"{TRAJECTORY_LOGS}/validate.log",
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=10,
    script:
        "../scripts/validate.py"


rule relax:
    """Relax one shard of candidates."""
    input:
        shard=lambda wildcards: validated(wildcards) / f"shard_{wildcards.shard}.jsonl",
        references=screening_references,
    output:
        candidates=f"{TRAJECTORY}/relax/shard_{{shard}}.jsonl",
    log:
        f"{TRAJECTORY_LOGS}/relax/shard_{{shard}}.log",
    conda:
        CORE_ENV
    threads: WORKERS
    resources:
        mem_mb=WORKER_MEM_MB,
        runtime=240,
        gpu=GPUS,
    script:
        "../scripts/relax.py"


rule hull_screen:
    """Measure every converged candidate against the reference hull."""
    input:
        invalid=lambda wildcards: validated(wildcards) / "invalid.jsonl",
        relaxed=relaxed_shards,
        references=screening_references,
    output:
        candidates=f"{TRAJECTORY}/hull_screen.jsonl",
    log:
        f"{TRAJECTORY_LOGS}/hull_screen.log",
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=30,
    script:
        "../scripts/hull_screen.py"


rule dedup:
    """Group the candidates that relaxed to the same structure."""
    input:
        candidates=rules.hull_screen.output.candidates,
    output:
        candidates=f"{TRAJECTORY}/dedup.jsonl",
    log:
        f"{TRAJECTORY_LOGS}/dedup.log",
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=60,
    script:
        "../scripts/dedup.py"


rule novelty:
    """Match each group against the references."""
    input:
        candidates=rules.dedup.output.candidates,
        references=screening_references,
    output:
        candidates=f"{TRAJECTORY}/novelty.jsonl",
    log:
        f"{TRAJECTORY_LOGS}/novelty.log",
    conda:
        CORE_ENV
    resources:
        mem_mb=2000,
        runtime=60,
    script:
        "../scripts/novelty.py"
