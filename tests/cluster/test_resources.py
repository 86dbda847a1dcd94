"""What jobs ask for, and where their workers go. test_slurm.py has a scheduler confirm it."""

import re
from types import SimpleNamespace

import pytest
import yaml

from himatgen.config import RelaxationConfig, load_config
from himatgen.config.locations import workflow_folder
from himatgen.errors import HimatgenError, LastingError, PassingError
from himatgen.potentials.spec import resolve_potential
from himatgen.potentials.workers import Workers
from himatgen.runtime.cluster.placement import placed
from himatgen.runtime.cluster.resources import Jobs
from himatgen.runtime.cluster.site import Site
from himatgen.runtime.failures import failure_path, read_failure, record_failure
from himatgen.runtime.plan import Plan
from one_node_slurm import MARK, someone_elses
from project import Project

SHIPPED = yaml.safe_load((workflow_folder() / "slurm/config.yaml").read_text())["default-resources"]
MODEL = {
    "backend": "openai",
    "model": "some-model",
    "base_url": "http://127.0.0.1:8000/v1",
    "paid": False,
}  # never called


class Wildcards(dict):
    __getattr__ = dict.__getitem__


class Files(SimpleNamespace):
    def __iter__(self):
        return iter(vars(self).values())


def jobs_for(site=SHIPPED, **settings):
    return Jobs(Plan(load_config(settings)), Site.of(site))


def evaluated(resources, attempt=1, task="Al-Li-V", **files):
    known = {"input": Files(**files), "attempt": attempt, "rulename": "rule"}

    def value(given):
        if not callable(given):
            return given
        names = given.__code__.co_varnames[1 : given.__code__.co_argcount]
        return given(Wildcards(task=task), **{name: known[name] for name in names})

    return {name: value(given) for name, given in resources.items()}


@pytest.mark.parametrize(
    ("site", "compute", "gpu", "device"),
    [
        (SHIPPED, {}, 1, "cuda"),
        (SHIPPED, {"device": "cpu"}, 0, "cpu"),
        (SHIPPED, {"device": "cpu", "reserve_gpu": True}, 1, "cpu"),
        (SHIPPED | {"potential_gpus": 0}, {}, 0, "cpu"),
        ({}, {}, 0, "cpu"),
        ({}, {"device": "cuda"}, 1, "cuda"),
        ({}, {"launcher": ["srun", "--gpus=1"]}, 0, "cuda"),
        ({}, {"launcher": ["srun", "--partition=nogpu"]}, 0, "cpu"),
    ],
)
def test_a_gpu_that_is_asked_for_is_used(site, compute, gpu, device):
    resources = evaluated(jobs_for(site, compute=compute).audit())
    assert resources["gpu"] == gpu
    assert placed(load_config({"compute": compute}).compute, resources).device == device


def test_an_audit_that_is_off_takes_no_gpu():
    assert evaluated(jobs_for(audit={"budget": 0}).audit())["gpu"] == 0


def test_a_model_s_phase_sends_its_workers_to_a_node():
    site = SHIPPED | {"gpu_partition": "fast", "gpu_type": "a100", "slurm_account": "'42'"}
    kinds = jobs_for(site, agents=MODEL)
    assert (kinds.talk_is_local, kinds.phase_is_local, kinds.phase_workers) == (True, True, 1)
    compute = placed(load_config({}).compute, evaluated(kinds.phase()) | {"slurm_account": 42})
    assert (compute.launcher[0], compute.device) == ("srun", "cuda")
    assert {"--gpus=a100:1", "--partition=fast", "--account=42"} < set(compute.launcher)


@pytest.mark.parametrize(
    "settings", [{"agents": MODEL}, {"knowledge": {"literature": {"source": "openalex"}}}]
)
def test_no_potential_runs_on_the_submitting_host_even_with_no_gpu(settings):
    kinds = jobs_for(SHIPPED | {"potential_gpus": 0}, **settings)
    compute = placed(load_config({}).compute, evaluated(kinds.phase()))
    assert (kinds.phase_is_local, compute.launcher[0], compute.device) == (True, "srun", "cpu")
    assert not jobs_for(SHIPPED | {"model_calls": "nodes"}, **settings).phase_is_local


