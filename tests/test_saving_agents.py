"""Agents outside any env."""

import json

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, episode

from gym_bandits.agents import AGENTS, UCB1, Agent, ThompsonBeta, UCB1Tuned


@pytest.mark.parametrize("cls", AGENTS.values(), ids=AGENTS)
@pytest.mark.parametrize("n_runs", [None, 3])
def test_a_loaded_agent_goes_on_exactly_as_before(cls, n_runs, tmp_path):
    def play(agent, horizon):
        kwargs = {"n_arms": 6, "horizon": horizon}
        make = gym.make if n_runs is None else lambda i, **kw: gym.make_vec(i, n_runs, **kw)
        return episode(make("Bandit-Bernoulli-v0", **kwargs), agent)[0]

    agent = cls(6, floor=0.01, n_runs=n_runs)  # an unseeded agent too
    play(agent, 4)
    agent.save(tmp_path / "agent.json")
    loaded = Agent.load(tmp_path / "agent.json")
    assert type(loaded) is cls
    assert np.array_equal(loaded.probabilities(), agent.probabilities())
    assert np.array_equal(play(loaded, 100), play(agent, 100))


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("tests/stored/agents-1/*.json")), ids=lambda p: p.stem
)
def test_agents_of_format_1_open(path):
    agent = Agent.load(path)
    assert (agent.name, agent.counts.tolist(), agent.means[0]) == (path.stem, [4, 2, 0], 0.75)
    assert agent.probabilities().sum() == pytest.approx(1)


def test_counts_are_the_same_as_single_outcomes():
    singly, together = UCB1Tuned(2), UCB1Tuned(2)
    for arm, reward in [(0, 1), (0, 0), (0, 1), (1, 0)]:
        singly.record(arm, reward)
    together.record_counts([3, 1], [2, 0])
    assert together.variances == pytest.approx(singly.variances)
    assert together.indices() == pytest.approx(singly.indices())


@pytest.mark.parametrize(("counts", "sums"), [([3, 1], [4, 0]), ([-1, 1], [0, 0]), ([3], [1])])
def test_impossible_counts(counts, sums):
    with pytest.raises(ValueError, match="must be"):
        ThompsonBeta(2).record_counts(counts, sums)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2.*upgrade"),
        ({"format": "other"}, "not a saved"),
        ({"agent": "magic"}, "'magic'"),
        ({"state": {}}, "not a whole saved agent"),
        ({"n_arms": 3}, r"shape \(3, 1\)"),
        ({"state": {"counts": [[1], [0]], "sums": [[2], [0]], "means": [[2], [0]]}}, "impossible"),
    ],
)
def test_a_damaged_file(change, message, tmp_path):
    path = tmp_path / "agent.json"
    ThompsonBeta(2).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        Agent.load(path)


def test_loading_as_another_class_is_refused(tmp_path):
    ThompsonBeta(2).save(tmp_path / "agent.json")
    with pytest.raises(ValueError, match="holds thompson, not ucb1"):
        UCB1.load(tmp_path / "agent.json")
