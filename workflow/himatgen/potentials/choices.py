"""What follows from the config's choice of potential, before any interpreter is asked."""

from pathlib import Path

from himatgen.config import Config
from himatgen.config.locations import workflow_folder
from himatgen.config.potential import PotentialConfig
from himatgen.errors import HimatgenError
from himatgen.potentials.families import FAMILIES, NAMED, OWN


def potential_names() -> list[str]:
    return list(NAMED)


def family_of(choice: PotentialConfig) -> str:
    if not isinstance(choice, str):
        return OWN.name
    if choice not in NAMED:
        raise HimatgenError(
            f"Unknown potential {choice!r}. Choose {', '.join(NAMED)}, or give a {OWN.title} "
            "checkpoint in a config file, as `potential: {path: ..., corrections: ...}`."
        )
    return NAMED[choice].name


def chosen_potentials(config: Config) -> list[PotentialConfig]:
    choices = (config.potential, config.screening.potential, config.audit.second_potential)
    return [choice for choice in choices if choice is not None]


def can_batch(family: str) -> bool:
    return FAMILIES[family].batch_kernel is not None


def cannot_batch(names: str) -> HimatgenError:
    able = " or ".join(family.title for family in FAMILIES.values() if family.batch_kernel)
    return HimatgenError(
        f"Batched relaxation needs a {able} potential, not {names}. "
        "Choose one, or set `compute.batched: false`."
    )


def conda_file(family: str) -> Path | None:
    """None for a family whose workers use the job's interpreter, or that of `environments`."""
    file = workflow_folder() / "envs" / f"{family}.yaml"
    return file if file.is_file() else None


def own_checkpoint(choice: PotentialConfig) -> Path | None:
    return None if isinstance(choice, str) else Path(choice.path).expanduser()


def check_family(path: Path) -> None:
    """Tells by the names inside the file, without loading it, whether it is of the right family."""
    content = path.read_bytes()
    found = [family for family in FAMILIES.values() if family.mark and family.mark in content]
    if OWN in found:
        return
    if found:
        raise HimatgenError(
            f"{path} is a {found[0].title} checkpoint, and a potential's `path` takes only a "
            f"{OWN.title} model. For {found[0].title}, choose {' or '.join(found[0].pretrained)}."
        )
    raise HimatgenError(
        f"{path} is not a {OWN.title} model. Give the .model file that its training writes."
    )


def check_potentials(config: Config) -> None:
    """Refuse the settings that only the registry of families can judge."""
    choices = chosen_potentials(config)
    families = [family_of(choice) for choice in choices]
    if unknown := sorted(set(config.environments) - set(FAMILIES)):
        raise HimatgenError(
            f"environments: {unknown[0]} is no family of potentials. Use {', '.join(FAMILIES)}."
        )
    if config.compute.batched and not any(map(can_batch, families)):
        raise cannot_batch(" or ".join(map(str, choices)))
    for path in filter(None, map(own_checkpoint, choices)):
        if not path.is_file():
            raise HimatgenError(f"There is no checkpoint {path}. Correct the potential's `path`.")
        check_family(path)
