"""CHGNet, whose weights come in its wheel."""

from typing import Any

from .family import PLUTONIUM, YTTERBIUM, Family, Limits, Pretrained


def calculator(checkpoint: str, head: str | None, device: str) -> tuple[Any, list[int]]:
    from chgnet.model import CHGNet, CHGNetCalculator

    network = CHGNet.from_file(checkpoint, mlp_out_bias=False, version="0.3.0")
    stock = CHGNetCalculator(network, use_device=device, on_isolated_atoms="ignore")
    # It has embeddings up to plutonium, but its training set lacks polonium to radium.
    return stock, [z for z in range(1, 95) if not 84 <= z <= 88]


FAMILY = Family(
    name="chgnet",
    title="CHGNet",
    module="chgnet.model",
    distributions=("chgnet",),
    pretrained={
        "chgnet": Pretrained(
            "pretrained/0.3.0/chgnet_0.3.0_e29f68s314m37.pth.tar",
            "included",
            Limits(6.0, YTTERBIUM | PLUTONIUM),
        )
    },
    calculator=calculator,
    mark=b"atom_conv_layers",
)
