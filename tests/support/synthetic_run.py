"""The results folder of an invented run, for tests of the figures and the page."""

import numpy as np
import pandas as pd

from himatgen.config import RelaxationConfig
from himatgen.config.quantities import BUILT_IN
from himatgen.config.tasks import load_task
from himatgen.crystals.build.prototypes import prototype
from himatgen.crystals.io.write import cif_text
from himatgen.references.collection import CollectionInfo
from himatgen.report import candidates, counts, summary
from himatgen.report.lineage import Lineage, Remark, Revision, Submitted
from himatgen.report.provenance import Basis, Provenance
from himatgen.report.results import KEY, Results
from himatgen.screening import predict
from himatgen.screening.accuracy import Validation, error_lines
from himatgen.screening.priority import category
from himatgen.storage import write_csv, write_json, write_jsonl, write_table
from toy import POTENTIAL

GRADES = ["known", "distortion", "ordering", "substitution", "substitution", "new_framework"]
_SHARE = {"value": 0.8, "low": 0.7, "high": 0.9}
_NO_EFFECT = {"shift_ev_per_atom": 0, "log_width": 0}
VALIDATION = Validation(
    potential=POTENTIAL.name,
    sha256=POTENTIAL.sha256,
    head=None,
    corrections=POTENTIAL.corrections,
    labels="invented",
    crystals=40,
    mae_ev_per_atom={"value": 0.05, "low": 0.04, "high": 0.06},
    bias_ev_per_atom={"value": -0.02, "low": -0.03, "high": -0.01},
    spearman=_SHARE,
    thresholds=[{"threshold": 0.1, "precision": _SHARE, "recall": _SHARE}],
    calibration={
        "basis": "40 invented crystals",
        "second_potential": "sevennet-0",
        "second_sha256": "0",
        "degrees_of_freedom": 3,
        "common": {"shift_ev_per_atom": 0, "log_width": -3},
        "disagreement": _NO_EFFECT,
        "elements": {"Li": _NO_EFFECT},
    },
)
# As release 0.3.0 stored it.
OLD_VALIDATION = Validation(
    **VALIDATION.model_dump(exclude={"labels", "calibration"}),
    labels="Szymanski and Bartel, arXiv:2501.02144",
)


def candidate(name, task="Li-Ti-O", method="himatgen", replicate=1, **fields):
    return {
        "candidate_id": f"{task}_{method}_{replicate}_{name}",
        "structure_id": name,
        "task": task,
        "method": method,
        "replicate": replicate,
        "source": "data.representative",
        "formula": "LiTiO3",
        "status": "ok",
        "e_above_hull": 0.05,
        "novelty": "substitution",
        "nearest_known": "mp-1",
        "nearest_distance": 0.01,
        "space_group": "Pm-3m",
        "sites": 5,
        "decomposition": "0.750 Li2TiO3 + 0.250 TiO2",
        "cif": "structures/one.cif",
    } | fields


def _placed(row):
    """Unless the row says otherwise, no find lowers the hull beside it."""
    if row["status"] != "ok":
        return row
    joint = row.get("e_above_joint_hull", max(0.0, row["e_above_hull"]))
    return {
        "e_above_joint_hull": joint,
        "e_above_own_hull": joint,
        "description": f"CaTiO3 type ({row['nearest_known']})",
        "category": category(
            row["novelty"], *map(row.get, ("charge_balanced", "e_above_known_form"))
        ),
    } | row


def invalid(name, reason="Two atoms overlap.", **fields):
    row = candidate(name, **fields)
    kept = ("candidate_id", "structure_id", *KEY, "source", *fields)
    return {key: row[key] for key in kept} | {"status": "invalid", "reason": reason}


def portfolio(task, method, replicate, size, skill=1.0):
    random = np.random.default_rng(list(f"{task}{method}{replicate}".encode()))
    conditions = load_task(task).conditions if task != "any" else ()
    rows = []
    for number in range(size):
        row = candidate(
            f"s{number}",
            task,
            method,
            replicate,
            formula="Li{}Ti{}O{}".format(*random.integers(2, 12, 3)),
            e_above_hull=random.gamma(2, 0.07 / skill) - 0.02,
            novelty=GRADES[random.integers(len(GRADES))],
        )
        if number % 7 == 6:  # A copy that lies a little above the one before it.
            row |= {key: rows[-1][key] for key in ("formula", "novelty")}
            row["e_above_hull"] = rows[-1]["e_above_hull"] + 0.01
            row["duplicate_of"] = rows[-1]["candidate_id"]
        for condition in conditions:
            column, value = condition.quantity.column, condition.min or condition.max
            value *= random.lognormal(0, 0.3)
            row |= {column: value, f"{column}_low": 0.9 * value, f"{column}_high": 1.1 * value}
            row["meets_conditions"] = row.get("meets_conditions", True) and condition.holds(value)
            row |= {"meets_across_intervals": False, "formula_in_training": False}
        rows.append(row)
    return rows


