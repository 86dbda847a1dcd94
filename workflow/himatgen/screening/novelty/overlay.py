"""Lays one crystal over another, whatever supercells the two are given in.

Two forms of one framework share their strong Bragg reflections, even when they are strained,
distorted or decorated differently. Pairing three reflections fixes the linear map, and their
phases fix the shift. Only the best few such maps are then checked site by site.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from himatgen.crystals.geometry import Floats, Ints
from himatgen.screening.novelty.sites import Sites, box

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
        self.extent = np.ceil(REACH * np.linalg.norm(sites.lattice, axis=1)).astype(int)
        a, b, c = (
            np.exp(2j * np.pi * np.outer(np.arange(-extent, extent + 1), coords))
            for extent, coords in zip(self.extent, sites.coords.T, strict=True)
        )
        planes = (a[:, None] * b).reshape(-1, len(self.kinds)) / len(self.kinds)
        self.channels = np.flatnonzero(np.bincount(self.kinds))
        factors = [(planes @ (c * (self.kinds == kind)).T).ravel() for kind in self.channels]
        self._factors = np.stack(factors, axis=1).astype(np.complex64)
        self.reciprocal = np.linalg.inv(sites.lattice).T

        indices = box(self.extent)
        lengths = np.linalg.norm(indices @ self.reciprocal, axis=1)
        amplitudes = np.linalg.norm(self._factors, axis=1)
        # Displacements blur the short waves first, so long ones are trusted more.
        weights = amplitudes * np.exp(-0.8 * lengths**2) * (lengths > 0)
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 1e-4)]
        self.indices, self.weights = indices[order].astype(np.int16), weights[order]
        self.lengths, self.amplitudes = lengths[order], amplitudes[order]

    def factors(self, indices: Floats) -> np.ndarray:
        """Zero between the reciprocal lattice's points and beyond the reach."""
        whole = np.rint(indices)
        valid = ((np.abs(indices - whole) < 1e-6) & (np.abs(whole) <= self.extent)).all(axis=-1)
        size = 2 * self.extent + 1
        flat = (whole + self.extent) @ [size[1] * size[2], size[2], 1]
        return self._factors[(flat * valid).astype(int)] * valid[..., None]

    @cached_property
    def anchor(self) -> _Anchor | None:
        """Three strong reflections that point in well separated directions."""
        vectors = self.indices @ self.reciprocal
        rest = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        chosen = []
        for _ in range(3):
            sines = np.linalg.norm(rest, axis=1)
            if not (sines > 0.1).any():
                return None
            chosen.append(int(np.argmax(self.weights * np.minimum(sines, 0.6) ** 2)))
            axis = rest[chosen[-1]] / sines[chosen[-1]]
            rest = rest - np.outer(rest @ axis, axis)
        return _Anchor(self, self.indices[chosen].astype(float))


