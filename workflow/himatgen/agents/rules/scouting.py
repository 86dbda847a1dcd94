"""Ideas that a representative gets from the tools, beyond what the briefing shows."""

from collections.abc import Iterator

from himatgen.agents.briefing import Template
from himatgen.agents.messages import Idea
from himatgen.agents.rules.builder import Builder, Result
from himatgen.agents.rules.judgement import Judge
from himatgen.agents.rules.prospects import Lead
from himatgen.agents.rules.ranking import Ranker
from himatgen.crystals.chemistry import atoms_of, cell_formula
from himatgen.tools.ledger import Evidence
from himatgen.tools.substitution import Substitution

ANALOGUES = 500
PAGE = 100
PER_LOG_LIKELIHOOD, TYPICAL_LOG_LIKELIHOOD = -0.1, -5.5  # in the logarithm of the hull distance
MAX_HOST_SITES = 20
HOSTS = 5


def analogue_idea(row: Result) -> Idea:
    return Idea(
        formula=row["gives"],
        start="reference",
        template=row["reference_id"],
        substitutions=tuple(Substitution(old=a, new=b) for a, b in row["substitute"].items()),
    )


def analogues(tools: Builder, me: Ranker) -> Iterator[tuple[Lead, float, float]]:
    """This representative's share of them, each with its misfit and what its likelihood adds."""
    knowledge, lots = me.judge.knowledge, dict[tuple[str, str], int]()
    tried = {(item.origin, cell_formula(item.atoms)) for item in me.judge.evidence.values()}
    search = {"elements": knowledge.task.elements, "order": "environments", "count": PAGE}
    for skip in range(0, ANALOGUES, PAGE):
        page = tools.call("find_analogues", skip=skip, **search)
        for row in page.get("analogues", ()):
            idea = analogue_idea(row)
            # Hosts of one type may relax to one structure, so they go to one representative.
            lot = lots.setdefault((row["gives"], row["space_group"]), len(lots))
            if (
                me.holds(lot)
                and knowledge.allows(idea)
                and (idea.template, idea.formula) not in tried
            ):
                host = Template(name=idea.template, atoms=atoms_of(row["its_formula"]))
                me.judge.found[idea] = knowledge.assess(idea, host)
                shift = PER_LOG_LIKELIHOOD * (row["log_likelihood"] - TYPICAL_LOG_LIKELIHOOD)
                lead = Lead(me.explained(idea), page["result_id"])
                yield lead, row["environment_misfit"], shift
        if len(page.get("analogues", ())) < PAGE:
            return


def neighbours(tools: Builder, judge: Judge, hit: Evidence) -> Iterator[tuple[Idea, str]]:
    """Ideas from known structures that share a hit's main elements and meet the conditions too."""
    knowledge = judge.knowledge
    ranges = [
        {"column": c.quantity.column, "min": c.min, "max": c.max} for c in knowledge.task.conditions
    ]
    main = sorted(hit.atoms, key=lambda element: -hit.atoms[element])[:2]
    found = tools.call("look_up_references", elements=main, properties=ranges)
    rows = found.get("references", ())
    unseen = [r for r in rows if ("reference", r["reference_id"]) not in knowledge.templates]
    for row in unseen[:HOSTS]:
        name = row["reference_id"]
        built = tools.call("build_from_reference", reference_id=name, cause=found["result_id"])
        if "error" in built or sum(built["atoms"].values()) > MAX_HOST_SITES:
            continue
        heights = {key: row.get(key) for key in ("e_above_hull", "stored_e_above_hull")}
        host = Template(name=name, atoms=built["atoms"], predicted=row["predicted"], **heights)
        for idea in filter(knowledge.allows, knowledge.ideas_from("reference", host)):
            judge.found[idea] = knowledge.assess(idea, host)
            yield idea, found["result_id"]
