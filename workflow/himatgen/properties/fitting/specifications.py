"""For each predictor: its data, its learners, and the words on its card."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from himatgen.crystals.geometry import Floats
from himatgen.properties.fitting.calibration import MIN_STRUCTURES_OF_ELEMENT, SIMILAR_SCORES
from himatgen.properties.fitting.training import fit_kernel, fit_network, fit_trees
from himatgen.properties.learners import Learner
from himatgen.properties.model import METAL_BELOW_EV

Fit = Callable[[Floats, Floats], Learner]

SPLIT = (
    "By the SHA-256 of the reduced formula, the same in every table: 80% train, 10% validation "
    "(choices and intervals), 10% test (scores only)."
)
_MP = "Structures: Materials Project (Jain et al., APL Mater. 1, 011002; CC BY 4.0)."
_DOMAIN = (
    f"Ordered crystals whose elements each occur in {MIN_STRUCTURES_OF_ELEMENT} or more training "
    "structures, with volume, packing and bond lengths in or near the training range."
)
_INSULATORS = f" The predicted PBE gap must be {METAL_BELOW_EV} eV or more."
_SMALL = "Kernel regression with a learnt metric (75%) and boosted trees, on the structure."
_LARGE = "Two small neural networks (75%) and boosted trees, on the structure."
_FEW_TREES = partial(fit_trees, trees=400, leaves=16, rate=0.05)
_MANY_TREES = partial(fit_trees, trees=500, leaves=96, rate=0.07)
_SMALL_BLEND: tuple[tuple[float, Fit], ...] = ((0.75, fit_kernel), (0.25, _FEW_TREES))


def _large_blend(epochs: int) -> tuple[tuple[float, Fit], ...]:
    networks = ((0.375, partial(fit_network, seed=seed, epochs=epochs)) for seed in (0, 1))
    return (*networks, (0.25, _MANY_TREES))


class Specification(NamedTuple):
    table: str
    label_column: str
    scale: str
    label: str
    credit: str
    method: str = _SMALL
    blend: tuple[tuple[float, Fit], ...] = _SMALL_BLEND
    baseline: Fit = _FEW_TREES
    domain: str = _DOMAIN
    interval: str = "90%, conformal on the validation part, and wider where errors there were."
    folds: int = 0  # of the training part, where the validation part is too small to calibrate


# The gap comes first, since it tells the dielectric models what is a metal.
SPECIFICATIONS = {
    "band_gap_ev": Specification(
        "properties/gap_mp",
        "gap_pbe_ev",
        "gap",
        "The Materials Project's PBE or PBE+U gap, which is well below a measured one.",
        f"Materials Project; Chen et al., Nat. Comput. Sci. 1, 46. {_MP}",
        f"{_LARGE} A gap below {METAL_BELOW_EV} eV is given as 0.",
        _large_blend(epochs=30),
        _MANY_TREES,
    ),
    "bulk_modulus_gpa": Specification(
        "properties/elastic_mp",
        "k_vrh_gpa",
        "log10",
        "The Voigt-Reuss-Hill bulk modulus from PBE elastic tensors.",
        f"de Jong et al., Sci. Data 2, 150009. {_MP}",
    ),
    "dielectric_constant": Specification(
        "properties/dielectric_mp",
        "eps_total",
        "log10",
        "The static dielectric constant, electronic plus ionic, from PBE perturbation theory.",
        f"Petousis et al., Sci. Data 4, 160134; janosh/dielectrics. {_MP}",
        domain=_DOMAIN + _INSULATORS,
    ),
    "dielectric_constant_pbesol": Specification(
        "properties/dielectric_oxides_takahashi2020",
        "eps_total",
        "log10",
        "The static dielectric constant, electronic plus ionic, of oxides in PBEsol.",
        "Takahashi et al., Phys. Rev. Materials 4, 103801 (CC BY 4.0).",
        domain=f"Oxides only. {_DOMAIN}{_INSULATORS}",
        interval="90%, conformal on the validation part and on ten folds of the training part.",
        folds=10,
    ),
    "band_gap_hse_soc_ev": Specification(
        "properties/halide_perovskites_yang2023",
        "gap_ev",
        "gap",
        "The HSE06 gap with spin-orbit coupling, on a PBE-relaxed pseudo-cubic cell.",
        "Yang, Manganaris and Mannodi-Kanakkithodi; yjq829/perovskite_dataset.",
        "A Gaussian process on the composition alone, so it sees neither tilts nor orderings. "
        "It also learns from the table's other three levels, each marked as such.",
        blend=(),
        domain="Corner-sharing ABX3 with A of K, Rb, Cs, MA, FA; B of Ca, Sr, Ba, Ge, Sn, Pb; X of "
        "Cl, Br, I. The data mix one site at a time: for more, the error is not measured.",
        interval="90%, conformal on the validation part and on each training formula left out.",
    ),
    "synthesizability": Specification(
        "synthesis/synthesizability_mp",
        "in_icsd",
        "logit",
        "The chance that a Materials Project entry like this one is in the ICSD. The others are "
        "unlabelled, not failures, so it ranks structures and understates what can be made.",
        f"Jang et al., JACS 142, 18836. {_MP}",
        _LARGE,
        _large_blend(epochs=12),
        _MANY_TREES,
        interval=f"90% bounds on the share of ICSD entries among about {SIMILAR_SCORES} validation "
        "structures of a similar score. It says nothing of one structure, and has no coverage.",
    ),
}
