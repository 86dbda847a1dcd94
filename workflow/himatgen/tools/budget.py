"""The relaxation budget: each distinct structure that is evaluated or submitted costs one."""

import math
from collections.abc import Iterable, Sequence

from himatgen.errors import HimatgenError


class ToolError(HimatgenError):
    """A call that the agent can put right. It is returned to the agent, not raised to the job."""


def shares(left: int, weights: Sequence[int], phase: int, phases: int) -> list[int]:
    """Each holder's share for a phase: what is left, spread over the phases to come, by weight."""
    units, holders = math.ceil(left / (phases - phase + 1)), len(weights)
    given, rests = zip(*(divmod(units * weight, sum(weights)) for weight in weights), strict=True)
    # Among equals the odd units move on each phase, so that no domain is always short.
    first = (phase - 1) * math.ceil(holders / phases)
    queue = sorted(range(holders), key=lambda holder: (-rests[holder], (holder - first) % holders))
    odd = queue[: units - sum(given)]
    return [share + (holder in odd) for holder, share in enumerate(given)]


class Allowance:
    """One representative's share for one phase."""

    def __init__(self, share: int, already_paid: Iterable[str]) -> None:
        self._share = share
        self._paid = set(already_paid)
        self.charged: list[str] = []

    @property
    def left(self) -> int:
        return self._share - len(self.charged)

    def charge(self, *keys: str) -> None:
        """All of them, or none."""
        new = [key for key in dict.fromkeys(keys) if key not in self._paid]
        if len(new) > self.left > 0:
            raise ToolError(f"That costs {len(new)} units, and you have {self.left} left.")
        if len(new) > self.left:
            raise ToolError(
                "Your share of the relaxation budget is spent for this phase. Structures that "
                "were already evaluated can still be submitted; building and editing are free."
            )
        self._paid.update(new)
        self.charged += new
