"""A MACE that is built like MACE-MPA-0: the same function as its makers' calculator, faster.

The radial functions, the repulsion and the readouts are cheap, and stay the makers' own modules.
"""

import itertools
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import mace.calculators  # noqa: F401 (for `preload`)
import numpy as np
import torch
from torch import Tensor

from ..geometry import Geometry, Point
from ..guard import is_machine_fault
from ..interface import CalculatorModel, Model
from ..orbits import Orbits
from .bonds import Bonds, Interaction, Triple, couplings, interaction, linear

TESTED_BLOCKS = [
    "ScaleShiftMACE",
    "RealAgnosticDensityInteractionBlock",
    "RealAgnosticDensityResidualInteractionBlock",
    "LinearReadoutBlock",
    "NonLinearReadoutBlock",
]
TESTED_PARTS = {
    *("node_embedding", "radial_embedding", "pair_repulsion_fn", "spherical_harmonics"),
    *("atomic_energies_fn", "interactions", "products", "readouts", "scale_shift"),
}


def load(checkpoint: str, stock: Callable[[], CalculatorModel], workers: int) -> Model:
    theirs = stock()
    network, head = theirs.calculator.models[0], theirs.calculator.head
    try:
        if _is_tested(network):
            ours = Mace(network, theirs.calculator.available_heads.index(head))
            # A checkpoint may differ in a way that its structure does not show.
            return ours if _agree(ours, theirs) else theirs
    except Exception as error:  # Its parts are not what their names promise.
        if is_machine_fault(error):
            raise
    return theirs


def _is_tested(network: Any) -> bool:
    blocks = [network, *network.interactions, *network.readouts]
    if [type(block).__name__ for block in blocks] != TESTED_BLOCKS:
        return False
    channels = network.node_embedding.linear.irreps_out.dim
    contractions = [c for p in network.products for c in p.symmetric_contractions.contractions]
    return (
        set(dict(network.named_children())) == TESTED_PARTS
        and getattr(network.radial_embedding, "apply_cutoff", True)
        and str(network.spherical_harmonics.irreps_out) == "1x0e+1x1o+1x2e+1x3o"
        and [str(block.linear_up.irreps_out) for block in network.interactions]
        == [f"{channels}x0e", f"{channels}x0e+{channels}x1o"]
        and [(c.correlation, len(c.weights_max)) for c in contractions]
        == [(3, len(network.atomic_numbers))] * 3
    )


