import itertools
import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest
from pymatgen.core import Composition

from benches import BareBench
from himatgen.literature import catalogues, mp_recipes, service

KEY = "0123456789abcdefSECRET0123456789"
EMPTY = {
    "openalex": {"meta": {"count": 0}, "results": []},
    "crossref": {"status": "ok", "message": {"total-results": 0, "items": []}},
    "mp-api": {"data": [], "meta": {"total_doc": 0}},
}


@pytest.fixture
def serve(serve, monkeypatch):
    """Start a loopback server. `answer(request)` gives a body, or status, headers and body."""
    monkeypatch.setenv("MP_API_KEY", KEY)
    monkeypatch.setenv("OPENALEX_API_KEY", KEY)
    monkeypatch.setattr(service, "_QUEUES", {})
    monkeypatch.setattr(service, "REST_S", 0)
    monkeypatch.setattr(mp_recipes, "PAUSE_S", 0)
    monkeypatch.setattr(catalogues, "OPENALEX_PAUSE_S", 0)
    monkeypatch.setattr(catalogues, "CROSSREF_PAUSE_S", 0.03)

    def start(answer):
        seen = []

        def as_json(raw):
            address, at = urlsplit(raw.path), time.monotonic()
            query = dict(parse_qsl(address.query))
            request = SimpleNamespace(path=address.path, query=query, headers=raw.headers, at=at)
            seen.append(request)
            if (reply := answer(request)) is None:
                return None
            status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
            return status, headers, body if isinstance(body, bytes) else json.dumps(body).encode()

        return SimpleNamespace(url=serve(as_json), seen=seen)

    return start


def search(source, server, text=None):
    part = {"source": source, "url": server.url}
    if source == "mp-api":
        return BareBench(synthesis=part)("search_synthesis", formula=text or "HfZrO4")
    return BareBench(literature=part)("search_literature", query=text or "hafnia")


def materials_project(documents):
    """As the real route: a target is matched by its reduced formula, as text, ten to a page."""

    def answer(request):
        query = request.query
        if request.headers["x-api-key"] != KEY:
            return 401, {}, {"message": "Invalid authentication credentials"}
        if request.path != "/materials/synthesis/" or int(query["_limit"]) > 10:
            return 400, {}, {}
        if "keywords" in query:
            words = set(query["keywords"].split(","))
            found = [x for x in documents if words & set(x["paragraph_string"].split())]
        else:
            formula = Composition(query["target_formula"]).get_reduced_formula_and_factor()[0]
            found = [x for x in documents if formula in x["targets_formula_s"]]
        page = found[int(query["_skip"]) :][: int(query["_limit"])]
        return {"data": page, "meta": {"total_doc": len(found)}}

    return answer


def document(written, formula, doi, paragraph="", **target):
    conditions = {
        "heating_temperature": [{"values": [1473.15], "units": "K"}],
        "heating_time": [{"values": [], "min_value": 30, "max_value": 90, "units": "min"}],
    }
    return {
        "doi": f"10.5555/{doi}",
        "paragraph_string": paragraph,
        "target": {"material_string": written, "oxygen_deficiency": "None", **target},
        "targets_formula_s": [Composition(formula).reduced_formula],
        "precursors": [{"material_formula": "HfO2"}, {"material_formula": "ZrO2"}],
        "operations": [{"type": "HeatingOperation", "conditions": conditions}],
    }


def test_mp_finds_a_fractional_spelling_and_tells_doped_from_exact(serve):
    documents = [
        document("Hf0.5Zr0.5O2", "Hf0.5Zr0.5O2", "exact", "from HfO2"),
        document("HfZrO4", "HfZrO4", "doped", additives=["Eu"]),
        document("HfSiO4", "HfSiO4", "silicate", "from HfO2 and SiO2"),
    ]
    found = search("mp-api", serve(materials_project(documents)))
    (exact,) = found["retrieved"]["exact"]
    assert exact["doi"] == "10.5555/exact"
    assert (exact["temperatures_c"], exact["times_h"]) == ([1200], [0.5, 1.5])
    assert [x["doi"][8:] for x in found["retrieved"]["similar"]] == ["doped", "silicate"]


def test_mp_pages_and_says_what_it_left_unread(serve):
    server = serve(materials_project([document("HfZrO4", "HfZrO4", n) for n in range(34)]))
    found = search("mp-api", server)
    assert (found["exact_recipes"], found["recipes_not_read"]) == (30, 4)


@pytest.mark.parametrize("formula", ["O2", "He", "Ba0.123456Sr0.876544TiO3", "Li0.000001Al", "Og"])
def test_any_formula_can_be_asked_of_mp(serve, formula):
    assert search("mp-api", serve(materials_project([])), formula)["status"] == "nothing_found"


def test_mp_is_not_asked_without_a_key(serve, monkeypatch):
    server = serve(materials_project([]))
    monkeypatch.delenv("MP_API_KEY")
    found = search("mp-api", server)
    assert (found["status"], server.seen) == ("unavailable", [])
    assert "MP_API_KEY" in found["note"]


def test_recorded_mp_documents(serve, shared_data):
    def sample(name):
        return json.loads((shared_data / "api_samples" / f"mp_{name}.json").read_text())

    server = serve(materials_project(sample("synthesis_docs_only")))
    found = search("mp-api", server, "LiFePO4")
    # Of the five filed under LiFePO4, one is doped with vanadium and one is mixed with carbon.
    assert found["exact_recipes"] == 3
    assert "NH4VO3" in found["retrieved"]["similar"][0]["precursors"]
    assert all(x["doi"] and x["precursors"] for x in found["retrieved"]["exact"])
    known = {x["name"] for x in sample("query_parameters_from_openapi")["/materials/synthesis/"]}
    assert {name for request in server.seen for name in request.query} <= known


