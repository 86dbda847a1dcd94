"""Fetch published weights, and hold them against their makers' hash."""

from pathlib import Path

from himatgen.errors import HimatgenError
from himatgen.potentials.families import NAMED


def download_paths(cache: Path) -> dict[str, Path]:
    """By name, where each potential that needs a download is kept."""
    return {
        name: Path(cache) / "checkpoints" / family.pretrained[name].file
        for name, family in NAMED.items()
        if family.pretrained[name].url
    }


def download_checkpoint(target: Path) -> str:
    """Fetch one of `download_paths`, which appears whole or not at all. Returns its SHA-256."""
    # Here, since the Snakefile imports this module on every start.
    import pooch  # type: ignore[import-untyped,unused-ignore]

    (name,) = (name for name, path in download_paths(Path()).items() if path.name == target.name)
    weights = NAMED[name].pretrained[name]
    assert weights.url and weights.sha256
    remedy = f"Try again, or download it on another machine and copy it to {target}."
    try:
        pooch.retrieve(weights.url, weights.sha256, fname=target.name, path=target.parent)
    except OSError as error:
        raise HimatgenError(f"Could not download {weights.url}: {error}. {remedy}") from None
    except ValueError:
        raise HimatgenError(
            f"{weights.url} did not send the published file, whose SHA-256 is {weights.sha256}. "
            f"{remedy}"
        ) from None
    return weights.sha256
