"""One element for another: said in ideas and in tool calls alike."""

from himatgen.storage import Record


class Substitution(Record):
    old: str
    new: str
