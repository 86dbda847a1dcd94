"""Like with like: which calculations may share a hull, and on what scale of energy."""

from collections import defaultdict
from collections.abc import Iterator

from pymatgen.core import Element
from pymatgen.io.vasp.sets import MPRelaxSet

from himatgen.dft.collected import Collected, Result
from himatgen.dft.outputs.output import CUTOFF, FUNCTIONAL, HUBBARD_U, NOT_SET, PSEUDOPOTENTIAL
from himatgen.dft.outputs.vasp import CODE, hubbard_text
from himatgen.screening.energies import mp2020_correction_ev
from himatgen.screening.neutral_atoms import mp2020_unearned_ev_per_atom

FOLDERS_SHOWN = 3
# A mesh of k-points stands for a supercell. The Materials Project's give one with an edge of 12 to
# 29 angstrom, so meshes may differ, but not a far too coarse one beside a fine one.
COARSE_ANGSTROM, MESH_RATIO = 10.0, 3.0


def _symbols(result: Result) -> list[str]:
    return sorted({Element.from_Z(number).symbol for number in result.final.numbers})


def _follows_mp(result: Result) -> bool:
    """The Materials Project's PBE, choice of pseudopotentials, and U in oxides and fluorides."""
    method, symbols = result.method, _symbols(result)
    if (method.code, method.settings.get(FUNCTIONAL)) != (CODE, "PBE"):
        return False
    anion = "F" if "F" in symbols else "O" if "O" in symbols else None
    usual = MPRelaxSet.CONFIG["INCAR"]["LDAUU"].get(anion, {})
    for symbol in symbols:
        u = usual.get(symbol)
        allowed = (
            (hubbard_text(u), hubbard_text(round(u, 1))) if u else (None,)
        )  # OUTCAR rounds it.
        name = method.by_element[PSEUDOPOTENTIAL].get(symbol, "").split()[1:2]
        if name != [MPRelaxSet.CONFIG["POTCAR"].get(symbol)]:
            return False
        if method.by_element[HUBBARD_U].get(symbol) not in allowed:
            return False
    return True


class Scale:
    """MP2020 was fitted to the Materials Project's settings, and corrects no others.

    It is also all that lets an oxide with a U share a hull with its metal, which has none.
    """

    def __init__(self, collected: Collected) -> None:
        self._results = [(item.folder, result) for item, result in collected.finished]
        self.corrected = all(_follows_mp(result) for _, result in self._results)

    def energy_ev_per_atom(self, result: Result) -> float:
        structure = result.final.to_structure()
        correction = mp2020_correction_ev(structure) if self.corrected else 0.0
        return result.energy_ev_per_atom + correction / len(structure)

    def unearned_ev_per_atom(self, result: Result) -> float:
        return mp2020_unearned_ev_per_atom(result.final.to_structure()) if self.corrected else 0.0

    @property
    def text(self) -> str:
        method = self._results[0][1].method
        terms = [method.code, *map(method.settings.get, (FUNCTIONAL, CUTOFF))]
        terms.append(f"{'with' if self.corrected else 'without'} MP2020 corrections")
        return ", ".join(filter(None, terms))

    def _values(self) -> dict[str, dict[str, list[str]]]:
        """For each setting, the folders that have each of its values."""
        methods = [result.method for _, result in self._results]
        settings = {name for method in methods for name in method.settings}
        kinds = {name for method in methods for name in method.by_element}
        kinds -= {HUBBARD_U} if self.corrected else set()
        found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for folder, result in self._results:
            method = result.method
            found["code"][method.code].append(folder)
            for name in sorted(settings):
                found[name][method.settings.get(name, NOT_SET)].append(folder)
            for kind in sorted(kinds):
                for symbol in _symbols(result):
                    value = method.by_element.get(kind, {}).get(symbol, NOT_SET)
                    found[f"{kind} of {symbol}"][value].append(folder)
        return {"code": found["code"]} if len(found["code"]) > 1 else found

    def differences(self) -> Iterator[str]:
        """Lines that name each difference, and the folders on each side of it."""
        for name, values in self._values().items():
            if len(values) > 1:
                yield f"{name}:"
                for value, folders in sorted(values.items(), key=lambda pair: len(pair[1])):
                    more = len(folders) - FOLDERS_SHOWN
                    shown = ", ".join(folders[:FOLDERS_SHOWN]) + f" and {more} more" * (more > 0)
                    yield f"  {value} in {shown}"
        edges = [
            ((result.k_points * result.final.to_structure().volume) ** (1 / 3), folder)
            for folder, result in self._results
            if result.k_points
        ]
        finest, other = max(edges, default=(0.0, ""))
        for edge, folder in edges:
            if edge < min(COARSE_ANGSTROM, finest / MESH_RATIO):
                ratio = (finest / edge) ** 3
                yield f"k-points: {ratio:.0f} times sparser in {folder} than in {other}"
