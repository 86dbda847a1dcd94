import json
import socket
import uuid
from urllib.parse import parse_qsl, urlsplit

import pytest
from emmet.core.mpid import AlphaID
from pymatgen.core import Lattice, Structure

from himatgen.config.references import ReferencesConfig
from himatgen.errors import HimatgenError
from himatgen.references.load import coverage_problem, load_collection
from himatgen.references.sources import mp_api, mp_client

KEY = "made-up-key-for-the-local-server"
LI_O = ["Li", "O"]


def material(number, *species, gga=0.0, deprecated=False):
    structure = Structure(Lattice.cubic(3 + number % 7 / 10), species, [[0, 0, 0], [0.5] * 3])
    return {
        "material_id": str(AlphaID(number, padlen=8, prefix="mp")),
        "chemsys": structure.chemical_system,
        "deprecated": deprecated,
        "structure": structure.as_dict(),
        "hulls": {"r2SCAN": 0.7, "GGA_GGA+U": gga, "GGA_GGA+U_R2SCAN": 0.9},
    }


MATERIALS = [
    material(1, "Li", "Li"),
    material(2, "O", "O"),
    material(3, "V", "V"),
    material(643, "Li", "O", gga=0.02),
    material(644, "Li", "O", deprecated=True),
    material(9_000_000, "Li", "O", gga=None),
    material(5, "V", "O"),
]


class Service:
    """The routes that the client uses. `faults` are answers to give first."""

    def __init__(self):
        self.version, self.queries, self.faults, self.lost_from = "2025.09.25", [], [], None

    def __call__(self, request):
        url = urlsplit(request.path)
        route, query = "/" + url.path.split("/", 2)[2], dict(parse_qsl(url.query))
        self.queries.append((route, query))
        if route == "/heartbeat":
            status, body = 200, {"db_version": self.version, "access_controlled_batch_ids": []}
        elif self.faults:
            status, body = self.faults.pop(0)
        elif request.headers["x-api-key"] != KEY:
            status, body = 401, {"message": "Invalid authentication credentials"}
        else:
            status, body = 200, self.page(route, query)
        return status, {"Retry-After": 0} if status == 429 else {}, json.dumps(body).encode()

    def page(self, route, query):
        found = [entry for entry in MATERIALS if entry["chemsys"] in query["chemsys"].split(",")]
        if route == "/materials/summary/":
            found = [x for x in found if str(x["deprecated"]) == query.get("deprecated", "False")]
        else:
            found = [
                entry | {"thermo_type": kind, "energy_above_hull": distance}
                for entry in found
                for kind, distance in entry["hulls"].items()
                if distance is not None and kind in query.get("thermo_types", kind).split(",")
            ]
        fields, skip = query.get("_fields", "material_id").split(","), int(query.get("_skip", 0))
        page = found[: self.lost_from][skip : skip + int(query.get("_limit", 100))]
        meta = {
            "api_version": "0.88.1",
            "time_stamp": "2026-01-01T00:00:00+00:00",
            "total_doc": len(found),
            "facet": None,
            "max_limit": 1000,
            "default_fields": ["material_id"],
        }
        return {"data": [{name: entry[name] for name in fields} for entry in page], "meta": meta}


@pytest.fixture
def service(serve, monkeypatch, tmp_path):
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host == "127.0.0.1"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("MP_API_KEY", KEY)
    monkeypatch.setattr(mp_client, "PAGE_SIZE", 2)
    monkeypatch.setattr(mp_client, "PAUSE_S", 0)
    service = Service()
    config = ReferencesConfig(source="mp-api", url=f"{serve(service)}/{uuid.uuid4().hex}")

    def load(*systems):
        # The client keeps the heartbeat for the life of a process, and each run is a new one.
        mp_client.SummaryRester._get_heartbeat_info.cache_clear()
        return load_collection(config, systems, tmp_path)

    service.load = load
    return service


def test_pages_become_a_dated_collection(service):
    collection = service.load(LI_O)
    distances = {name: x.stored_e_above_hull for name, x in collection.listings.items()}
    beyond_numbers = MATERIALS[5]["material_id"]
    assert distances == {"mp-1": 0, "mp-2": 0, "mp-643": 0.02, beyond_numbers: None}
    assert collection.get("mp-643").to_structure() == Structure.from_dict(MATERIALS[3]["structure"])
    assert (collection.info.date, collection.info.whole_table) == ("2025-09-25", None)
    assert any("_skip" in query for _, query in service.queries)


