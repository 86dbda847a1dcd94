"""What the kernels share: bonds in, messages along them, and forces and stress out.

Features are lists over the degree l of arrays [atoms, 2l + 1, channels].
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu

from ..geometry import Geometry, Point
from ..orbits import Orbits
from .convolution import Convolution, Paths
from .harmonics import HARMONICS, monomials, wigner

BONDS_PER_CHUNK = 512  # so that a group's arrays stay in the processor's cache
SILU_GAIN = 1.6791767923989418  # by which e3nn gives this activation a mean square of one

Triple = tuple[int, int, int]  # the degrees of a path: sent, of the bond, received
# By (l_in, l_out), from a bond's monomials to the couplings of those paths.
Couplings = dict[tuple[int, int], Tensor]


class Interaction(NamedTuple):
    before: list[Tensor]
    radial: list[Tensor]
    groups: list[Paths]
    after: list[Tensor]
    narrowing: Tensor | None = None  # from the hidden units to what `groups` take

    def hidden(self, basis: Tensor) -> Tensor:
        for matrix in self.radial:
            basis = silu(basis @ matrix.to(basis.dtype))
        return basis if self.narrowing is None else basis @ self.narrowing

    def narrowed(self, samples: Tensor) -> "Interaction":
        """The same to rounding, for bonds within the range of these samples of the basis.

        The last radial layer is the largest cost. But its outputs are smooth functions of one
        length, so they span fewer dimensions than there are hidden units.
        """
        last = torch.cat([group.radial.mT.flatten(0, 1) for group in self.groups])
        spread = torch.linalg.qr(self.hidden(samples.double()), mode="r").R
        _, sizes, axes = torch.linalg.svd(spread @ last.double().T, full_matrices=False)
        axes = axes[sizes > sizes[0] * torch.finfo(last.dtype).eps]
        parts = axes.to(last.dtype).split([g.radial[:, 0].numel() for g in self.groups], dim=1)
        groups = [
            group._replace(radial=torch.stack(part.chunk(len(group.radial), dim=1)))
            for group, part in zip(self.groups, parts, strict=True)
        ]
        return self._replace(groups=groups, narrowing=(axes @ last.double()).T.to(last.dtype))


def linear(weight: Tensor, ins: Sequence[int], outs: Sequence[int]) -> list[Tensor]:
    """An e3nn linear layer as one matrix per degree, with its normalisation multiplied in."""
    shapes = list(zip(ins, outs, strict=False))
    blocks = weight.split([a * b for a, b in shapes])
    return [block.view(a, b) / a**0.5 for block, (a, b) in zip(blocks, shapes, strict=True)]


def _grouped(triples: Sequence[Triple]) -> dict[tuple[int, int], list[Triple]]:
    ordered = sorted(triples, key=lambda triple: triple[::2])
    return {key: list(group) for key, group in itertools.groupby(ordered, lambda t: (t[0], t[2]))}


def couplings(
    triples: Sequence[Triple], symbols: Callable[[Triple], Tensor], dtype: torch.dtype
) -> Couplings:
    """`symbols` gives a path's Wigner 3j symbols."""

    def rows(triple: Triple) -> Tensor:
        table = torch.einsum("abc,pb->cap", symbols(triple).double(), HARMONICS[triple[1]])
        return table * (2 * triple[2] + 1) ** 0.5

    return {k: torch.cat([*map(rows, group)]).to(dtype) for k, group in _grouped(triples).items()}


def interaction(
    triples: Sequence[Triple],
    ins: Sequence[int],
    outs: Sequence[int],
    before: Tensor,
    radial: Sequence[Tensor],
    after: Tensor,
) -> Interaction:
    """From e3nn's weights. `triples` are in the order of the radial network's outputs."""
    *hidden, last = (w / len(w) ** 0.5 * (SILU_GAIN if i else 1) for i, w in enumerate(radial))
    blocks = dict(zip(triples, last.split([ins[t[0]] for t in triples], dim=1), strict=True))
    groups = [
        Paths(*degrees, torch.stack([blocks[triple] for triple in group]))
        for degrees, group in _grouped(triples).items()
    ]
    widths = [sum(ins[t[0]] for t in triples if t[2] == degree) for degree in range(len(outs))]
    return Interaction(linear(before, ins, ins), hidden, groups, linear(after, widths, outs))


