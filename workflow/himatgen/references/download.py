"""Downloads a large file: resumed where it was cut, and checked."""

import hashlib
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from himatgen.errors import HimatgenError

ATTEMPTS = 5
TIMEOUT_S = 60


def download(url: str, path: Path, md5: str) -> None:
    """Make `path` the file with that checksum. What `path` holds already is taken as its start."""
    if path.exists() and _md5(path) == md5:
        return
    for attempts_left in reversed(range(ATTEMPTS)):
        try:
            _fetch_rest(url, path)
            break
        except requests.RequestException as error:
            # The adapter has retried what came before the body; only a cut body is tried again.
            cut = isinstance(error, requests.exceptions.ChunkedEncodingError)
            if not (cut and attempts_left):
                raise HimatgenError(
                    f"Cannot download {url}: {error}\nRun again to resume. With no network here, "
                    f"fetch the file elsewhere and copy it to {path}."
                ) from None
    if (found := _md5(path)) != md5:
        path.unlink()
        raise HimatgenError(
            f"The file from {url} has the MD5 checksum {found}, not {md5}, and was deleted. "
            "Run again; if that repeats, set `references.url` to a true copy."
        )


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _fetch_rest(url: str, path: Path) -> None:
    size = path.stat().st_size if path.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={size}-"} if size else {})
    retry = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 502, 503, 504))
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        response = session.get(url, headers=headers, stream=True, timeout=TIMEOUT_S)
        if size and response.status_code == 416:  # nothing is left, so the checksum decides
            return
        # Not raise_for_status: a 202 with a page for browsers must not replace the bytes so far.
        if response.status_code not in (200, 206):
            raise requests.HTTPError(f"The server answered {response.status_code}.")
        # A server that ignores Range sends the whole file again.
        with path.open("ab" if response.status_code == 206 else "wb") as file:
            file.writelines(response.iter_content(1 << 16))
