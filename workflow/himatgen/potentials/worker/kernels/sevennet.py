"""SevenNet from its makers' weights: the same function as their calculator, faster."""

import itertools
from collections.abc import Callable, Collection, Sequence
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import silu

from ..geometry import Geometry, Point
from ..orbits import Orbits
from .bonds import SILU_GAIN, Bonds, Interaction, Triple, couplings, interaction, linear

CHANNELS = (128, 64, 32, 32)  # by degree
LAYERS = 5
# The layers are narrowed once for each rung that a shortest bond falls on. The guard lets none
# fall below the first.
RUNG_ANGSTROM, TOP_RUNG = 0.5, 5


def load(checkpoint: str, stock: Callable[[], object], workers: int) -> "SevenNet":
    return SevenNet(checkpoint, torch.float32)


class SevenNet:
    # It has no parity, and so is not exactly invariant under mirrors or inversion.
    shortcuts: Collection[str] = ("rotations",)

    def __init__(self, checkpoint: str, dtype: torch.dtype) -> None:
        stored = torch.load(checkpoint, map_location="cpu", weights_only=False)
        config = stored["config"]
        self._state = {name: value.to(dtype) for name, value in stored["model_state_dict"].items()}
        self._types, self._cutoff = config["_type_map"], config["cutoff"]
        self._fade_from = config["cutoff_function"].get("cutoff_on")
        self._channels = CHANNELS[: config["lmax"] + 1]
        self.elements: Collection[int] = list(self._types)

        self._couplings = couplings(self._triples(*[self._channels] * 2), self._symbols, dtype)
        self._frequencies = self._state["edge_embedding.basis_function.coeffs"]
        (self._embedding,) = self._linear("onehot_to_feature_x", [len(self._types)], [128])
        self._layers = [self._layer(index) for index in range(LAYERS)]
        self._layers_from = cache(self._narrow)
        (hidden,) = self._linear("reduce_input_to_hidden", [128], [64])
        self._readout = hidden @ self._linear("reduce_hidden_to_energy", [64], [1])[0]
        self._scale = self._state["rescale_atomic_energy.scale"].double()
        self._shift = self._state["rescale_atomic_energy.shift"].double()

    def __call__(self, geometry: Geometry, orbits: Orbits | None = None) -> Point:
        bonds = Bonds(geometry, orbits, self._cutoff, self._couplings)
        types = torch.tensor([self._types[z] for z in geometry.numbers[bonds.centres]])
        basis = self._basis(bonds.lengths)
        features = [self._embedding[types, None]]
        rung = min(int(bonds.lengths.min().item() / RUNG_ANGSTROM), TOP_RUNG)
        for layer, skip in self._layers_from(rung):
            mixed = bonds.convolve(layer, features, basis)
            for degree, matrix in enumerate(skip):
                mixed[degree] = mixed[degree] + features[degree] @ matrix
            scalars, *gates = (SILU_GAIN * silu(mixed[0])).split(CHANNELS[: len(mixed)], dim=2)
            features = [scalars, *(x * gate for x, gate in zip(mixed[1:], gates, strict=True))]
        energies = (features[0] @ self._readout).ravel()
        return bonds.point(energies * self._scale[types] + self._shift[types])

    def _narrow(self, rung: int) -> list[tuple[Interaction, list[Tensor]]]:
        """The layers, for a crystal whose shortest bond is at least so many rungs long."""
        shortest = rung * RUNG_ANGSTROM
        lengths = torch.linspace(shortest, self._cutoff, 256, dtype=torch.float64)
        samples = self._basis(lengths[:, None])
        return [(layer.narrowed(samples), skip) for layer, skip in self._layers]

    def _basis(self, lengths: Tensor) -> Tensor:
        x = lengths / self._cutoff
        if self._fade_from:  # XPLOR's switch
            left = ((1 - x**2) / (1 - (self._fade_from / self._cutoff) ** 2)).clamp(max=1)
            envelope = left**2 * (3 - 2 * left)
        else:
            envelope = 1 - x**6 * (28 - x * (48 - 21 * x))
        return torch.sin(self._frequencies * lengths) * (2 / self._cutoff * envelope / lengths)

    def _linear(self, name: str, ins: Sequence[int], outs: Sequence[int]) -> list[Tensor]:
        return linear(self._state[f"{name}.linear.weight"], ins, outs)

    def _triples(self, ins: Sequence[int], outs: Sequence[int]) -> list[Triple]:
        degrees = itertools.product(range(len(ins)), range(len(self._channels)), range(len(outs)))
        return [(l1, l2, l3) for l1, l2, l3 in degrees if abs(l1 - l2) <= l3 <= l1 + l2]

    def _symbols(self, triple: Triple) -> Tensor:
        if 0 in triple:
            size = 2 * max(triple) + 1
            shape = [2 * degree + 1 for degree in triple]
            return torch.eye(size, dtype=torch.float64).view(shape) / size**0.5
        # The signs of these symbols changed between releases of e3nn: take those of the training.
        name = "1_convolution.convolution._compiled_main_left_right._w3j_{}_{}_{}".format(*triple)
        return torch.as_tensor(self._state[name])

    def _layer(self, index: int) -> tuple[Interaction, list[Tensor]]:
        state, channels = self._state, self._channels
        ins = channels[:1] if index == 0 else channels
        outs = channels[:1] if index == LAYERS - 1 else (sum(channels), *channels[1:])  # with gates
        layer = interaction(
            self._triples(ins, outs),
            ins,
            outs,
            before=state[f"{index}_self_interaction_1.linear.weight"],
            radial=[state[f"{index}_convolution.weight_nn.layer{i}.weight"] for i in range(3)],
            after=state[f"{index}_self_interaction_2.linear.weight"]
            / state[f"{index}_convolution.denominator"],
        )
        return layer, self._linear(f"{index}_self_connection_intro", ins, outs)