def _agree(ours: Model, theirs: Model) -> bool:
    numbers = np.array(sorted(ours.elements))[[0, len(ours.elements) // 3, -1]]
    lattice = np.array([[4.6, 0.2, 0.0], [0.5, 4.9, 0.3], [0.1, -0.4, 5.3]])
    probe = Geometry(lattice, numbers, np.array([[0, 0, 0], [0.3, 0.1, 0.2], [0.6, 0.55, 0.4]]))
    points = ours(probe), theirs(probe)
    one, other = (np.append(np.vstack([p.forces, p.stress]), p.energy) for p in points)
    return np.allclose(one, other, rtol=1e-4, atol=1e-4)


class Polynomial(NamedTuple):
    """The symmetric contraction: for each channel, a cubic in its 16 components.

    The stock code contracts dense tensors of 16^3 entries. Only a few hundred terms are not zero.
    """

    factors: Tensor  # [3, terms], rows of the components, which are followed by a row of ones
    coefficients: Tensor  # [elements, terms, channels]
    sums: Tensor  # [components out, terms], of ones and zeros


class Layer(NamedTuple):
    interaction: Interaction
    by_element: list[Tensor]  # [elements, channels, channels] for each degree
    polynomial: Polynomial
    after: list[Tensor]


class Mace:
    shortcuts: Collection[str] = ("rotations", "mirrors", "precision")

    def __init__(self, network: Any, head: int) -> None:
        from e3nn.o3 import wigner_3j  # only after mace, which lets it load its constants

        def symbols(triple: Triple) -> Tensor:
            # MACE's bonds point towards the atom that receives, and ours away from it.
            return torch.as_tensor((-1) ** triple[1] * wigner_3j(*triple, dtype=torch.float64))

        self._network, self._head = network.requires_grad_(False), head
        self.elements: Collection[int] = network.atomic_numbers.tolist()
        self._types = {number: index for index, number in enumerate(self.elements)}
        self._dtype = network.node_embedding.linear.weight.dtype
        self._weights = {
            dtype: (
                couplings(_triples(network.interactions[1]), symbols, dtype),
                [_layer(network, index, dtype) for index in range(2)],
            )
            for dtype in {self._dtype, torch.float32}
        }

    @torch.jit.optimized_execution(False)
    def __call__(self, geometry: Geometry, orbits: Orbits | None = None) -> Point:
        network, dtype = self._network, torch.float32 if orbits else self._dtype
        tables, layers = self._weights[dtype]
        bonds = Bonds(geometry, orbits, float(network.r_max), tables)
        all_types = torch.tensor([self._types[number] for number in geometry.numbers])
        one_hot = torch.eye(len(self._types), dtype=self._dtype)[all_types]
        types, count = all_types[bonds.centres], len(bonds.centres)
        heads = torch.full((count,), self._head)
        ends = np.stack(np.broadcast_arrays(bonds.neighbours, bonds.centres[:, None]))
        graph = bonds.lengths.to(self._dtype), one_hot, torch.tensor(ends).flatten(1)
        basis = network.radial_embedding(*graph, network.atomic_numbers)
        basis = basis[0] if isinstance(basis, tuple) else basis
        energies = network.pair_repulsion_fn(*graph, network.atomic_numbers)[bonds.centres]

        features = [network.node_embedding(one_hot[bonds.centres]).to(dtype)[:, None]]
        for index, layer in enumerate(layers):
            density = torch.tanh(network.interactions[index].density_fn(basis) ** 2)
            received = bonds.convolve(layer.interaction, features, basis.to(dtype))
            matrices = [matrix.index_select(0, types) for matrix in layer.by_element]
            if index == 0:
                received = [x @ matrix for x, matrix in zip(received, matrices, strict=True)]
            x = torch.cat(received, dim=1) / (1 + density.view(count, -1, 1).sum(1, True)).to(dtype)
            parts = _evaluate(layer.polynomial, x, types).split([1, 3][: len(layer.after)], dim=1)
            mixed = [x @ matrix for x, matrix in zip(parts, layer.after, strict=True)]
            features = mixed if index == 0 else [mixed[0] + features[0] @ matrices[0]]
            flat = torch.cat([x.mT.flatten(1) for x in features], dim=1).to(self._dtype)
            energies = energies + network.readouts[index](flat, heads)[:, self._head]
        alone = network.atomic_energies_fn(one_hot[bonds.centres])[:, self._head]
        return bonds.point(network.scale_shift(energies, heads).double() + alone)


def _evaluate(polynomial: Polynomial, x: Tensor, types: Tensor) -> Tensor:
    padded = torch.nn.functional.pad(x, (0, 0, 0, 1), value=1.0)
    # A product with ones and zeros picks rows faster than indexing does, above all backwards.
    first, second, third = (choice @ padded for choice in polynomial.factors)
    return polynomial.sums @ (
        first * second * (third * polynomial.coefficients.index_select(0, types))
    )


def _triples(block: Any) -> list[Triple]:
    product = block.conv_tp
    return [
        (path.i_in1, path.i_in2, product.irreps_out[path.i_out].ir.l)
        for path in product.instructions
    ]


def _layer(network: Any, index: int, dtype: torch.dtype) -> Layer:
    block, product = network.interactions[index], network.products[index]
    channels, elements = network.node_embedding.linear.irreps_out.dim, len(network.atomic_numbers)
    ins, outs = [channels] * (1 + index), [channels] * (2 - index)
    skip = block.skip_tp.weight.view(-1, channels, elements, channels).transpose(1, 2)
    polynomial = _polynomial(product.symmetric_contractions.contractions)
    return Layer(
        interaction(
            _triples(block),
            ins,
            [channels] * 4,
            before=block.linear_up.weight.to(dtype),
            radial=[step.weight.to(dtype) for step in block.conv_tp_weights],
            after=block.linear.weight.to(dtype),
        ),
        list((skip / (channels * elements) ** 0.5).to(dtype).contiguous()),
        Polynomial(*(part.to(dtype) for part in polynomial)),
        linear(product.linear.weight.to(dtype), outs, outs),
    )


def _polynomial(contractions: Any) -> Polynomial:
    factors, coefficients, outputs = [], [], []
    for degree, contraction in enumerate(contractions):
        for order, weights in zip(
            (3, 2, 1), (contraction.weights_max, *contraction.weights), strict=True
        ):
            # Add up the entries that multiply the same components in another order.
            entries = np.sort([*itertools.product(range(16), repeat=order)], axis=1)
            terms, term_of = np.unique(entries, axis=0, return_inverse=True)
            dense = contraction.U_tensors(order).double().reshape(2 * degree + 1, len(entries), -1)
            summed = dense.new_zeros(len(dense), len(terms), dense.shape[2])
            summed.index_add_(1, torch.tensor(term_of.ravel()), dense)
            components, kept = torch.nonzero(summed.abs().amax(dim=2) > 1e-6, as_tuple=True)
            factors.append(
                np.pad(terms[kept.numpy()], ((0, 0), (0, 3 - order)), constant_values=16)
            )
            coefficients.append(summed[components, kept] @ weights.double())
            outputs.append(degree + components)
    return Polynomial(
        torch.eye(17)[np.concatenate(factors).T],
        torch.cat(coefficients, dim=1),
        torch.nn.functional.one_hot(torch.cat(outputs)).T,
    )
