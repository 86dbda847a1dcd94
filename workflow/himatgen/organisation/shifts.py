"""Who gets how much of a phase's budget, and who works after whom."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from himatgen.config.tasks import Task
from himatgen.organisation.roster import Member
from himatgen.tools.budget import SEARCH_UNITS, shares
from himatgen.tools.ledger import Evidence

WEIGHT_OF_A_FIND = 1
HAIR_EV_PER_ATOM = 0.002
MAX_SHIFTS = 4  # Each one adds to the time that a phase takes.


def _finders(relaxed: Sequence[Evidence]) -> Iterator[str]:
    """For each formula that lowers the joint hull, whoever first came within a hair of it."""
    finds = [x for x in relaxed if (x.e_above_hull or 0) < 0 and not (x.reference_match or x.unmet)]
    for formula in {item.formula for item in finds if item.e_above_joint_hull == 0}:
        same = (x for x in finds if x.formula == formula)
        yield next(x.agent for x in same if (x.e_above_joint_hull or 0) <= HAIR_EV_PER_ATOM)


def shares_of(
    left: int,
    members: Sequence[Member],
    portfolio: Sequence[Evidence],
    task: Task,
    phase: int,
    phases: int,
) -> list[int]:
    """A holder weighs one, and more for each formula at which it lowers the joint hull."""
    relaxed = [x for x in portfolio if x.status == "converged" and x.e_above_hull is not None]
    if any(item.e_above_joint_hull is None for item in relaxed):
        # Release 0.3.0 shared evenly, and a journal's replies hold only for the same shares.
        return shares(left, [1] * len(members), phase, phases)
    credit = Counter(_finders(relaxed))
    weights = [1 + WEIGHT_OF_A_FIND * credit[member.name] for member in members]
    if task.formula:
        return shares(left, weights, phase, phases, lot=SEARCH_UNITS)
    if not relaxed:
        return shares(left, weights, phase, phases)
    # Every domain keeps a part, and the rest is not cut too small for a structure search.
    return shares(left, weights, phase, phases, lot=SEARCH_UNITS, least=1)


def shifts_of(units: Sequence[int]) -> list[list[int]]:
    """The holders in order, cut into shifts of about equal units, each enough for a search.

    Side by side, searches cannot learn from each other's results, and ten small ones then find
    less than one large one.
    """
    total = sum(units)
    count = min(max(total // SEARCH_UNITS, 1), MAX_SHIFTS)
    middles = [end - share / 2 for end, share in zip(accumulate(units), units, strict=True)]
    places = [min(int(count * middle / (total or 1)), count - 1) for middle in middles]
    return [list(own) for _, own in groupby(range(len(units)), key=places.__getitem__)]
