"""`himatgen serve`, as the protocol's official client meets it."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import anyio
import pytest
import yaml
from mcp import Client, StdioServerParameters

from himatgen import load_run
from himatgen.crystals.io.write import cif_text
from himatgen.errors import HimatgenError
from himatgen.runtime.serving.folder import ServedFolder
from himatgen.runtime.serving.session import Session
from himatgen.tools.catalogue import CATALOGUE
from himatgen.tools.ledger import Ledger
from project import HIMATGEN
from toy import POTENTIAL, ToyRelaxer, cubic

HEUSLER = {"host": "Heusler", "substitute": "Cu:V Mn:Li"}
HALF_HEUSLER = {"host": "half-Heusler", "substitute": "Ti:Li Ni:V Sn:Al"}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """ASE's own EMT on Cu-Au stands in for a potential, so that the server starts at once."""
    folder = tmp_path_factory.mktemp("serve")
    (folder / "known").mkdir()
    known = {"Cu": cubic(3.6, ["Cu"] * 4), "Au": cubic(4.06, ["Au"] * 4)}
    known["Cu3Au"] = cubic(3.71, ["Au", "Cu", "Cu", "Cu"])
    for name, crystal in known.items():
        (folder / "known" / f"{name}.cif").write_text(cif_text(crystal, name))
    settings = {
        "potential": {"calculator": "ase.calculators.emt:EMT", "corrections": "none"},
        "compute": {"cache": str(folder / "cache")},
        "audit": {"budget": 0},
        "figures": False,
    }
    (folder / "emt.yaml").write_text(yaml.safe_dump(settings))
    options = ["Cu-Au", "--references", "known", "--config", "emt.yaml", "--budget", "2"]
    server = StdioServerParameters(
        command=str(HIMATGEN),
        args=["serve", *options, "--cores", "1"],
        cwd=folder,
        env=dict(os.environ),
    )

    async def work():
        async with Client(server) as client:
            said = {"tools": (await client.list_tools()).tools, "told": client.instructions}

            async def call(tool, **arguments):
                said[tool] = await client.call_tool(tool, arguments)
                return said[tool].structured_content.get("structure_id")

            host = await call("build_from_prototype", prototype="L10")
            await call("check_geometry", structure_id=host)
            await call("submit", structure_id=await call("relax", structure_id=host))
            await call("try_structures", trials=[{"host": "Cu3Au", "substitute": "Cu:Au Au:Cu"}])
            await call("evaluate", structure_id="s-1")
            return said

    # The browser tests keep an event loop running in the main thread.
    with ThreadPoolExecutor(1) as thread:
        return folder, thread.submit(anyio.run, work).result()


def test_the_official_client_builds_relaxes_and_submits(served):
    folder, said = served
    relaxed, submitted = (said[tool].structured_content for tool in ("relax", "submit"))
    assert (relaxed["formula"], relaxed["status"], relaxed["budget_left"]) == (
        "CuAu",
        "converged",
        1,
    )
    assert abs(relaxed["e_above_hull"]) < 0.02
    assert submitted["submitted_as"] == relaxed["structure_id"]
    [row] = said["try_structures"].structured_content["relaxed"]
    assert row["structure_id"] in json.loads(said["try_structures"].content[0].text)["relaxed"]
    ledger = Ledger.read(folder / "served" / "ledger.json")
    files = sorted(path.stem for path in (folder / "served" / "submitted").iterdir())
    assert (ledger.spent, files) == (2, [relaxed["structure_id"], row["structure_id"]])


def test_it_is_told_the_task_the_tools_that_work_and_its_mistakes(served):
    _, said = served
    unusable = {"ask_domain", "answer_question", "search_literature", "search_synthesis"}
    assert {tool.name for tool in said["tools"]} == CATALOGUE.keys() - unusable
    assert "Allowed elements: Au Cu." in said["told"]
    assert [name for name in CATALOGUE if name in said and said[name].is_error] == ["evaluate"]
    shown = [
        name for name in CATALOGUE if name in said and "sites" in said[name].structured_content
    ]
    assert shown == ["check_geometry"]