@pytest.mark.parametrize("source", ["openalex", "crossref"])
def test_recorded_papers(serve, shared_data, source):
    body = json.loads((shared_data / "api_samples" / f"{source}_works_search.json").read_text())
    server = serve(lambda _: body)
    (paper,) = search(source, server)["retrieved"]
    assert (paper["doi"], paper["year"]) == ("10.1063/1.4938384", 2015)
    assert paper["first_author"].endswith("Skarlinski")
    assert paper["abstract"].startswith("Metal-oxide layers are likely to be present")
    assert paper["abstract"].endswith("[cut]")
    work = (body.get("results") or body["message"]["items"])[0]
    assert set(server.seen[0].query["select"].split(",")) <= set(work)


def test_sparse_and_retracted_papers(serve):
    work = {"title": f"<i>A</i> {KEY}", "is_retracted": True, "doi": None}
    work["abstract_inverted_index"] = {"b": [1], "a": [0, 2]}
    found = search("openalex", serve(lambda _: {"meta": {"count": 1}, "results": [work]}))
    assert found["retrieved"] == [{"title": "A", "retracted": True, "abstract": "a b a"}]
    work = {"authorships": [{"author": None}]}
    found = search("openalex", serve(lambda _: {"meta": {"count": 1}, "results": [work]}))
    assert found["retrieved"] == [{}]
    item = {"DOI": "10.5555/x", "issued": {"date-parts": [[None]]}}
    found = search("crossref", serve(lambda _: {"message": {"total-results": 1, "items": [item]}}))
    assert found["retrieved"] == [{"doi": "10.5555/x"}]


@pytest.mark.parametrize(
    ("source", "field"), [("openalex", "search"), ("crossref", "query.bibliographic")]
)
def test_a_query_stays_text(serve, source, field):
    server = serve(lambda _: EMPTY[source])
    found = search(source, server, 'Hf0.5Zr0.5O2 NOT "high-k"* &filter=year:2020|x')
    assert found["status"] == "nothing_found"
    (request,) = server.seen
    assert request.query[field] == "hf0.5zr0.5o2 not high k filter year 2020 x"
    assert (request.path, len(request.query)) == ("/works", 3)
    assert request.headers["Authorization"] == (f"Bearer {KEY}" if source == "openalex" else None)
    assert request.headers["x-api-key"] is None


@pytest.mark.parametrize("source", EMPTY)
@pytest.mark.parametrize(
    "reply",
    [(401, {}, {"bad key": KEY}), (503, {}, b"down"), b"<html>", {"error": KEY}, [], None],
    ids=["key", "down", "html", "error", "list", "hangs up"],
)
def test_a_failure_is_never_taken_for_an_empty_result(serve, caplog, source, reply):
    caplog.set_level(logging.DEBUG)
    replies = [reply]
    server = serve(lambda _: replies[-1])
    found = search(source, server)
    assert found["status"] == "unavailable"
    assert "retrieved" not in found
    assert KEY not in json.dumps(found) + caplog.text
    replies.append(EMPTY[source])
    assert search(source, server)["status"] == "nothing_found"


@pytest.mark.parametrize("source", EMPTY)
def test_a_redirect_is_not_followed(serve, source):
    elsewhere = serve(lambda _: EMPTY[source])
    found = search(source, serve(lambda _: (302, {"Location": elsewhere.url}, b"")))
    assert (found["status"], elsewhere.seen) == ("unavailable", [])


def test_a_key_that_is_no_header_value_stays_out_of_the_result(serve, monkeypatch):
    monkeypatch.setenv("MP_API_KEY", f"{KEY}\nsecond line")
    found = search("mp-api", serve(materials_project([])))
    assert found["status"] == "unavailable"
    assert KEY not in json.dumps(found)


def test_a_stored_password_does_not_replace_the_key(serve, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server = serve(lambda _: EMPTY["openalex"])
    search("openalex", server)
    assert server.seen[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_silent_or_endless_service_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(service, "MAX_REPLY_BYTES", 1000)
    assert "larger than" in search("openalex", serve(lambda _: b" " * 2000))["note"]
    monkeypatch.setattr(service, "DEADLINE_S", 0.2)
    release = threading.Event()
    server = serve(lambda _: release.wait() and None)
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda word: search("openalex", server, word), "abc"))
    release.set()
    assert {x["status"] for x in found} == {"unavailable"}


def test_ten_threads_keep_to_the_pace_and_ask_nothing_twice(serve):
    server = serve(lambda _: EMPTY["crossref"])
    with ThreadPoolExecutor(10) as pool:
        found = list(pool.map(lambda word: search("crossref", server, word), "aabbcdefgh"))
    assert {x["status"] for x in found} == {"nothing_found"}
    assert len(server.seen) == 8
    assert min(b.at - a.at for a, b in itertools.pairwise(server.seen)) >= 0.03


def test_retry_after_is_honoured(serve):
    replies = iter([(429, {"Retry-After": 1}, b""), EMPTY["openalex"]])
    server = serve(lambda _: next(replies, (429, {"Retry-After": 3600}, b"")))
    assert search("openalex", server)["status"] == "nothing_found"
    assert server.seen[1].at - server.seen[0].at >= 1
    for word in ("one", "two"):
        assert "rate limit" in search("openalex", server, word)["note"]
    assert len(server.seen) == 3
