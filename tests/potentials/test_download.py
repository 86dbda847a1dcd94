"""Fetching published weights, from a server of our own."""

import dataclasses
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from himatgen.errors import HimatgenError
from himatgen.potentials.download import download_checkpoint, download_paths
from himatgen.potentials.families import NAMED
from himatgen.potentials.spec import resolve_potential

WEIGHTS = bytes(range(256)) * 400
REPLIES = {
    "/whole": (200, len(WEIGHTS), WEIGHTS),
    "/altered": (200, len(WEIGHTS), WEIGHTS[::-1]),
    "/cut": (200, len(WEIGHTS), WEIGHTS[:5000]),
    "/cut-with-no-length": (200, None, WEIGHTS[:5000]),
    "/login-page": (200, 6, b"<html>"),
    "/forbidden": (403, 0, b""),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, length, body = REPLIES[self.path]
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def publish(monkeypatch, tmp_path):
    """Makes `WEIGHTS` the published mace-mpa-0, and one of `REPLIES` its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    pretrained = NAMED["mace-mpa-0"].pretrained

    def at(path):
        url = f"http://127.0.0.1:{http.server_port}{path}"
        changes = {"url": url, "sha256": hashlib.sha256(WEIGHTS).hexdigest()}
        weights = dataclasses.replace(pretrained["mace-mpa-0"], **changes)
        monkeypatch.setitem(pretrained, "mace-mpa-0", weights)
        return download_paths(tmp_path)["mace-mpa-0"]

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield at
        http.shutdown()


def test_only_the_published_file_is_used(publish, mace_interpreter, tmp_path):
    environments, target = {"mace": mace_interpreter}, publish("/whole")
    with pytest.raises(HimatgenError, match=r"missing.*internet access"):
        resolve_potential("mace-mpa-0", environments, tmp_path)

    sha256 = download_checkpoint(target)
    assert target.read_bytes() == WEIGHTS
    potential = resolve_potential("mace-mpa-0", environments, tmp_path)
    assert (potential.sha256, potential.corrections) == (sha256, "mp2020")

    target.write_bytes(WEIGHTS[:-1])
    with pytest.raises(HimatgenError, match="not the published mace-mpa-0"):
        resolve_potential("mace-mpa-0", environments, tmp_path)


@pytest.mark.parametrize("path", list(REPLIES)[1:])
def test_a_bad_download_leaves_nothing(publish, path):
    target = publish(path)
    with pytest.raises(HimatgenError, match="copy it to"):
        download_checkpoint(target)
    assert list(target.parent.iterdir()) == []


def test_every_address_has_a_hash(tmp_path):
    hashes = [NAMED[name].pretrained[name].sha256 for name in download_paths(tmp_path)]
    assert {len(sha256) for sha256 in hashes} == {64}
