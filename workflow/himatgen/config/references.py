"""The settings under `references`."""

from typing import Self

from pydantic import model_validator

from himatgen.config.fields import Paths, Text, Url
from himatgen.storage import Record


class ReferencesConfig(Record):
    source: Text = "bundled"  # a name in `references.sources.SOURCES`
    path: Text | None = None
    extra: Paths = ()
    url: Url | None = None

    @model_validator(mode="after")
    def _path_goes_with_file(self) -> Self:
        if self.source == "file" and self.path is None:
            raise ValueError("`source: file` needs `path`: a Parquet table or a folder")
        if self.source != "file" and self.path is not None:
            raise ValueError("`path` is only read with `source: file`; set that, or `path: null`")
        if self.url is not None and self.source in ("bundled", "file"):
            raise ValueError("`url` is only read with an online source, such as `mp-download`")
        return self
