"""The equivariant convolution of NequIP, SevenNet and MACE, arranged for a CPU.

    out[atom, m3, u] = sum over neighbours k and m1 of
        coupling[atom, m3, m1, k] * weight[atom, k, u] * feature[neighbour(atom, k), m1, u]

for each path (l1, l2, l3), where `coupling` is the Clebsch-Gordan tensor contracted with the
bond's spherical harmonics. The stock code writes out a message for every bond and then adds
them up. Here one small matrix product per atom does both, and no message is ever stored. Paths
that differ only in l2 go together, since for small cells the number of operations is what costs.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Paths(NamedTuple):
    l_in: int
    l_out: int
    radial: Tensor  # the last layer of the radial network, [paths, hidden, channels]


class Convolution(torch.autograd.Function):
    """Written by hand, so that the largest arrays are recomputed rather than kept.

    hidden:  [atoms * neighbours, hidden], zero where an atom has fewer neighbours
    tensors: for each group its coupling, [atoms * paths, m3, (m1, neighbours)], and then for
             each degree what is sent, [atoms, 1, m1, (neighbours, channels)]
    """

    @staticmethod
    def forward(ctx: Any, groups: list[Paths], hidden: Tensor, *tensors: Tensor) -> Any:
        sent = tensors[len(groups) :]
        count = len(sent[0])
        out: list[list[Tensor]] = [[] for _ in range(1 + max(group.l_out for group in groups))]
        ctx.groups, ctx.weights = groups, []
        for (l_in, l_out, radial), coupling in zip(groups, tensors, strict=False):
            paths, _, channels = radial.shape
            weight = hidden.expand(paths, -1, -1).bmm(radial).view(paths, count, 1, -1)
            ctx.weights.append(weight)
            product = _product(sent[l_in], weight).view(count * paths, -1, channels)
            out[l_out] += coupling.bmm(product).view(count, paths, -1, channels).unbind(1)
        ctx.save_for_backward(hidden, *tensors)
        return tuple(torch.cat(parts, dim=2) for parts in out)

    @staticmethod
    def backward(ctx: Any, *d_out: Tensor) -> Any:
        hidden, *tensors = ctx.saved_tensors
        sent = tensors[len(ctx.groups) :]
        count, used = len(sent[0]), [0] * len(d_out)
        d_hidden, d_couplings = torch.zeros_like(hidden), []
        # In a first layer, what is sent depends on the elements alone.
        d_sent = [torch.zeros_like(part) if ctx.needs_input_grad[-1] else None for part in sent]
        for (l_in, l_out, radial), coupling in zip(ctx.groups, tensors, strict=False):
            (paths, _, channels), weight = radial.shape, ctx.weights.pop(0)
            d_paths = d_out[l_out].narrow(2, used[l_out], paths * channels)
            used[l_out] += paths * channels
            d_paths = d_paths.view(count, -1, paths, channels).transpose(1, 2).flatten(0, 1)
            product = _product(sent[l_in], weight)
            flat = product.view(count * paths, -1, channels)
            d_couplings.append(d_paths.bmm(flat.mT))
            torch.bmm(coupling.mT, d_paths, out=flat)  # `product` now holds its own gradient
            if (total := d_sent[l_in]) is not None:
                total = total.squeeze(1)
                for part, factor in zip(product.unbind(1), weight.unbind(), strict=True):
                    total.addcmul_(part, factor)
            d_weight = product.mul_(sent[l_in]).transpose(0, 1)
            d_weight = d_weight.sum(dim=2) if l_in else d_weight
            d_hidden.addbmm_(d_weight.reshape(paths, -1, channels), radial.mT)
        return None, d_hidden, *d_couplings, *d_sent


def _product(sent: Tensor, weight: Tensor) -> Tensor:
    """[atoms, paths, m1, (neighbours, channels)], in that order in memory."""
    out = sent.new_empty(len(sent), len(weight), *sent.shape[2:])
    return torch.mul(sent, weight.transpose(0, 1), out=out)
