"""Lays one crystal over another, whatever supercells the two are given in.

Two forms of one framework share their strong Bragg reflections, even when they are strained,
distorted or decorated differently. Pairing three reflections fixes the linear map, and their
phases fix the shift. Only the best few such maps are then checked site by site.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from himatgen.crystals.geometry import Floats, Ints
from himatgen.screening.novelty.sites import Sites, box, norms

REACH = 1.75  # of the reflections that are computed, in reciprocal site spacings
STRONG = 64  # reflections that score a map
PARTNERS = 40  # reflections tried for each of the three that fix it
MIN_SCORE = 0.4
CHECKED = 6
MAX_CELLS = 32  # of one crystal, in the supercell that the two have in common


@dataclass(frozen=True)
class Tolerance:
    strain: float  # root of the summed squares of the principal strains, at equal volume
    rms: float  # of the displacements, in site spacings
    largest: float
    filling: float = 1.0  # the least share of one crystal's sites that the other fills


class Pattern:
    """Structure factors, with one channel for each kind of site."""

    def __init__(self, sites: Sites, kinds: Ints | None = None) -> None:
        self.sites = sites
        self.kinds = np.zeros_like(sites.numbers) if kinds is None else kinds
        self.extent = np.ceil(REACH * norms(sites.lattice)).astype(int)
        a, b, c = (
            np.exp(np.arange(-extent, extent + 1)[:, None] * turns)
            for extent, turns in zip(self.extent.tolist(), 2j * np.pi * sites.coords.T, strict=True)
        )
        planes = (a[:, None] * b).reshape(-1, len(self.kinds))
        self.channels = np.flatnonzero(np.bincount(self.kinds))
        shares = (self.kinds == self.channels[:, None]) / len(self.kinds)
        factors = planes @ (c[:, None] * shares).reshape(-1, len(self.kinds)).T
        self._factors = factors.reshape(-1, len(self.channels)).astype(np.complex64)
        self.reciprocal = np.linalg.inv(sites.lattice).T

        indices = box(*self.extent.tolist())
        lengths, amplitudes = norms(indices @ self.reciprocal), norms(np.abs(self._factors))
        # Displacements blur the short waves first, so long ones are trusted more.
        weights = amplitudes * np.exp(-0.8 * lengths**2) * (lengths > 0)
        order = np.flatnonzero(weights > 1e-4)
        order = order[np.argsort(-weights[order], kind="stable")]
        self.indices, self.weights = indices.take(order, axis=0), weights[order]
        self.lengths, self.amplitudes = lengths[order], amplitudes[order]

    def factors(self, indices: Floats) -> np.ndarray:
        """Zero between the reciprocal lattice's points and beyond the reach."""
        whole, (_, rows, columns) = np.rint(indices), 2 * self.extent + 1
        fine = (np.abs(indices - whole) < 1e-6) & (np.abs(whole) <= self.extent)
        valid = fine[..., 0] & fine[..., 1] & fine[..., 2]
        flat = whole @ np.array([rows * columns, columns, 1.0]) + len(self._factors) // 2
        return self._factors.take((flat * valid).astype(int), axis=0) * valid[..., None]

    @cached_property
    def anchor(self) -> _Anchor | None:
        """Three strong reflections that point in well separated directions."""
        vectors = self.indices @ self.reciprocal
        rest = vectors / self.lengths[:, None]
        chosen = []
        for _ in range(3):
            sines = norms(rest)
            if not (sines > 0.1).any():
                return None
            chosen.append(int(np.argmax(self.weights * np.minimum(sines, 0.6) ** 2)))
            axis = rest[chosen[-1]] / sines[chosen[-1]]
            rest = rest - (rest @ axis)[:, None] * axis
        return _Anchor(self, self.indices[chosen].astype(float))

    @cached_property
    def scorer(self) -> _Scorer:
        assert self.anchor is not None
        return _Scorer(self, self.anchor)


