"""What a tool is: its fields are the arguments, and its docstring is what an agent is told."""

from abc import abstractmethod
from typing import Annotated, ClassVar

from pydantic import Field

from himatgen.storage import Record
from himatgen.tools.workbench import Result, Workbench

Name = Annotated[str, Field(max_length=100)]
Prose = Annotated[str, Field(max_length=4000)]
CifText = Annotated[str, Field(max_length=100_000)]
Triple = Annotated[list[float], Field(min_length=3, max_length=3)]
Cause = Annotated[
    str, Field(max_length=100, description="The message_id or result_id that prompted this.")
]


class Tool(Record):
    name: ClassVar[str]

    @abstractmethod
    def run(self, bench: Workbench) -> Result: ...
