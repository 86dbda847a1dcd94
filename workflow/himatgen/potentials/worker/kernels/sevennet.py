"""SevenNet from its makers' weights: the same function as their calculator, faster.

Features are lists over the degree l of arrays [atoms, 2l + 1, channels].
"""

import itertools
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
import torch
from e3nn import o3
from e3nn.math import normalize2mom
from torch import Tensor
from torch.nn.functional import silu

from ..geometry import CUTOFF_ANGSTROM, Geometry, Point
from ..orbits import Orbits
from .convolution import Convolution, Path

CHANNELS = (128, 64, 32, 32)  # by degree
LAYERS = 5
BONDS_PER_CHUNK = 768  # so that a path's arrays stay in the processor's cache
SILU_GAIN = normalize2mom(silu).cst

# Directions at which harmonics are sampled, to fit the linear maps below.
_SAMPLES = torch.randn(64, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
_SAMPLES /= _SAMPLES.norm(dim=1, keepdim=True)
_FACTORS = torch.tensor(
    [f for f in itertools.combinations_with_replacement(range(4), 3) if f[1] != 0]
)


def _monomials(units: Tensor) -> Tensor:
    """The 16 products of two or three components. On the sphere they span the degrees up to 3."""
    padded = torch.cat([torch.ones_like(units[..., :1]), units], dim=-1)
    first, second, third = (padded @ torch.eye(4).to(units)[:, column] for column in _FACTORS.T)
    return first * second * third


_FIT = torch.linalg.pinv(_monomials(_SAMPLES))
# harmonics of degree l = monomials @ _HARMONICS[l]
_HARMONICS = [_FIT @ o3.spherical_harmonics(d, _SAMPLES, True, "component") for d in range(4)]


class Layer(NamedTuple):
    skip: list[Tensor]
    before: list[Tensor]
    radial: list[Tensor]
    coupling: Tensor  # from a bond's monomials to the couplings of all paths
    paths: list[Path]
    after: list[Tensor]


def load(checkpoint: str, stock: Callable[[], object], workers: int) -> "SevenNet":
    return SevenNet(checkpoint)


class SevenNet:
    uses_symmetry = True

    def __init__(self, checkpoint: str) -> None:
        stored = torch.load(checkpoint, map_location="cpu", weights_only=False)
        state = stored["model_state_dict"]
        self._types = stored["config"]["_type_map"]
        self.elements: Collection[int] = list(self._types)
        self._degrees = stored["config"]["lmax"] + 1
        self._fade_from = stored["config"]["cutoff_function"].get("cutoff_on")
        self._frequencies = state["edge_embedding.basis_function.coeffs"]
        (self._embedding,) = _linear(state, "onehot_to_feature_x", [len(self._types)], [128])
        self._layers = [_read_layer(state, index, self._degrees) for index in range(LAYERS)]
        (hidden,) = _linear(state, "reduce_input_to_hidden", [128], [64])
        self._readout = hidden @ _linear(state, "reduce_hidden_to_energy", [64], [1])[0]
        self._scale = state["rescale_atomic_energy.scale"].double()
        self._shift = state["rescale_atomic_energy.shift"].double()

    def __call__(self, geometry: Geometry, orbits: Orbits | None = None) -> Point:
        count, pairs = len(geometry.numbers), geometry.pairs
        centres = orbits.distinct if orbits else np.arange(count)
        # Every atom gets equally many neighbours. The spare ones lie at the cutoff and weigh 0.
        sizes = np.bincount(pairs.first, minlength=count)
        slots = np.arange(max(1, sizes.max()))
        real = slots < sizes[centres, None]
        bonds = ((sizes.cumsum() - sizes)[centres, None] + slots)[real]
        neighbours, padded = np.zeros(real.shape, np.int64), np.zeros((*real.shape, 3), np.float32)
        padded[..., 0] = CUTOFF_ANGSTROM
        neighbours[real], padded[real] = pairs.second[bonds], pairs.vectors[bonds]

        vectors = torch.tensor(padded, requires_grad=True)
        types = torch.tensor([self._types[z] for z in geometry.numbers[centres]])
        energies = self._site_energies(types, torch.tensor(neighbours), vectors, orbits)
        energy = (energies[orbits.orbit] if orbits else energies).sum()
        pulls = torch.autograd.grad(energy, vectors)[0].numpy()[real].astype(np.float64)

        forces = np.zeros((count, 3))
        np.add.at(forces, pairs.first[bonds], pulls)
        np.add.at(forces, pairs.second[bonds], -pulls)
        stress = pairs.vectors[bonds].T @ pulls / geometry.volume
        if orbits:
            forces, stress = orbits.average_vectors(forces), orbits.average_tensor(stress)
        return Point(energy.item(), forces, (stress + stress.T) / 2)

    def _site_energies(
        self, types: Tensor, neighbours: Tensor, vectors: Tensor, orbits: Orbits | None
    ) -> Tensor:
        lengths = vectors.norm(dim=2, keepdim=True)
        x = lengths / CUTOFF_ANGSTROM
        if self._fade_from:  # XPLOR's switch
            left = ((1 - x**2) / (1 - (self._fade_from / CUTOFF_ANGSTROM) ** 2)).clamp(max=1)
            envelope = left**2 * (3 - 2 * left)
        else:
            envelope = 1 - x**6 * (28 - x * (48 - 21 * x))
        basis = torch.sin(self._frequencies * lengths) * (2 / CUTOFF_ANGSTROM * envelope / lengths)
        monomials = _monomials(vectors / lengths).mT
        chunks = min(len(types), -(-neighbours.numel() // BONDS_PER_CHUNK))
        senders = [
            [part[:, None] * size + torch.arange(size)[:, None] for size in (1, 3, 5, 7)]
            for part in neighbours.tensor_split(chunks)
        ]
        turns = _wigner(orbits) if orbits else []

        features = [self._embedding[types, None]]
        for layer in self._layers:
            sent = [x @ matrix for x, matrix in zip(features, layer.before, strict=True)]
            if orbits:
                sent = [turn @ x[orbits.orbit] for turn, x in zip(turns, sent, strict=False)]
            hidden = silu(silu(basis @ layer.radial[0]) @ layer.radial[1])
            parts = [
                Convolution.apply(
                    layer.paths, rows, radial, layer.coupling.expand(len(m), -1, -1).bmm(m), *sent
                )
                for rows, radial, m in zip(
                    senders,
                    hidden.tensor_split(chunks),
                    monomials.tensor_split(chunks),
                    strict=True,
                )
            ]
            summed = [torch.cat(degree) for degree in zip(*parts, strict=True)]
            mixed = [x @ matrix for x, matrix in zip(summed, layer.after, strict=True)]
            for degree, matrix in enumerate(layer.skip):
                mixed[degree] = mixed[degree] + features[degree] @ matrix
            scalars, *gates = (SILU_GAIN * silu(mixed[0])).split(CHANNELS[: len(mixed)], dim=2)
            features = [scalars, *(x * gate for x, gate in zip(mixed[1:], gates, strict=True))]
        return (features[0] @ self._readout).ravel() * self._scale[types] + self._shift[types]


def _wigner(orbits: Orbits) -> list[Tensor]:
    """For each degree, the matrices that turn a distinct atom's features into each atom's."""
    turned = _monomials(_SAMPLES @ torch.tensor(orbits.rotations[orbits.operation]).mT)
    plain = _monomials(_SAMPLES)
    return [(torch.linalg.pinv(plain @ h) @ turned @ h).mT.float() for h in _HARMONICS]


def _linear(state: dict[str, Any], name: str, ins: Any, outs: Any) -> list[Tensor]:
    """One matrix per degree, with e3nn's normalisation multiplied in."""
    shapes = list(zip(ins, outs, strict=False))
    blocks = state[f"{name}.linear.weight"].split([a * b for a, b in shapes])
    return [block.view(a, b) / a**0.5 for block, (a, b) in zip(blocks, shapes, strict=True)]


def _read_layer(state: dict[str, Any], index: int, degrees: int) -> Layer:
    channels = CHANNELS[:degrees]
    ins = channels[:1] if index == 0 else channels
    outs = channels[:1] if index == LAYERS - 1 else (sum(channels), *channels[1:])  # with gates
    name = f"{index}_convolution"
    first, second, last = (state[f"{name}.weight_nn.layer{i}.weight"] for i in range(3))
    last = last * SILU_GAIN / len(last) ** 0.5 / state[f"{name}.denominator"]
    triples = [
        (l1, l2, l3)
        for l1, l2, l3 in itertools.product(range(len(ins)), range(degrees), range(len(outs)))
        if abs(l1 - l2) <= l3 <= l1 + l2
    ]
    paths, couplings, row = [], [], 0
    blocks = last.split([ins[l1] for l1, _, _ in triples], dim=1)
    for (l1, l2, l3), block in zip(triples, blocks, strict=True):
        # The signs of these symbols changed between releases of e3nn: take those of the training.
        key = f"{name}.convolution._compiled_main_left_right._w3j_{l1}_{l2}_{l3}"
        symbols = (state[key] if l1 and l2 and l3 else o3.wigner_3j(l1, l2, l3)).double()
        coupling = torch.einsum("abc,pb->cap", symbols, _HARMONICS[l2]).flatten(0, 1)
        couplings.append(coupling * (2 * l3 + 1) ** 0.5)
        paths.append(Path(l1, l3, block.contiguous(), slice(row, row := row + len(coupling))))
    widths = [sum(ins[p.l_in] for p in paths if p.l_out == d) for d in range(len(outs))]
    return Layer(
        skip=_linear(state, f"{index}_self_connection_intro", ins, outs),
        before=_linear(state, f"{index}_self_interaction_1", ins, ins),
        radial=[first / len(first) ** 0.5, second * SILU_GAIN / len(second) ** 0.5],
        coupling=torch.cat(couplings).float(),
        paths=paths,
        after=_linear(state, f"{index}_self_interaction_2", widths, outs),
    )