class _Anchor:
    def __init__(self, pattern: Pattern, indices: Floats) -> None:
        vectors = indices @ pattern.reciprocal
        self.indices, self.lengths, self.angles = indices, norms(vectors), _angles(vectors)
        inverse = np.linalg.inv(vectors)
        self.metric, self.volume = inverse.T @ inverse, abs(np.linalg.det(vectors))
        self.factors = pattern.factors(indices)
        self.amplitudes = norms(np.abs(self.factors))


class _Scorer:
    """Judges maps onto a pattern by its strong reflections. Most comparisons end before this."""

    def __init__(self, pattern: Pattern, anchor: _Anchor) -> None:
        self.inverse: Floats = np.linalg.inv(anchor.indices).astype(float)
        # Of each pair of opposite reflections, one says all.
        strong = pattern.indices[: 2 * STRONG].astype(float)
        self.strong = strong[strong @ [1e6, 1e3, 1] > 0]
        factors = pattern.factors(self.strong)
        damping = np.exp(-1.6 * norms(self.strong @ pattern.reciprocal) ** 2)[:, None]
        self.weights = factors.conj() * damping / (np.abs(factors) ** 2 * damping).sum()
        # Three phases fix the shift only up to these.
        self.shifts = _cosets(self.inverse.T, round(abs(np.linalg.det(anchor.indices))))
        self.waves = np.exp(2j * np.pi * self.strong @ self.shifts.T)


@dataclass(frozen=True)
class Overlay:
    """Takes fractional coordinates x of `source` to x @ matrix + shift in `target`."""

    source: Pattern
    target: Pattern
    matrix: Floats
    shift: Floats

    def reversed(self) -> Overlay:
        inverse = np.linalg.inv(self.matrix).astype(float)
        return Overlay(self.target, self.source, inverse, -self.shift @ inverse)

    @cached_property
    def cells(self) -> Floats:
        """Where the source's cells start in the target's; none if they repeat too late."""
        return _cosets(self.matrix, MAX_CELLS)

    def landing(self, coords: Floats, kinds: Ints) -> tuple[Ints, Floats]:
        """For points of the source in each of its cells: the target's site, and the way there."""
        sites = self.target.sites
        moved = (coords @ self.matrix + self.shift + self.cells[:, None]).reshape(-1, 3)
        steps = sites.coords - moved[:, None]
        steps = (steps - np.rint(steps)) @ sites.lattice
        squares = np.einsum("ijk,ijk->ij", steps, steps)
        squares[np.tile(kinds, len(self.cells))[:, None] != self.target.kinds] = np.inf
        nearest = squares.argmin(axis=1)
        return nearest, steps[np.arange(len(moved)), nearest]

    def fits(self, tolerance: Tolerance) -> bool:
        """Whether every site of the source finds a site of its own in the target."""
        if not len(self.cells):
            return False
        nearest, steps = self.landing(self.source.sites.coords, self.source.kinds)
        squares = ((steps - steps.mean(axis=0)) ** 2).sum(axis=1)
        return bool(
            squares.mean() <= tolerance.rms**2
            and squares.max() <= tolerance.largest**2
            and np.bincount(nearest).max() < len(self.cells) * abs(np.linalg.det(self.matrix)) + 0.5
        )


def overlays(source: Pattern, target: Pattern, *tolerances: Tolerance) -> Iterator[Overlay]:
    """Ways to lay one on the other within any of the tolerances, from fewer sites to more."""
    anchor = target.anchor
    if anchor is None or not np.array_equal(source.channels, target.channels):
        return
    triples, volumes, strains, allowed = _partners(source, anchor, tolerances)
    if not len(triples):
        return
    scorer = target.scorer
    matrices = scorer.inverse @ triples
    phases = np.angle((anchor.factors * source.factors(triples).conj()).sum(axis=2))
    shifts = phases / (2 * np.pi) @ scorer.inverse.T
    products = np.einsum("ijk,jk->ij", source.factors(scorer.strong @ matrices), scorer.weights)
    seen = products != 0
    products[seen] *= np.exp(2j * np.pi * (shifts @ scorer.strong.T)[seen])
    scores = (products @ scorer.waves).real
    best = scores.max(axis=1)
    if best.max() < MIN_SCORE:
        return
    # Maps that score alike are copies by symmetry.
    _, distinct = np.unique(np.round(strains - best, 4), return_index=True)
    for i in distinct[best[distinct] >= MIN_SCORE][:CHECKED]:
        shift = shifts[i] + scorer.shifts[scores[i].argmax()]
        overlay = Overlay(source, target, matrices[i].T, shift)
        overlay = overlay.reversed() if volumes[i] < 1 - 1e-6 else overlay
        if any(map(overlay.fits, compress(tolerances, allowed[i]))):
            yield overlay


