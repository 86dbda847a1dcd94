"""The neighbour profile, which ranks known structures by likeness and defines their distance."""

import numpy as np

from himatgen.crystals.geometry import Floats
from himatgen.screening.novelty.sites import Sites

# Neighbours are ranked by distance, and those between two of these ranks share a band.
BANDS = np.array([0, 1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 21, 24, 28, 32, 36, 42, 48])
LENGTH = 2 * (len(BANDS) - 1)


def profile(sites: Sites) -> Floats:
    """Each band's distance: its mean and its spread over the sites.

    Scaled so that the Euclidean distance of two profiles is a root mean square over bands.
    """
    distances = sites.neighbours(int(BANDS[-1]))[0]
    bands = np.add.reduceat(distances, BANDS[:-1], axis=1) / np.diff(BANDS)
    return np.concatenate([bands.mean(axis=0), bands.std(axis=0)]) / np.sqrt(bands.shape[1])