def test_a_second_run_needs_no_network_and_no_key(service, monkeypatch, tmp_path):
    first = service.load(LI_O, ["Li", "V"])
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*.parquet"))
    monkeypatch.delenv("MP_API_KEY")
    service.queries.clear()
    assert service.load(["Li", "V"], LI_O).info == first.info
    assert list(service.load(["V"]).listings) == ["mp-3"]
    with pytest.raises(HimatgenError, match=r"MP_API_KEY is not set.*mp-download"):
        service.load(["O", "V"])
    assert service.queries == []


def test_only_new_subsystems_are_fetched_and_empty_ones_are_kept(service, monkeypatch):
    monkeypatch.setattr(mp_api, "SYSTEMS_PER_QUERY", 2)
    service.load(LI_O)
    service.queries.clear()
    collection = service.load(["Li", "O", "V"])
    asked = {query["chemsys"] for _, query in service.queries if query}
    assert asked == {"Li-O-V,Li-V", "O-V,V"}
    assert collection.within(["Li", "V"]) == ["mp-1", "mp-3"]
    assert coverage_problem(collection, ["Li", "V"]) is None
    assert "elemental phase of Yb" in coverage_problem(service.load(["Yb", "O"]), ["Yb", "O"])


def test_releases_are_never_mixed_and_an_old_result_stays(service):
    first = service.load(LI_O)
    service.version = "2026.04.01"
    service.queries.clear()
    assert service.load(["Li", "O", "V"]).info.date == "2026-04-01"
    assert "Li-O" in service.queries[-1][1]["chemsys"].split(",")
    assert service.load(LI_O).info == first.info


@pytest.mark.parametrize("key, cause", [("x" * 32, "refused.*401"), ("short\nkey", "32 char")])
def test_a_wrong_key_stops_and_is_not_shown(service, monkeypatch, key, cause):
    monkeypatch.setenv("MP_API_KEY", key)
    with pytest.raises(HimatgenError, match=cause) as stop:
        service.load(LI_O)
    assert key[:5] not in str(stop.value)


def test_a_rate_limit_is_waited_out(service):
    service.faults = [(429, {"message": "API rate limit exceeded"})] * 2
    assert service.load(LI_O).info.references == 4


@pytest.mark.parametrize(
    "fault, cause",
    [
        ({"faults": [(429, {"message": "API rate limit exceeded"})] * 9}, "429"),
        ({"faults": [(500, {"detail": f"failed for {KEY}"})]}, "failed for <key>"),
        ({"lost_from": 2}, "announced 4 structures and sent 2"),
        ({"version": ""}, "names no release"),
    ],
)
def test_a_failed_fetch_stops_and_stores_nothing(service, tmp_path, fault, cause):
    vars(service).update(fault)
    with pytest.raises(HimatgenError, match=cause):
        service.load(LI_O)
    assert not list(tmp_path.rglob("*.parquet"))


def test_a_system_of_many_elements_costs_only_itself(service):
    many = ["Li", "O", "V", "Al", "Na", "K", "Fe", "Co", "Ni", "Cu", "Zn"]
    collection = service.load(LI_O, many)
    assert coverage_problem(collection, LI_O) is None
    assert "up to 10 elements" in coverage_problem(collection, many)


def test_the_local_service_agrees_with_recorded_replies(service, shared_data):
    def sample(name):
        return json.loads((shared_data / "api_samples" / f"{name}.json").read_text())

    service.load(LI_O)
    documented = sample("mp_query_parameters_from_openapi")
    for route, query in service.queries[1:]:
        assert set(query) <= {parameter["name"] for parameter in documented[route]}
    for route, name, system, fields in [
        ("/materials/summary/", "mp_summary_ThO2", "Li-O", "material_id,deprecated"),
        ("/materials/thermo/", "mp_thermo_mp-643", "Li-O", "material_id,thermo_type"),
        ("/materials/thermo/", "mp_dielectric_empty", "Yb", "material_id"),
    ]:
        real, local = sample(name), service.page(route, {"chemsys": system, "_fields": fields})
        assert (set(local), set(local["meta"])) == (set(real), set(real["meta"]))
        assert bool(local["data"]) == bool(real["data"])
        assert not real["data"] or any(
            ours.items() <= theirs.items() for ours in local["data"] for theirs in real["data"]
        )
