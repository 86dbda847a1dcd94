"""Choosing a potential, and every way in which that can go wrong."""

import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import pytest

from himatgen.config.potential import MaceCheckpoint
from himatgen.errors import HimatgenError
from himatgen.potentials.download import download_checkpoint, mace_mpa_0_path, recorded_hash
from himatgen.potentials.spec import resolve_potential
from himatgen.storage import file_digest


@pytest.fixture(scope="module")
def archive():
    content = BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr("model/data.pkl", bytes(range(256)) * 400)
    return content.getvalue()


@pytest.fixture(scope="module")
def server(archive):
    replies = {
        "/whole": (200, len(archive), archive),
        "/cut": (200, len(archive), archive[:5000]),
        "/cut-with-no-length": (200, None, archive[:5000]),
        "/login-page": (200, 6, b"<html>"),
        "/forbidden": (403, 0, b""),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, length, body = replies[self.path]
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as http, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_a_download_is_recorded_and_checked(server, archive, mace_interpreter, tmp_path):
    environments, target = {"mace": mace_interpreter}, mace_mpa_0_path(tmp_path)
    with pytest.raises(HimatgenError, match=r"missing.*internet access"):
        resolve_potential("mace-mpa-0", environments, tmp_path)

    sha256 = download_checkpoint(target, f"{server}/whole")
    assert target.read_bytes() == archive
    assert sha256 == file_digest(target) == recorded_hash(target)
    potential = resolve_potential("mace-mpa-0", environments, tmp_path)
    assert (potential.sha256, potential.corrections) == (sha256, "mp2020")

    target.write_bytes(archive[:-1])
    with pytest.raises(HimatgenError, match="not the file that was downloaded"):
        resolve_potential("mace-mpa-0", environments, tmp_path)


@pytest.mark.parametrize("path", ["/cut", "/cut-with-no-length", "/login-page", "/forbidden"])
def test_a_bad_download_leaves_nothing(server, tmp_path, path):
    with pytest.raises(HimatgenError, match="copy it to"):
        download_checkpoint(tmp_path / "mace.model", server + path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "family", "package", "corrections"),
    [("sevennet-l3i5", "sevennet", "sevenn", "mp2020"), ("chgnet", "chgnet", "chgnet", "included")],
)
def test_weights_in_a_wheel_are_hashed(tmp_path, name, family, package, corrections):
    potential = resolve_potential(name, {}, tmp_path)
    assert (potential.name, potential.family, potential.corrections) == (name, family, corrections)
    assert potential.sha256 == file_digest(potential.checkpoint)
    assert {package, "torch"} <= set(potential.versions)


def test_a_users_checkpoint_is_named_after_its_file(tiny_potential):
    assert (tiny_potential.name, tiny_potential.corrections) == ("mace:tiny.model", "none")
    assert tiny_potential.versions["e3nn"] == "0.4.4"  # the worker's, not this interpreter's


def test_what_is_missing_is_named(mace_interpreter, tmp_path):
    absent = MaceCheckpoint(path=str(tmp_path / "absent.model"), corrections="none")
    for choice, environments, words in [
        (absent, {"mace": mace_interpreter}, r"missing: .*absent\.model"),
        (absent, {}, r"lacks mace-torch.*environments\.mace"),
        ("sevennet-l3i5", {"sevennet": mace_interpreter}, "lacks sevenn"),
        ("chgnet", {"chgnet": str(tmp_path / "python")}, r"Cannot run .*environments\.chgnet"),
        ("chgnet", {"chgnet": "false"}, "not a working Python"),
    ]:
        with pytest.raises(HimatgenError, match=words):
            resolve_potential(choice, environments, tmp_path)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"head": "third"}, "no head 'third'.*first, second"),
        ({"head": None}, "several heads.*first, second"),
        ({"sha256": "0" * 64}, "has changed"),
        ({"checkpoint": __file__, "sha256": file_digest(__file__)}, "not a MACE model"),
    ],
)
def test_a_worker_refuses_the_wrong_weights(
    make_relaxer, tiny_potential, mace_interpreter, rattled, changes, words
):
    relaxer = make_relaxer(tiny_potential.model_copy(update=changes), python=mace_interpreter)
    with relaxer, pytest.raises(HimatgenError, match=words):
        relaxer.relax(rattled())


def test_cuda_with_no_gpu_fails_with_the_cause(make_relaxer, rattled, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    words = "sees no GPU|built without CUDA"
    with make_relaxer(device="cuda") as relaxer, pytest.raises(HimatgenError, match=words):
        relaxer.relax(rattled())


def test_only_mace_is_batched(make_relaxer):
    with pytest.raises(HimatgenError, match="needs a MACE potential, not sevennet-l3i5"):
        make_relaxer(batched=True)


def test_the_light_modules_stay_light():
    code = (
        "import sys, himatgen.potentials.download, himatgen.potentials.results, "
        "himatgen.potentials.spec; print({'pymatgen', 'requests', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
