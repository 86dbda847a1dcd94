"""Real spherical harmonics up to degree 3, as e3nn defines them. It takes a second to import."""

import itertools
from functools import lru_cache
from math import factorial

import numpy as np
import torch
from torch import Tensor

from ..orbits import Orbits

DEGREES = 4
# Directions at which harmonics are sampled, to fit the linear maps below.
_SAMPLES = torch.randn(64, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
_SAMPLES /= _SAMPLES.norm(dim=1, keepdim=True)
_FACTORS = torch.eye(4)[
    torch.tensor([f for f in itertools.combinations_with_replacement(range(4), 3) if f[1]]).T
]


def monomials(units: Tensor) -> Tensor:
    """The 16 products of two or three components. On the sphere they span the degrees up to 3."""
    padded = torch.nn.functional.pad(units, (1, 0), value=1.0)
    first, second, third = (padded @ choice.T for choice in _FACTORS.to(units.dtype))
    return first * second * third


def _sampled(degree: int) -> Tensor:
    """The polar axis is y, and each component has a mean square of one."""
    x, y, z = _SAMPLES.numpy().T
    columns = []
    for order in range(-degree, degree + 1):
        m = abs(order)
        square = (2 * degree + 1) * (2 if m else 1) * factorial(degree - m) / factorial(degree + m)
        around = (z + 1j * x) ** m
        polar = np.polynomial.Legendre.basis(degree).deriv(m)(y)
        columns.append(square**0.5 * polar * (around.imag if order < 0 else around.real))
    return torch.tensor(np.column_stack(columns))


# harmonics of degree l = monomials @ HARMONICS[l]
HARMONICS = [torch.linalg.pinv(monomials(_SAMPLES)) @ _sampled(d) for d in range(DEGREES)]


@lru_cache(maxsize=1)  # A relaxation keeps its orbits.
def wigner(orbits: Orbits, dtype: torch.dtype) -> list[Tensor]:
    """For each degree l, the matrices that turn a distinct atom's features into each atom's.

    Under inversion they give (-1)^l.
    """
    turned = monomials(_SAMPLES @ torch.tensor(orbits.rotations[orbits.operation]).mT)
    plain = monomials(_SAMPLES)
    return [(torch.linalg.pinv(plain @ h) @ turned @ h).mT.to(dtype) for h in HARMONICS]
