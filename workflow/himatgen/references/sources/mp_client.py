"""Asks the Materials Project through its official client.

Every query names chemical systems: with no criterion, the client would turn to S3 for everything.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import requests
from emmet.core.mpid import AlphaID
from mp_api.client.core.exceptions import MPRestError
from mp_api.client.routes.materials.summary import SummaryRester
from mp_api.client.routes.materials.thermo import ThermoRester
from pymatgen.core import Structure

from himatgen.errors import HimatgenError
from himatgen.references.reference import Reference
from himatgen.references.rows import to_rows

PAGE_SIZE = 500
PAUSE_S = 0.05  # the service allows 25 requests a second
TIMEOUT_S = 120


class Client:
    def __init__(self, url: str, key: str) -> None:
        options: dict[str, Any] = {
            "api_key": key,
            "endpoint": url.rstrip("/") + "/",
            "use_document_model": False,
            "mute_progress_bars": True,
            "timeout": TIMEOUT_S,
        }
        try:
            self.summary = SummaryRester(**options)
        except KeyError:
            raise MPRestError("Its heartbeat is not that of the Materials Project.") from None
        self.thermo = ThermoRester(session=self.summary.session, **options)
        self.summary.session.hooks["response"].append(_on_response)
        if not re.fullmatch(r"\d[\w.-]*", self.summary.db_version):
            raise MPRestError("It names no release. It may be down, or may block this address.")
        self.release = self.summary.db_version.replace(".", "-", 2)

    def rows(self, systems: list[str]) -> pa.Table:
        """The materials of exactly these systems, less the deprecated."""
        criteria = {"chemsys": ",".join(systems), "deprecated": False, "_limit": 1}
        expected = self.summary.count(criteria)
        if not expected:
            return to_rows([])
        materials: Any = self.summary.search(
            chemsys=systems,
            deprecated=False,
            fields=["material_id", "structure"],
            chunk_size=PAGE_SIZE,
        )
        structures = {_id(material): material.get("structure") for material in materials}
        # The client stops at an empty page without a word, and a missing phase raises the hull.
        if (found := sum(map(bool, structures.values()))) != expected or found < len(structures):
            raise MPRestError(f"It announced {expected} structures and sent {found}.")
        # The default would mix in r2SCAN, on which the potentials were not trained.
        energies: Any = self.thermo.search(
            chemsys=systems,
            thermo_types=["GGA_GGA+U"],
            fields=["material_id", "energy_above_hull"],
            chunk_size=PAGE_SIZE,
        )
        distances = {_id(entry): entry.get("energy_above_hull") for entry in energies}
        return to_rows(
            (Reference.from_structure(name, Structure.from_dict(structure)), distances.get(name))
            for name, structure in structures.items()
        )


def _id(document: dict[str, Any]) -> str:
    """The numeric form, where one exists: mp-aaaaaayt is mp-643."""
    return AlphaID(document["material_id"]).string


def _on_response(response: requests.Response, **_: Any) -> None:
    if response.status_code in (401, 403):
        raise HimatgenError(
            f"The Materials Project refused the key in MP_API_KEY (HTTP {response.status_code}). "
            "Compare it with the one at https://materialsproject.org/api. A 403 can also mean "
            "that this address is blocked."
        )
    time.sleep(PAUSE_S)


@contextmanager
def connect(url: str, key: str) -> Iterator[Client]:
    try:
        client = Client(url, key)
        with client.summary:
            yield client
    except (MPRestError, requests.RequestException, ValueError) as error:
        cause = str(error).replace(key, "<key>")[:1000]
        raise HimatgenError(
            f"Cannot fetch references from {url}: {cause}\nWhat was fetched is kept. Run again "
            "later where there is a network, or set `references` to `{source: mp-download}`."
        ) from None
