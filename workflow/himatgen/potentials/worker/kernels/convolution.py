"""The equivariant convolution of NequIP and SevenNet, arranged for a CPU.

    out[atom, m3, u] = sum over neighbours k and m1 of
        coupling[atom, m3, m1, k] * weight[atom, k, u] * feature[neighbour(atom, k), m1, u]

for each path (l1, l2, l3), where `coupling` is the Clebsch-Gordan tensor contracted with the
bond's spherical harmonics. The stock code writes out a message for every bond and then adds
them up. Here one small matrix product per atom does both, and no message is ever stored.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Path(NamedTuple):
    l_in: int
    l_out: int
    radial: Tensor  # the last layer of the radial network, [hidden, channels]
    rows: slice  # this path's part of `coupling`


class Convolution(torch.autograd.Function):
    """Written by hand, so that the largest arrays are recomputed rather than kept.

    senders[l]: [atoms, 2l + 1, neighbours], rows of features[l] with atoms and m flattened
    hidden:     [atoms, neighbours, hidden], zero where an atom has fewer neighbours
    coupling:   [atoms, (m3, m1) of every path, neighbours]
    """

    @staticmethod
    def forward(
        ctx: Any,
        paths: list[Path],
        senders: list[Tensor],
        hidden: Tensor,
        coupling: Tensor,
        *features: Tensor,
    ) -> tuple[Tensor, ...]:
        count = len(hidden)
        sent = _gather(features, senders)
        weights = [(hidden @ path.radial)[:, None] for path in paths]
        out: list[list[Tensor]] = [[] for _ in range(1 + max(path.l_out for path in paths))]
        for path, weight in zip(paths, weights, strict=True):
            matrix = coupling[:, path.rows].view(count, 2 * path.l_out + 1, -1)
            out[path.l_out].append(matrix.bmm((sent[path.l_in] * weight).flatten(1, 2)))
        ctx.paths, ctx.senders, ctx.weights = paths, senders, weights
        ctx.save_for_backward(hidden, coupling, *features)
        return tuple(torch.cat(parts, dim=2) for parts in out)

    @staticmethod
    def backward(ctx: Any, *d_out: Tensor) -> tuple[Tensor | None, ...]:
        hidden, coupling, *features = ctx.saved_tensors
        count = len(hidden)
        sent = _gather(features, ctx.senders)
        d_sent = [torch.zeros_like(part) for part in sent]
        d_hidden, d_coupling = torch.zeros_like(hidden), []
        used = [0] * len(d_out)
        for path in ctx.paths:
            feature, weight = sent[path.l_in], ctx.weights.pop(0)
            d_path = d_out[path.l_out].narrow(2, used[path.l_out], weight.shape[-1])
            used[path.l_out] += weight.shape[-1]
            product = (feature * weight).flatten(1, 2)
            d_coupling.append(d_path.bmm(product.mT).view(count, -1, hidden.shape[1]))
            matrix = coupling[:, path.rows].view(count, 2 * path.l_out + 1, -1)
            d_product = torch.bmm(matrix.mT, d_path, out=product).view_as(feature)
            d_sent[path.l_in].addcmul_(d_product, weight)
            d_weight = d_product.mul_(feature).sum(dim=1)
            d_hidden.flatten(0, 1).addmm_(d_weight.flatten(0, 1), path.radial.T)
        d_features = [torch.zeros_like(feature) for feature in features]
        for total, rows, part in zip(d_features, ctx.senders, d_sent, strict=False):
            total.flatten(0, 1).index_add_(0, rows.ravel(), part.flatten(0, 2))
        return None, None, d_hidden, torch.cat(d_coupling, dim=1), *d_features


def _gather(features: Any, senders: list[Tensor]) -> list[Tensor]:
    return [
        torch.embedding(feature.flatten(0, 1), rows)
        for feature, rows in zip(features, senders, strict=False)
    ]