def _lineage(trajectory, own, text):
    def said(kind):
        return Remark(source_id="feedback_1/data.pod1.2", kind=kind, author="data", text=text)

    names = list(own.structure_id)
    revisions = {
        name: Revision(
            parent=names[index - 1] if index % 3 else None,
            origin="perovskite",
            agent="data.representative",
            formula="LiTiO3",
            e_above_hull=0.1,
            proposal=said("pod_report"),
            cause=said("feedback"),
            objections=(said("pod_report"),),
            objections_left_out=0,
            actions=(said("build_from_prototype"), said("order_sites")),
            results=(said("relax"),),
        )
        for index, name in enumerate(names)
    }
    # The last row was paid for first, so that no figure can lean on the table's order.
    spent = {name: Submitted(spent=len(names) - i, rationale=text) for i, name in enumerate(names)}
    return Lineage(**dict(zip(KEY, trajectory, strict=True)), submitted=spent, revisions=revisions)


def write_run(
    folder,
    rows,
    methods=None,
    imports=(),
    thresholds=(0.1, 0.2),
    whole=True,
    validation=VALIDATION,
    text="Try it.",
    troubled=None,
):
    """`methods` gives each method's columns in the summary; `text` is all that any agent says."""
    columns = candidates.COLUMNS | predict.CONDITION_COLUMNS | predict.columns(BUILT_IN)
    table = pd.DataFrame(map(_placed, rows), columns=list(columns)).astype(columns)
    write_table(folder / "candidates.parquet", "candidates", table)
    write_csv(folder / "candidates.csv", table)
    (folder / "structures").mkdir(exist_ok=True)
    (folder / "structures/one.cif").write_text(cif_text(prototype("perovskite").structure(), "one"))
    tasks = {name: load_task(name) for name in table.task.unique() if name != "any"}
    lines, lineages, scopes = [], [], []
    for trajectory, own in table.groupby(KEY, sort=False):
        task, method, _ = trajectory
        line = dict(zip(KEY, trajectory, strict=True)) | {"relaxations": len(own)}
        line |= {"collection": "invented", "potential": POTENTIAL.name}
        scopes.append(f"any_{method}" if task == "any" else task)
        if method not in imports:
            line |= {"backend": "rules", "design": method, "researchers": 100}
            line |= {"minutes": len(own) / 30, "pod_deliveries": 800, "deliveries": 1380}
            line |= (methods or {}).get(method, {})
            lineages.append(_lineage(trajectory, own, text))
        for threshold in thresholds:
            sun = counts.stable_unique_novel(own, threshold)
            found = {"threshold": threshold, "proposed": len(counts.proposed(own)), "sun": len(sun)}
            found["new_compounds"] = len(counts.new_compounds(own, threshold))
            found["su"] = len(counts.stable_unique(own, threshold))
            found["distinct_sun"] = len(counts.distinct(sun)) if whole else None
            if task in tasks and tasks[task].conditions:
                found["target_sun"] = len(counts.target(own, threshold))
            lines.append(line | found)
    kinds = summary.COLUMNS
    write_csv(folder / "summary.csv", pd.DataFrame(lines, columns=list(kinds)).astype(kinds))
    write_jsonl(folder / "lineage.jsonl", "lineage", lineages)
    basis = Basis(
        potential=POTENTIAL,
        relaxation=RelaxationConfig(),
        collection=CollectionInfo(
            name="invented", source="file", sha256="0", systems=(), references=9
        ),
        references_relaxed=9,
        troubled_references=troubled or {},
    )
    record = Provenance(
        written=pd.Timestamp.now().isoformat(),
        versions={"himatgen": "0"},
        settings={"run": "invented", "imports": [{"name": name} for name in imports]},
        agents={lineage.task: basis for lineage in lineages},
        screening=dict.fromkeys(scopes, basis),
        second_potential=None,
        potential_error=error_lines(validation, thresholds),
        validation=validation,
        tasks=tasks,
    )
    write_json(folder / "provenance.json", "provenance", record)
    return Results.read(folder)
