"""The entries under `predictors`: a user's own functions, which tasks can put conditions on."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field

from himatgen.config.fields import Text
from himatgen.config.quantities import Quantity
from himatgen.storage import Record


class PredictorConfig(Record):
    property: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    level: Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w+.@ -]{0,29}$")]
    unit: Annotated[str, Field(max_length=20)] = ""
    path: Text
    function: Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")] = "predict"

    def file(self) -> Path:
        return Path(self.path).expanduser()

    def quantity(self) -> Quantity:
        column = "_".join(re.findall(r"[a-z0-9]+", f"{self.property} {self.level}".lower()))
        return Quantity(property=self.property, level=self.level, unit=self.unit, column=column)
