"""Ideas that a representative gets from the tools, beyond what the briefing shows."""

from collections.abc import Iterator
from itertools import islice

from himatgen.agents.briefing import Template
from himatgen.agents.builder import Builder
from himatgen.agents.messages import Idea
from himatgen.agents.rules.judgement import Judge
from himatgen.agents.rules.prospects import Lead
from himatgen.agents.rules.ranking import Ranker
from himatgen.crystals.chemistry import atoms_of, cell_formula
from himatgen.tools.ledger import Evidence

ANALOGUES = 500
PER_LOG_LIKELIHOOD, TYPICAL_LOG_LIKELIHOOD = -0.1, -5.5  # in the logarithm of the hull distance
MAX_NEIGHBOUR_SITES = 20
HOSTS = 5


def analogues(tools: Builder, me: Ranker) -> Iterator[tuple[Lead, float, float]]:
    """This representative's share of them, each with its misfit and what its likelihood adds."""
    pool, lots = me.judge.pool, dict[tuple[str, str], int]()
    tried = {(item.origin, cell_formula(item.atoms)) for item in me.judge.evidence.values()}
    listed = tools.analogues(pool.task.elements, order="environments")
    for idea, row, cause in islice(listed, ANALOGUES):
        # Hosts of one type may relax to one structure, so they go to one representative.
        lot = lots.setdefault((row["gives"], row["space_group"]), len(lots))
        if me.holds(lot) and pool.allows(idea) and (idea.template, idea.formula) not in tried:
            host = Template(name=idea.template, atoms=atoms_of(row["its_formula"]))
            me.judge.found[idea] = pool.assess(idea, host)
            shift = PER_LOG_LIKELIHOOD * (row["log_likelihood"] - TYPICAL_LOG_LIKELIHOOD)
            yield Lead(me.explained(idea), cause), row["environment_misfit"], shift


def neighbours(tools: Builder, judge: Judge, hit: Evidence) -> Iterator[tuple[Idea, str]]:
    """Ideas from known structures that share a hit's main elements and meet the conditions too."""
    pool = judge.pool
    ranges = [
        {"column": c.quantity.column, "min": c.min, "max": c.max} for c in pool.task.conditions
    ]
    main = sorted(hit.atoms, key=lambda element: -hit.atoms[element])[:2]
    found = tools.call("look_up_references", elements=main, properties=ranges)
    rows = found.get("references", ())
    unseen = [r for r in rows if ("reference", r["reference_id"]) not in pool.templates]
    for row in unseen[:HOSTS]:
        name = row["reference_id"]
        built = tools.call("build_from_reference", reference_id=name, cause=found["result_id"])
        if "error" in built or sum(built["atoms"].values()) > MAX_NEIGHBOUR_SITES:
            continue
        heights = {key: row.get(key) for key in ("e_above_hull", "stored_e_above_hull")}
        host = Template(name=name, atoms=built["atoms"], predicted=row["predicted"], **heights)
        for idea in filter(pool.allows, pool.ideas_from("reference", host)):
            judge.found[idea] = pool.assess(idea, host)
            yield idea, found["result_id"]
