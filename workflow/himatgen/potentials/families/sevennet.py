"""SevenNet, whose weights come in its wheel."""

from typing import Any

from .family import PLUTONIUM, YTTERBIUM, Family, Limits, Pretrained


def calculator(checkpoint: str, head: str | None, device: str) -> tuple[Any, list[int]]:
    from sevenn.calculator import SevenNetCalculator

    stock = SevenNetCalculator(checkpoint, device=device)
    return stock, list(stock.type_map)


FAMILY = Family(
    name="sevennet",
    title="SevenNet",
    module="sevenn.calculator",
    distributions=("sevenn", "e3nn"),
    pretrained={
        "sevennet-l3i5": Pretrained(
            "pretrained_potentials/SevenNet_l3i5/checkpoint_l3i5.pth",
            "mp2020",
            # Two oxygen atoms are either bonded, as in a peroxide, or apart, as in a nitrate. In
            # between, it binds O2 molecules to each other by a spurious 0.4 eV/atom.
            Limits(5.0, YTTERBIUM | PLUTONIUM, oxygen_gap_angstrom=(1.65, 2.0)),
        ),
        "sevennet-0": Pretrained(
            "pretrained_potentials/SevenNet_0__11Jul2024/checkpoint_sevennet_0.pth",
            "mp2020",
            Limits(5.0, YTTERBIUM | PLUTONIUM),
        ),
    },
    calculator=calculator,
    mark=b"onehot_to_feature_x",
    cpu_kernel="sevennet",
)
