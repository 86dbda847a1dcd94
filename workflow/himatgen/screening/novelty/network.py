"""Whether two crystals of one formula have the same bonds."""

import numpy as np

from himatgen.screening.novelty.overlay import Overlay
from himatgen.screening.novelty.sites import Sites

NEIGHBOURS = 16
SHORT = 1.12  # of the shortest distance at both ends: such bonds carry the framework
MAX_STRETCH = 1.3
SHELLS = (1.15, 1.3)  # of the shortest distance at either end
DEPTH = 6


def keeps_bonds(overlay: Overlay) -> bool:
    """Whether the short bonds of each crystal are still bonds in the other."""
    return _stretch(overlay) <= MAX_STRETCH and _stretch(overlay.reversed()) <= MAX_STRETCH


def _stretch(overlay: Overlay) -> float:
    sites, kinds = overlay.source.sites, overlay.source.kinds
    distances, others, positions = sites.neighbours(NEIGHBOURS)
    shortest = distances[:, 0]
    short = distances <= SHORT * np.minimum(shortest[:, None], shortest[others])
    centres = np.nonzero(short)[0]
    starts, ends = sites.coords[centres], positions[short]
    if not len(overlay.cells):
        return np.inf
    moves = overlay.landing(ends, kinds[others[short]])[1]
    moves -= overlay.landing(starts, kinds[centres])[1]
    bonds = (ends - starts) @ overlay.matrix @ overlay.target.sites.lattice
    lengths = np.linalg.norm(bonds + moves.reshape(-1, *bonds.shape), axis=2)
    return float((lengths / np.maximum(distances[short], 1e-9)).max())


def nets(sites: Sites) -> set[frozenset[tuple[int, ...]]]:
    """The bond graph's coordination sequences by element, at two choices of what a bond is.

    They survive what no overlay follows: a framework that folds, or layers that slide.
    """
    distances, others, positions = sites.neighbours(NEIGHBOURS)
    images = np.rint(positions - sites.coords[others]).astype(np.int64)
    size = len(sites.numbers)
    # A node is one integer: (starting site, cell, site). A bond then adds a constant to it.
    span = 2 * DEPTH * int(np.abs(images).max()) + 1
    steps = images @ [span**2, span, 1] * size + others - np.arange(size)[:, None]
    found = set()
    for shell in SHELLS:
        i, rank = np.nonzero(distances <= shell * distances[:, :1])
        ends, moves = np.append(i, others[i, rank]), np.append(steps[i, rank], -steps[i, rank])
        ends, moves = np.unique(np.stack([ends, moves]), axis=1)
        table = np.zeros((size, np.bincount(ends).max()), dtype=np.int64)
        table[ends, np.arange(len(ends)) - np.searchsorted(ends, ends)] = moves

        before = front = (np.arange(size) * span**3 + span**3 // 2) * size + np.arange(size)
        sequences = [sites.numbers]
        for _ in range(DEPTH):
            reached = np.sort((front[:, None] + table[front % size]).ravel())
            reached = reached[np.append(True, np.diff(reached) > 0)[: len(reached)]]
            seen = np.isin(reached, np.append(before, front), kind="sort")
            before, front = front, reached[~seen]
            # Squared atomic numbers tell the elements of a shell apart as well as counting them.
            weights = sites.numbers[front % size] ** 2
            sequences.append(np.bincount(front // (size * span**3), weights, size).astype(np.int64))
        found.add(frozenset(map(tuple, np.stack(sequences, axis=1).tolist())))
    return found
