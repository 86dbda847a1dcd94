"""Config files as editors save them. Snakemake itself reads only UTF-8."""

from pathlib import Path

import yaml
from yaml.reader import Reader, ReaderError

from himatgen.errors import HimatgenError
from himatgen.storage import digest, write_text


def as_utf8(path: str | Path) -> str:
    """The file itself, or a UTF-8 copy of it. A missing file is left for Snakemake to name."""
    if not Path(path).is_file():
        return str(path)
    data = Path(path).read_bytes()
    try:
        reader = Reader(data)
        yaml.compose(data)
    except ReaderError as error:
        line = data[: error.position].count(b"\n") + 1
        raise HimatgenError(
            f"{path} is not UTF-8 or UTF-16 text (line {line}). Save it as UTF-8."
        ) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise HimatgenError(
            f"{path} is not valid YAML (line {line}): {error.problem}. Indent with spaces, and "
            "put a space after each colon."
        ) from None
    if reader.encoding == "utf-8":
        return str(path)
    text = data.decode(str(reader.encoding))
    copy = Path(".snakemake", "configs", f"{digest(text)}.yaml").absolute()
    write_text(copy, text)
    return str(copy)
