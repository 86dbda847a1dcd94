"""A finished run of release 0.1.0, which that release wrote against the scripted server.

It holds an invalid report, a reply with no tool call, and a phase that reached its step limit.
"""

import shutil
from pathlib import Path

import pytest

from himatgen.agents.billing.account import spent_so_far
from himatgen.agents.briefing import Briefing
from himatgen.agents.journal import CONTENT, bought_under, unplaced_replies
from himatgen.agents.settings import check_agents, content_settings
from himatgen.config import load_config
from himatgen.errors import HimatgenError
from himatgen.organisation.stage import read_messages
from himatgen.report.cost import of_trajectory
from himatgen.report.layout import Trajectory
from himatgen.runtime.plan import Plan
from himatgen.storage import read_json
from model_server import MODEL, ModelServer
from scripted_run import Run, agents_config, model

CALLS, TOKENS = 120, 718420  # as that server counted them

FIRST = Trajectory("Al-Li-V", "himatgen", 1)


def plan_of(folder, agents):
    settings = {"researchers": 10, "relaxation_budget": 30, "agents": agents.model_dump()}
    return Plan(load_config(settings | {"output": str(folder)}))


@pytest.fixture
def old(lab, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("run_of_0_1_0.tar.xz"), tmp_path, filter="data")
    run = Run(tmp_path, lab)
    run.settings = lambda config: plan_of(tmp_path, config).agent_settings(FIRST)
    return run


def test_it_has_the_same_params_and_needs_neither_cap_nor_key(old):
    plan, stored = plan_of(old.folder, agents_config(None, max_steps=5)), bought_under(old.journal)
    assert plan.agent_settings(FIRST) == {
        k: v for k, v in stored.items() if not k.startswith(CONTENT)
    }
    check_agents(plan.config.agents, [old.journal], plan.agent_settings(FIRST))
    content = content_settings(read_json(old.briefing, "briefing", Briefing))
    assert content.items() & stored.items()


def test_its_usage_is_read_and_counts_towards_a_cap(old):
    prices = {MODEL: {"input": 1, "output": 1}}
    plan = plan_of(old.folder, agents_config(None, prices=prices))
    row = of_trajectory(plan, plan.searches[0])
    assert (row["calls"], row["tokens"], row["cost"]) == (CALLS, TOKENS, TOKENS / 1e6)
    assert spent_so_far(old.folder).tokens == TOKENS


def test_its_journal_replays_whole(old):
    def said():
        messages = read_messages(sorted(old.trajectory.glob("*/messages.jsonl")))
        return [(m.message_id, m.recipient, m.report) for m in messages]

    config = agents_config(None, max_steps=5, replay=True)
    before = said(), list(old.go(config).submissions)
    assert (list(old.go(config, again=True).submissions), said()) == before[::-1]
    assert (len(old.journalled()), spent_so_far(old.folder).tokens) == (CALLS, TOKENS)


def test_a_half_done_stage_buys_only_what_it_lacks(old):
    for path in unplaced_replies(old.journal, "pod_round_1")[:4]:
        path.unlink()
    with ModelServer(model) as server:
        old.go(agents_config(server.url, max_steps=5), until="pod_round_1", again=True)
    assert len(server.requests) == 4


def test_a_reply_that_finds_no_place_is_not_bought_again_in_silence(old):
    path = unplaced_replies(old.journal, "ideation")[0]
    path.rename(path.with_stem("0" * 64))
    with ModelServer(model) as server, pytest.raises(HimatgenError, match="Nothing was bought"):
        old.go(agents_config(server.url, max_steps=5), again=True)
    assert not server.requests