def _partners(
    source: Pattern, anchor: _Anchor, tolerances: Sequence[Tolerance]
) -> tuple[Floats, Floats, Floats, np.ndarray]:
    """Triples of the source's reflections with about the anchor's lengths and angles.

    With each come its map's change of volume and squared strain, and the tolerances that it meets.
    """
    stretch = max(0.85 * x.strain - math.log(x.filling) / 3 for x in tolerances)
    shear = 1.42 * max(x.strain for x in tolerances)
    loud = source.amplitudes > anchor.amplitudes[:, None] * math.exp(-1.1)
    ratios = source.lengths / anchor.lengths[:, None]
    which, peak = np.nonzero(loud & (ratios < math.exp(stretch)) & (ratios > math.exp(-stretch)))
    misfits = 4 * np.abs(np.log(ratios[which, peak]))
    misfits += np.abs(np.log(source.amplitudes[peak] / anchor.amplitudes[which]))
    peak = peak[np.lexsort((misfits, which))]
    peaks = [peak[which == k][:PARTNERS] for k in range(3)]
    indices = source.indices.take(np.concatenate(peaks), axis=0).astype(float)
    vectors, second, third = indices @ source.reciprocal, len(peaks[0]), sum(map(len, peaks[:2]))
    angles, parts = _angles(vectors), (slice(second), slice(second, third), slice(third, None))
    ab, ac, bc = (
        np.abs(angles[parts[i], parts[j]] - anchor.angles[i, j]) < shear
        for i, j in ((0, 1), (0, 2), (1, 2))
    )
    a, b = np.nonzero(ab)
    pair, c = np.nonzero(ac[a] & bc[b])
    a, b, c = a[pair], b[pair] + second, c + third
    if not len(a):
        return (np.zeros(0),) * 4

    # Both crystals have unit volume per site, so the change of volume is the filling.
    dots, metric = vectors @ vectors.T, anchor.metric
    aa, bb, cc, ab, ac, bc = (dots[x] for x in ((a, a), (b, b), (c, c), (a, b), (a, c), (b, c)))
    gram = aa * bb * cc + 2 * ab * ac * bc - aa * bc**2 - bb * ac**2 - cc * ab**2
    volumes = np.sqrt(np.maximum(gram, 1e-18)) / anchor.volume
    squares = metric.diagonal() @ [aa, bb, cc] + 2 * metric[[0, 0, 1], [1, 2, 2]] @ [ab, ac, bc]
    strains = (squares / np.cbrt(volumes) ** 2 - 3) / 2
    fillings = np.minimum(volumes, 1 / volumes) + 1e-6
    allowed = np.array([(strains <= x.strain**2) & (fillings >= x.filling) for x in tolerances])
    kept = np.flatnonzero(allowed.any(axis=0))
    triples = indices[np.array([a[kept], b[kept], c[kept]]).T]
    return triples, volumes[kept], strains[kept], allowed.T[kept]


def _angles(vectors: Floats) -> Floats:
    units = vectors / norms(vectors)[:, None]
    return np.arccos(np.minimum(np.maximum(units @ units.T, -1), 1))


def _cosets(steps: Floats, limit: int) -> Floats:
    """All sums of these rational vectors, modulo one; none if there are more than `limit`."""
    points = np.zeros((1, 3))
    for step in steps:
        multiples = np.arange(limit // len(points) + 1)[:, None, None] * step
        offsets = points - multiples[1:]
        repeated = np.flatnonzero((np.abs(offsets - np.rint(offsets)) <= 1e-6).all(axis=2))
        if not len(repeated):
            return np.zeros((0, 3))
        points = (points + multiples[: repeated[0] // len(points) + 1]).reshape(-1, 3)
    return points
