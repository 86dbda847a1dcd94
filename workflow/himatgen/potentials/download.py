"""Fetch the mace-mpa-0 checkpoint, and keep a record of what was fetched."""

from pathlib import Path

from himatgen.errors import HimatgenError
from himatgen.storage import Record, file_digest, read_json, replacing, write_json

MACE_MPA_0_URL = (
    "https://github.com/ACEsuit/mace-mp/releases/download/mace_mpa_0/mace-mpa-0-medium.model"
)
TIMEOUT_S = 60


class Download(Record):
    url: str
    sha256: str
    size_bytes: int


def mace_mpa_0_path(cache: Path) -> Path:
    return Path(cache) / "checkpoints" / "mace-mpa-0-medium.model"


def record_path(checkpoint: Path) -> Path:
    return checkpoint.with_name(checkpoint.name + ".json")


def recorded_hash(checkpoint: Path) -> str | None:
    """None for a checkpoint that was put in place by hand."""
    record = record_path(checkpoint)
    return read_json(record, "download", Download).sha256 if record.exists() else None


def download_checkpoint(target: Path, url: str = MACE_MPA_0_URL) -> str:
    """Return the file's SHA-256. `target` appears whole or not at all."""
    # Here, since the Snakefile imports this module on every start.
    import zipfile

    import requests

    target = Path(target)
    remedy = f"Try again, or download it on another machine and copy it to {target}."
    with replacing(target) as scratch:
        try:
            with requests.get(url, stream=True, timeout=TIMEOUT_S) as reply:
                reply.raise_for_status()
                with scratch.open("wb") as file:
                    file.writelines(reply.iter_content(1 << 20))
        except requests.RequestException as error:
            raise HimatgenError(f"Could not download {url}: {error}. {remedy}") from None
        # A checkpoint is a zip archive, with its index at the end. So this refuses a proxy's
        # login page, and a cut reply that announced no length.
        if not zipfile.is_zipfile(scratch):
            raise HimatgenError(f"{url} did not send a whole checkpoint. {remedy}")
        record = Download(url=url, sha256=file_digest(scratch), size_bytes=scratch.stat().st_size)
        write_json(record_path(target), "download", record)
    return record.sha256