class _Anchor:
    def __init__(self, pattern: Pattern, indices: Floats) -> None:
        self.vectors = indices @ pattern.reciprocal
        self.lengths = np.linalg.norm(self.vectors, axis=1)
        self.angles = _angles(self.vectors, self.vectors)
        self.inverse: Floats = np.linalg.inv(indices).astype(float)
        self.factors = pattern.factors(indices)
        self.amplitudes = np.linalg.norm(self.factors, axis=1)
        # Of each pair of opposite reflections, one says all.
        strong = pattern.indices[: 2 * STRONG].astype(float)
        self.strong = strong[strong @ [1e6, 1e3, 1] > 0]
        factors = pattern.factors(self.strong)
        damping = np.exp(-1.6 * ((self.strong @ pattern.reciprocal) ** 2).sum(axis=1))[:, None]
        self.weights = factors * damping / (np.abs(factors) ** 2 * damping).sum()
        # Three phases fix the shift only up to these.
        self.shifts = _cosets(self.inverse.T, round(abs(np.linalg.det(indices))))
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
    triples = _partners(source, anchor, tolerances)
    if not len(triples):
        return
    # Both crystals have unit volume per site, so the change of volume is the filling.
    deformations = np.linalg.inv(anchor.vectors) @ triples @ source.reciprocal
    volumes = np.maximum(np.abs(np.linalg.det(deformations)), 1e-9)
    strains = ((deformations**2).sum(axis=(1, 2)) / volumes ** (2 / 3) - 3) / 2
    fillings = np.minimum(volumes, 1 / volumes) + 1e-6
    allowed = np.array([(strains <= x.strain**2) & (fillings >= x.filling) for x in tolerances])
    kept = allowed.any(axis=0)
    if not kept.any():
        return
    triples, volumes, strains, allowed = (
        triples[kept],
        volumes[kept],
        strains[kept],
        allowed.T[kept],
    )

    matrices = anchor.inverse @ triples
    phases = np.angle((anchor.factors * source.factors(triples).conj()).sum(axis=2))
    shifts = phases / (2 * np.pi) @ anchor.inverse.T
    products = (source.factors(anchor.strong @ matrices) * anchor.weights.conj()).sum(axis=2)
    scores = (products * np.exp(2j * np.pi * shifts @ anchor.strong.T) @ anchor.waves).real
    best = scores.max(axis=1)
    # Maps that score alike are copies by symmetry.
    _, distinct = np.unique(np.round(strains - best, 4), return_index=True)
    for i in distinct[best[distinct] >= MIN_SCORE][:CHECKED]:
        shift = shifts[i] + anchor.shifts[scores[i].argmax()]
        overlay = Overlay(source, target, matrices[i].T, shift)
        overlay = overlay.reversed() if volumes[i] < 1 - 1e-6 else overlay
        if any(map(overlay.fits, compress(tolerances, allowed[i]))):
            yield overlay


def _partners(source: Pattern, anchor: _Anchor, tolerances: Sequence[Tolerance]) -> Floats:
    """Triples of the source's reflections with about the anchor's lengths and angles."""
    stretch = max(0.85 * x.strain - np.log(x.filling) / 3 for x in tolerances)
    shear = 1.42 * max(x.strain for x in tolerances)
    longer = np.abs(np.log(source.lengths / anchor.lengths[:, None]))
    stronger = np.log(source.amplitudes / anchor.amplitudes[:, None])
    alike = (longer < stretch) & (stronger > -1.1)
    misfits = np.where(alike, 4 * longer + np.abs(stronger), np.inf)
    a, b, c = (
        source.indices[order[: min(count, PARTNERS)]]
        for order, count in zip(misfits.argsort(kind="stable"), alike.sum(axis=1), strict=True)
    )
    peaks = np.concatenate([a, b, c]).astype(float)
    vectors = peaks @ source.reciprocal
    angles = _angles(vectors, vectors)
    parts = slice(len(a)), slice(len(a), len(a) + len(b)), slice(len(a) + len(b), None)
    ab, ac, bc = (
        np.abs(angles[parts[i], parts[j]] - anchor.angles[i, j]) < shear
        for i, j in ((0, 1), (0, 2), (1, 2))
    )
    starts = np.array([0, len(a), len(a) + len(b)])
    return peaks[np.argwhere(ab[:, :, None] & ac[:, None] & bc) + starts]


def _angles(first: Floats, second: Floats) -> Floats:
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    return np.arccos(np.clip(first @ second.T / lengths, -1, 1))


def _cosets(steps: Floats, limit: int) -> Floats:
    """All sums of these rational vectors, modulo one; none if there are more than `limit`."""
    points = np.zeros((1, 3))
    for step in steps:
        layers = [points]
        while _off_lattice(points - len(layers) * step).all():
            if len(points) * (len(layers) + 1) > limit:
                return np.zeros((0, 3))
            layers.append(points + len(layers) * step)
        points = np.concatenate(layers)
    return points


def _off_lattice(points: Floats) -> np.ndarray:
    return np.abs(points - np.rint(points)).max(axis=1) > 1e-6
