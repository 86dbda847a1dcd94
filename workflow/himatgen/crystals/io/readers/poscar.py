"""Reads VASP's POSCAR, CONTCAR and XDATCAR, alone or joined.

The libraries' readers take only the first of joined files, and refuse forms that VASP reads. Of a
file that names no elements, pymatgen makes hydrogen and ASE a guess; here it is refused.
"""

import math
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

import numpy as np
from pymatgen.core import Structure

from himatgen.crystals.assemble import check_site_count, checked_lattice, element_symbol
from himatgen.crystals.io.readers import Reading, each, text_of
from himatgen.crystals.orbits import Array
from himatgen.errors import StructureError

_NUMBER = r"[ \t]*+[-+]?[\d.][\d.eEdD+-]*+"
_VECTOR = rf"{_NUMBER}(?:[ \t]{_NUMBER}){{2}}.*\n"
# Title, scale, cell, elements, counts, and Direct or the like. Structures are found by this look,
# so that a wrong count in one does not lose the next.
_HEADER = re.compile(
    rf"^.*\n{_NUMBER}.*\n(?:{_VECTOR}){{3}}(?:[ \t]*+[a-z].*\n){{0,9}}"
    r"(?:[ \t]*+\d++(?!\S).*\n){1,9}(?:[ \t]*+s.*\n)?[ \t]*+(?:dir|car|fra|[dck] *$).*\n(?! *\d+$)",
    re.IGNORECASE | re.MULTILINE,
)
# After the positions, words above numbers start a damaged structure, or a CONTCAR's velocities.
_DAMAGED = re.compile(rf"(?im)^[ \t]*+(?!lattice vel|car|dir|nan)[a-z].*\n{_NUMBER}")
_STEP = re.compile(r"(?im)^(?=[ \t]*+direct +configuration)")


def read(content: bytes) -> Iterator[Reading]:
    text = text_of(content)
    headers = list(_HEADER.finditer(text))
    starts = [*(header.start() for header in headers), len(text)]
    damaged = (
        _DAMAGED.search(text, h.end(), end) for h, end in zip(headers, starts[1:], strict=True)
    )
    edges = sorted([0, *starts, *(match.start() for match in damaged if match)])
    parts: list[tuple[str, str]] = []
    for start, end in pairwise(edges):
        if (part := text[start:end]).strip():
            # The steps of an XDATCAR with a fixed cell share one header.
            header, *steps = _STEP.split(part)
            parts += [(header, step) for step in steps or [""]]
    return each("structure", lambda part: _structure("".join(part)), parts)


class _Lines:
    """The words of each line after the title, without comments."""

    def __init__(self, text: str) -> None:
        self._lines = text.rstrip().split("\n")
        self.number = 1

    def peek(self) -> list[str]:
        line = self._lines[self.number] if self.number < len(self._lines) else ""
        return re.split("[#!]", line, maxsplit=1)[0].split()

    def take(self, what: str) -> list[str]:
        words = self.peek()
        self.number += 1
        if not words:
            raise StructureError(f"Line {self.number} should hold {what}, but is empty or missing.")
        return words

    def take_vector(self, what: str) -> tuple[list[float], list[str]]:
        words = self.take(what)
        values = _leading_numbers(words[:3])
        if len(values) != 3:
            raise StructureError(
                f"Line {self.number} should hold {what} as three numbers, not "
                f"{' '.join(words)[:60]!r}."
            )
        return values, words[3:]


def _structure(text: str) -> Structure:
    lines = _Lines(text)
    factors = _leading_numbers(lines.take("the scale factor"))
    vectors = np.array([lines.take_vector("a lattice vector")[0] for _ in range(3)])
    scale = _scale(factors, vectors)
    lattice = checked_lattice(vectors * scale)
    names, counts = _species(lines)

    mode = lines.take("Direct or Cartesian")[0]
    if selective := mode[0] in "sS":
        mode = lines.take("Direct or Cartesian")[0]
    if mode[0] not in "dDfFcCkK":
        raise StructureError(f"Line {lines.number} should be Direct or Cartesian.")
    rows = [lines.take_vector("an atom's position") for _ in range(sum(counts))]
    if len(_leading_numbers(lines.peek()[:3])) == 3:
        raise StructureError(f"There are more positions than the {len(rows)} atoms counted.")
    positions = np.array([position for position, _ in rows])
    if mode[0] in "cCkK":
        positions = positions * scale @ np.linalg.inv(lattice)

    if names:
        elements = [name for name, count in zip(names, counts, strict=True) for _ in range(count)]
    else:
        elements = _trailing_elements([words[3:] if selective else words for _, words in rows])
    return Structure(lattice, elements, positions, to_unit_cell=True)


def _leading_numbers(words: list[str]) -> list[float]:
    numbers = []
    for word in words:
        try:
            value = float(word.lower().replace("d", "e"))  # Fortran's 1.0D-3
        except ValueError:
            break
        if not math.isfinite(value):
            break
        numbers.append(value)
    return numbers


def _scale(factors: list[float], vectors: Array) -> Array:
    volume = abs(np.linalg.det(vectors))
    if len(factors) == 1 and factors[0] < 0 and volume > 0:
        return np.array([(-factors[0] / volume) ** (1 / 3)])
    if len(factors) not in (1, 3) or min(factors) <= 0:
        raise StructureError(
            "Line 2 should hold one scale factor, three, or the cell's volume with a minus sign."
        )
    return np.array(factors)


def _species(lines: _Lines) -> tuple[list[str], list[int]]:
    """Names and counts, each of which may wrap over several lines. VASP 4 has no names."""
    names: list[str] = []
    while lines.peek() and lines.peek()[0][0].isalpha():
        words = lines.take("the elements")
        try:
            names += [_element(word) for word in words]
        except StructureError as error:
            raise StructureError(f"Line {lines.number}: {error}") from None
    counts: list[int] = []
    while not counts or (lines.peek() and _is_count(lines.peek()[0])):
        words = list(takewhile(_is_count, lines.take("the number of atoms of each element")))
        if not words:
            raise StructureError(f"Line {lines.number} should hold the atom counts, as in 1 2 4.")
        counts += map(int, words)
        if names and len(counts) >= len(names):
            break
    if names and len(names) != len(counts):
        raise StructureError(f"There are {len(names)} element names but {len(counts)} counts.")
    check_site_count(sum(counts))
    return names, counts


def _is_count(word: str) -> bool:
    return re.fullmatch("[0-9]{1,12}", word) is not None


def _element(word: str) -> str:
    """`Fe`, from a POTCAR label such as `Fe_pv/3d9a`, or from `Fe2+`."""
    return element_symbol(re.split("[_/0-9.+-]", word, maxsplit=1)[0] or word)


def _trailing_elements(trailers: list[list[str]]) -> list[str]:
    # Flags for selective dynamics must not pass for fluorine.
    if all(words and words[:2] not in (["F", "F"], ["F", "T"]) for words in trailers):
        try:
            return [_element(words[0]) for words in trailers]
        except StructureError:
            pass
    raise StructureError(
        "The file names no elements. Add a line of element symbols above the atom counts."
    )