class Bonds:
    """The bonds of every atom, or with `orbits` of the symmetry-distinct ones.

    Each of these centres gets equally many. The spare ones lie at the cutoff and weigh nothing.
    """

    def __init__(
        self, geometry: Geometry, orbits: Orbits | None, cutoff: float, tables: Couplings
    ) -> None:
        self._geometry, self._orbits = geometry, orbits
        count, pairs = len(geometry.numbers), geometry.pairs_within(cutoff)
        self.centres = orbits.distinct if orbits else np.arange(count)
        sizes = np.bincount(pairs.first, minlength=count)
        slots = np.arange(max(1, sizes[self.centres].max()))
        self._real = slots < sizes[self.centres, None]
        chosen = ((sizes.cumsum() - sizes)[self.centres, None] + slots)[self._real]
        self._pairs = [column[chosen] for column in pairs[:3]]
        self.neighbours = np.zeros(self._real.shape, np.int64)
        padded = np.zeros((*self._real.shape, 3))
        padded[..., 0] = cutoff
        self.neighbours[self._real], padded[self._real] = self._pairs[1:]

        self._vectors = torch.tensor(padded, dtype=tables[0, 0].dtype, requires_grad=True)
        lengths = self._vectors.norm(dim=2, keepdim=True)
        self.lengths = lengths.view(-1, 1)
        chunks = min(len(self.centres), -(-self.neighbours.size // BONDS_PER_CHUNK))
        self._senders = [
            [part[:, None] * size + torch.arange(size)[:, None] for size in (1, 3, 5, 7)]
            for part in torch.tensor(self.neighbours).tensor_split(chunks)
        ]
        self._couplings = [
            _contract(tables, part)
            for part in monomials(self._vectors / lengths).mT.tensor_split(chunks)
        ]

    def convolve(self, layer: Interaction, features: list[Tensor], basis: Tensor) -> list[Tensor]:
        """What each centre receives. `basis` holds the radial functions of `lengths`."""
        sent = [x @ matrix for x, matrix in zip(features, layer.before, strict=True)]
        if self._orbits:
            orbit, turns = torch.tensor(self._orbits.orbit), wigner(self._orbits, basis.dtype)
            sent = [
                turn.bmm(x.index_select(0, orbit)) for turn, x in zip(turns, sent, strict=False)
            ]
        hidden = layer.hidden(basis).split([rows[0].numel() for rows in self._senders])
        parts = [
            Convolution.apply(
                layer.groups,
                radial,
                *(coupling[group[:2]] for group in layer.groups),
                *map(_gather, sent, rows),
            )
            for rows, radial, coupling in zip(self._senders, hidden, self._couplings, strict=True)
        ]
        summed = parts[0] if len(parts) == 1 else map(torch.cat, zip(*parts, strict=True))
        return [x @ matrix for x, matrix in zip(summed, layer.after, strict=True)]

    def point(self, energies: Tensor) -> Point:
        """From the energies of the centres."""
        orbits, (first, second, vectors) = self._orbits, self._pairs
        energy = (energies[orbits.orbit] if orbits else energies).sum()
        pulls = torch.autograd.grad(energy, self._vectors)[0].double().numpy()[self._real]
        forces = np.zeros((len(self._geometry.numbers), 3))
        np.add.at(forces, first, pulls)
        np.add.at(forces, second, -pulls)
        stress = vectors.T @ pulls / self._geometry.volume
        if orbits:
            forces, stress = orbits.average_vectors(forces), orbits.average_tensor(stress)
        return Point(energy.item(), forces, (stress + stress.T) / 2)


def _contract(tables: Couplings, directions: Tensor) -> Couplings:
    count, _, slots = directions.shape
    return {
        (l_in, l_out): table.flatten(0, 1)
        .expand(count, -1, -1)
        .bmm(directions)
        .view(-1, 2 * l_out + 1, (2 * l_in + 1) * slots)
        for (l_in, l_out), table in tables.items()
    }


def _gather(features: Tensor, rows: Tensor) -> Tensor:
    found = features.flatten(0, 1).index_select(0, rows.ravel())
    return found.view(len(rows), 1, rows.shape[1], -1)
