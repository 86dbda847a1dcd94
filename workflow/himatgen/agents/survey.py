"""Finds the known structures that come closest to an open task's conditions.

A whole collection is too large to predict for. So a sample is, and a rough model of its results,
by composition and density, chooses the next sample.
"""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ase.data import atomic_masses
from sklearn.ensemble import ExtraTreesRegressor

from himatgen.properties.conditions import shortfall, values_of
from himatgen.references.collection import Listing
from himatgen.storage import digest
from himatgen.tools.laboratory import Laboratory

ROUNDS = 3
SAMPLE = 1000
MAX_SURVEYED_SITES = 24
MAX_HOST_EV_PER_ATOM = 0.10
FORMS_PER_FORMULA = 3
# A host that clears a bound by this share of it leaves room for a substitution.
MARGIN = 0.1
SHORTFALL_EV_PER_ATOM = 0.3


def _hosts(lab: Laboratory) -> list[Listing]:
    hosts = [
        x
        for x in lab.collection.listings.values()
        if x.ordered
        and len(x.elements) > 1
        and x.sites <= MAX_SURVEYED_SITES
        and (x.stored_e_above_hull or 0.0) <= MAX_HOST_EV_PER_ATOM
        and lab.task.chemistry_problem(x.elements) is None
    ]
    return sorted(hosts, key=lambda x: digest(x.reference_id))


def _features(lab: Laboratory, hosts: list[Listing]) -> np.ndarray:
    """For each host, what can be read off its row: density, volume, and its elements' shares."""
    rows = lab.collection.rows.select(["reference_id", "species", "lattice"])
    wanted = pa.array([host.reference_id for host in hosts], pa.string())
    rows = rows.take(pc.index_in(wanted, rows["reference_id"]))
    cells = pc.list_flatten(rows["lattice"]).to_numpy().reshape(-1, 3, 3)
    owners = pc.list_parent_indices(rows["species"].combine_chunks()).to_numpy()
    counts = np.zeros((len(hosts), len(atomic_masses)), np.float32)
    np.add.at(counts, (owners, pc.list_flatten(rows["species"]).to_numpy()), 1)
    volumes, atoms = abs(np.linalg.det(cells)), counts.sum(axis=1)
    shares = counts[:, counts.any(axis=0)] / atoms[:, None]
    return np.column_stack([counts @ atomic_masses / volumes, volumes / atoms, shares])


def _shortfalls(lab: Laboratory, hosts: list[Listing]) -> dict[int, float]:
    task, found = lab.task, dict[int, float]()
    features = _features(lab, hosts)
    guesses = np.zeros(len(hosts))
    for _ in range(ROUNDS):
        chosen = [int(i) for i in np.argsort(guesses, kind="stable") if i not in found][:SAMPLE]
        structures = [lab.collection.get(hosts[i].reference_id).to_structure() for i in chosen]
        predictions = lab.predictors.predict_many(structures, task.columns)
        for index, predicted in zip(chosen, predictions, strict=True):
            found[index] = shortfall(task, values_of(predicted), MARGIN)
        if len(found) == len(hosts):
            break
        model = ExtraTreesRegressor(50, min_samples_leaf=2, random_state=0)
        guesses = model.fit(features[list(found)], list(found.values())).predict(features)
    return found


def best_hosts(lab: Laboratory, count: int) -> list[str]:
    hosts = _hosts(lab)
    misses = (
        _shortfalls(lab, hosts)
        if lab.task.conditions and hosts
        else dict.fromkeys(range(len(hosts)), 0)
    )

    def cost(index: int) -> float:
        stored = hosts[index].stored_e_above_hull
        height = MAX_HOST_EV_PER_ATOM if stored is None else stored
        return height + SHORTFALL_EV_PER_ATOM * misses[index]

    forms, chosen = Counter[str](), []
    for host in (hosts[index] for index in sorted(misses, key=cost)):
        forms[host.formula] += 1
        if forms[host.formula] <= FORMS_PER_FORMULA:
            chosen.append(host.reference_id)
    return chosen[:count]
