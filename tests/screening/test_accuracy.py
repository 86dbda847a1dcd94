from himatgen.potentials.spec import resolve_potential
from himatgen.screening.accuracy import error_lines, find_validation
from himatgen.storage import write_json
from synthetic_run import OLD_VALIDATION, VALIDATION
from toy import POTENTIAL


def store(cache, validation):
    write_json(cache / "validations" / "toy.json", "validation", validation)


def test_figures_are_quoted_only_for_what_was_measured(tmp_path):
    store(tmp_path, VALIDATION)
    assert find_validation(POTENTIAL, tmp_path) == VALIDATION
    assert find_validation(POTENTIAL.model_copy(update={"sha256": "1"}), tmp_path) is None
    assert error_lines(None, [0.1]) == ["not validated"]
    assert error_lines(VALIDATION, [0.125, 0.1])[-2:] == [
        "at 0.1 eV/atom: precision 0.80 (0.70 to 0.90), recall 0.80 (0.70 to 0.90)",
        "at 0.125 eV/atom: not validated",
    ]


def test_a_cached_validation_on_the_withdrawn_labels_is_passed_over(tmp_path):
    store(tmp_path, OLD_VALIDATION)
    assert find_validation(POTENTIAL, tmp_path) is None


def test_the_default_potential_has_its_own_figures_and_mace_only_published_ones(tmp_path):
    default = resolve_potential("sevennet-l3i5", {}, tmp_path)
    weights = {"sha256", "corrections"}
    store(tmp_path, OLD_VALIDATION.model_copy(update=default.model_dump(include=weights)))
    own = find_validation(default, tmp_path)
    assert own.labels.startswith("WBM")
    assert own.crystals >= 300
    assert "published" not in error_lines(own, [0.1])[0]
    theirs = find_validation(POTENTIAL.model_copy(update={"name": "mace-mpa-0"}), tmp_path)
    assert error_lines(theirs, [0.1])[0].startswith("from published predictions, not HiMatGen's")
    assert theirs.calibration is None