def test_under_the_profile_a_launcher_serves_the_phases_only():
    settings = {"compute": {"launcher": ["srun", "-G1"]}}
    kinds, compute = jobs_for(**settings), load_config(settings).compute
    assert placed(compute, evaluated(kinds.phase())).launcher == ("srun", "-G1")
    assert placed(compute, evaluated(kinds.audit())).launcher == ()


@pytest.mark.parametrize(("option", "workers"), [("--gpus=1", 1), ("--mem=1G", 4)])
def test_a_job_holds_one_gpu_however_many_workers_it_may_have(option, workers, tmp_path):
    config = load_config({"compute": {"launcher": ["srun", option]}})
    potential = resolve_potential("sevennet-l3i5", {}, tmp_path)
    with Workers(config, 4).relaxer(potential, RelaxationConfig()) as relaxer:
        assert relaxer.pool._idle.qsize() == workers


def test_memory_and_time_follow_the_work_and_grow_on_a_retry(tmp_path):
    def asked(structures, attempt=1):
        (tmp_path / "shard").write_text("x" * 2000 + "\n" * (structures + 1))
        return evaluated(jobs_for().relax(), attempt, shard=tmp_path / "shard")

    assert asked(600)["runtime"] - asked(60)["runtime"] == 90
    assert asked(60, 2)["runtime"] == pytest.approx(2 * asked(60)["runtime"], abs=2)
    assert asked(60, 2)["mem_mb"] == pytest.approx(2 * asked(60)["mem_mb"], abs=100)
    assert asked(6000, 3)["runtime"] == SHIPPED["max_minutes"]
    phase = jobs_for(tasks=["Al-Li-V", "high-k"]).phase()
    system, wide = evaluated(phase), evaluated(phase, task="high-k")
    assert wide["runtime"] > system["runtime"] and wide["mem_mb"] > system["mem_mb"]


@pytest.mark.parametrize(
    ("error", "gpus"),
    [(LastingError(), [0, 0]), (HimatgenError(), [1, 0]), (PassingError(), [1, 1])],
)
def test_a_retry_that_cannot_pass_takes_no_gpu(error, gpus, tmp_path):
    audit = jobs_for(output=str(tmp_path)).audit()
    path, asked = failure_path(tmp_path, "rule", {"task": "Al-Li-V"}), []
    for attempt in (2, 3):
        record_failure(path, error, "message", "log", read_failure(path))
        asked.append(evaluated(audit, attempt)["gpu"])
    assert (evaluated(audit)["gpu"], asked) == (1, gpus)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"gpu_partion": "x"}, "gpu_partion: did you mean gpu_partition"),
        ({"potential_gpus": 4}, "potential_gpus: "),
        ({"model_calls": "login"}, "model_calls: "),
        ({"gpu_model": "a100"}, "gives every job a GPU"),
    ],
)
def test_a_fault_in_the_profile_is_named(change, words):
    with pytest.raises(HimatgenError, match=words):
        Site.of(SHIPPED | change)


def test_the_rules_take_these_resources_from_the_profile(tmp_path):
    done = Project(tmp_path / "project", agents=MODEL).run("--dry-run", "--profile", "slurm")
    rules = dict(
        re.findall(r"^(?:local)?rule (\w+):.*?resources: (.*?)$", done.stdout, re.M | re.S)
    )
    with_gpu = {name for name, resources in rules.items() if ", gpu=1" in resources}
    assert with_gpu == {
        "relax_references",
        "representative_phase",
        "relax_namesakes",
        "predict",
        "audit",
    }
    assert "workers_in=launcher" in rules["representative_phase"]


def test_the_test_cluster_leaves_someone_else_s_slurm_alone(tmp_path):
    config = tmp_path / "slurm.conf"
    config.write_text("ClusterName=theirs\n")
    assert str(config) in someone_elses(tmp_path, ())
    config.write_text(MARK + "ClusterName=left-by-a-killed-test\n")
    assert str(config) not in someone_elses(tmp_path, ())
