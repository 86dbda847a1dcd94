"""Every frame of an ASE trajectory, which may as well hold unrelated crystals as a relaxation."""

import io
from collections.abc import Iterator

from ase.io.trajectory import TrajectoryReader

from himatgen.crystals.io.readers import Reading, each


def read(content: bytes) -> Iterator[Reading]:
    frames = TrajectoryReader(io.BytesIO(content))
    return each("frame", frames.__getitem__, range(len(frames)))
