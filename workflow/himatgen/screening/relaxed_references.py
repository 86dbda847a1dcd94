"""A reference collection on a potential's own energy scale."""

from himatgen.config import RelaxationConfig
from himatgen.crystals.cell import Cell
from himatgen.potentials.results import Relaxation
from himatgen.potentials.spec import Potential
from himatgen.references.collection import Collection
from himatgen.storage import Record, StrPath, read_json, write_json
from himatgen.workers import Workers


class RelaxedReferences(Record):
    """Candidates are relaxed with the potential and settings stored here, and with no others."""

    collection: Collection
    potential: Potential
    settings: RelaxationConfig
    relaxations: dict[str, Relaxation]  # by reference id; disordered references have none

    @classmethod
    def read(cls, path: StrPath) -> "RelaxedReferences":
        return read_json(path, "relaxed_references", cls)

    @property
    def troubles(self) -> dict[str, str]:
        """The references that did not converge, with the reason and what became of them."""
        return {
            name: result.reason
            + ("; it has no energy" if result.cell is None else "; its lowest valid energy is kept")
            for name, result in self.relaxations.items()
            if result.status != "converged"
        }


def relax_references(
    collection_file: StrPath,
    potential_file: StrPath,
    settings: RelaxationConfig,
    workers: Workers,
    output: StrPath,
) -> None:
    collection = read_json(collection_file, "references", Collection)
    potential = read_json(potential_file, "potential", Potential)
    cells = {
        reference.reference_id: Cell.from_structure(reference.to_structure())
        for reference in collection.references
        if reference.ordered
    }
    with workers.relaxer(potential, settings) as relaxer:
        results = relaxer.relax_many(list(cells.values()), f"{collection.system} references")
    relaxed = RelaxedReferences(
        collection=collection,
        potential=potential,
        settings=settings,
        relaxations=dict(zip(cells, results, strict=True)),
    )
    write_json(output, "relaxed_references", relaxed)
