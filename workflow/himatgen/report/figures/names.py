"""Which figures a run has. The Snakefile asks before any job, so nothing heavy is imported."""

from collections import defaultdict

from himatgen.report.layout import Layout

FORMATS = ("png", "pdf", "csv")


def figure_files(layout: Layout, name: str) -> dict[str, str]:
    return {suffix: f"{layout.folder}/figures/{name}.{suffix}" for suffix in FORMATS}


def _scales(layout: Layout) -> bool:
    """Whether one design and model runs a task at several sizes."""
    sizes = defaultdict(set)
    for task, name, _ in layout.searches:
        method = layout.methods[name]
        agents = layout.config.agents_of(method).model_dump_json()
        sizes[task, method.method, agents].add(layout.config.researchers_of(method))
    return any(len(found) > 1 for found in sizes.values())


def _communicates(layout: Layout) -> bool:
    config, methods = layout.config, [layout.methods[t.method] for t in layout.searches]
    return any(config.researchers_of(m) or config.agents_of(m).backend != "rules" for m in methods)


def run_wide(layout: Layout) -> list[str]:
    def at_thresholds(kind: str, applies: object = True) -> list[str]:
        return [f"{kind}_{t}" for t in sorted(layout.config.thresholds) if applies]

    return [
        *at_thresholds("counts"),
        "sun_by_threshold",
        *at_thresholds("sun_by_relaxations", layout.searches),
        *at_thresholds("sun_by_researchers", _scales(layout)),
        *(f"properties_{name}" for name, task in layout.tasks.items() if task.conditions),
        *(["communication"] if _communicates(layout) else []),
        *(["run_time"] if layout.searches else []),
        *(f"lineage_{task}" for task in dict.fromkeys(t.task for t in layout.searches)),
    ]


def by_scope(layout: Layout) -> list[str]:
    return [f"{kind}_{scope}" for kind in ("hull", "tsne_map") for scope in layout.scopes]