@pytest.mark.long
def test_its_submissions_are_screened_and_reported(served):
    folder, said = served
    subprocess.run([HIMATGEN, "serve", "--report", "--cores", "1"], cwd=folder, check=True)
    table = load_run(folder / "served" / "results").candidates.set_index("formula")
    wanted = said["relax"].structured_content["e_above_hull"]
    assert table.e_above_hull["CuAu"] == pytest.approx(wanted, abs=1e-3)
    assert (len(table), (folder / "served" / "results" / "report.html").exists()) == (2, True)


class Toy(ToyRelaxer):
    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Each call stops the last server and starts another, on the toy potential."""
    monkeypatch.setattr("himatgen.potentials.workers.Workers.relaxer", lambda *_: Toy())
    monkeypatch.setattr("himatgen.runtime.serving.session.resolve_potential", lambda *_: POTENTIAL)
    monkeypatch.setattr("himatgen.runtime.serving.session.is_outdated", lambda *_: False)
    with ExitStack() as held:

        def started(**options):
            held.close()
            session = Session(ServedFolder(tmp_path, **options), 1, held)
            return lambda tool, **arguments: session.call(tool, json.dumps(arguments))

        yield started


def test_with_no_options_it_has_the_defaults(tmp_path):
    config = ServedFolder(tmp_path).config
    assert (config.tasks, config.references.source) == (("Al-Li-V",), "bundled")
    assert (config.potential, config.relaxation_budget) == ("sevennet-l3i5", 150)


def test_the_ledger_and_the_budget_survive_a_restart(start, tmp_path):
    [first] = start(budget=1)("try_structures", trials=[HEUSLER])["relaxed"]
    call = start()
    assert "budget is spent" in call("try_structures", trials=[HALF_HEUSLER])["error"]
    assert call("show_joint_hull")["structures"][0]["structure_id"] == first["structure_id"]
    result = start(budget=3)("try_structures", trials=[HEUSLER, HALF_HEUSLER])
    assert f"already tried, as {first['structure_id']}" in result["relaxed"][0]["note"]
    assert (result["budget_left"], start(budget=1)("show_joint_hull")["budget_left"]) == (1, 0)
    names = [entry.structure_id for entry in ServedFolder(tmp_path).ledger().entries]
    assert len(names) == len(set(names)) == 8
    (tmp_path / "ledger.json").unlink()  # New ids would then be those of the old submissions.
    with pytest.raises(HimatgenError, match=r"ledger\.json is missing"):
        start()


def test_a_call_that_the_machine_fails_costs_nothing(start, monkeypatch):
    call = start(budget=2)
    call("show_joint_hull")
    with monkeypatch.context() as broken:
        broken.setattr(Toy, "relax", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            call("try_structures", trials=[HEUSLER])
    assert call("try_structures", trials=[HALF_HEUSLER])["budget_left"] == 1


def test_one_unit_never_submits_two_structures(start, tmp_path):
    cif = cif_text(cubic(4.1, ["Li", "Al", "Al", "V"]), "a")
    assert "2 structures" in start()("submit", cif=cif + cif.replace("data_a", "data_b"))["error"]
    with pytest.raises(HimatgenError, match="Nothing has been submitted"):
        ServedFolder(tmp_path).screening_settings()


def test_what_would_spoil_a_ledger_or_other_files_is_refused(start, tmp_path):
    with pytest.raises(HimatgenError, match="cover only Al-Li-V"):
        start(task="Na-Cl")
    start()("show_joint_hull")
    with pytest.raises(HimatgenError, match="Another server"), ExitStack() as held:
        Session(ServedFolder(tmp_path), 1, held)
    for name, value in {"task": "Al-Li", "potential": "chgnet", "references": "demo"}.items():
        with pytest.raises(HimatgenError, match=f"another setting of: {name}\\."):
            start(**{name: value})
    with pytest.raises(HimatgenError, match="holds other files"):
        ServedFolder(tmp_path / "references")
