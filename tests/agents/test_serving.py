"""Named arms, new arms, keys and late conversions."""

import json
from copy import deepcopy
from uuid import UUID

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import has_shares, taught
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.agents import (
    AGENTS,
    UCB1,
    Agent,
    EpsilonGreedy,
    Exp3,
    LinUCB,
    ThompsonBeta,
    UCB1Tuned,
)
from gym_bandits.agents.base.saving import to_json

NAMES = ["old", "blue", "green"]
HISTORY = [(0, 1), (0, 0), (1, 1), (1, 0), (2, 0), (2, 0)]  # the first two arms tie
MANY_ARMS = sorted(set(AGENTS) - {"bayes-optimal"})
FIXED_ARMS = {"successive-rejects", "sequential-halving", "explore-then-commit"}


def test_labelled_counts_are_matched_by_name():
    agent = ThompsonBeta(names=NAMES, prior_beta={"green": 3, "blue": 2, "old": 1})
    agent.record_counts(pd.Series({"blue": 20, "green": 30, "old": 10}), {"green": 3, "old": 1})
    agent.record("blue", 1)
    assert (agent.counts.tolist(), agent.sums.tolist()) == ([10, 21, 30], [1, 1, 3])
    assert agent.prior_beta == (1, 2, 3)
    agent.prior_alpha = pd.Series({"blue": 5, "green": 6, "old": 4})
    assert agent.prior_alpha == (4, 5, 6)


def test_labels_of_unnamed_arms_are_their_numbers():
    agent = UCB1(3, n_runs=2)
    agent.record_counts(pd.DataFrame({2: [5, 6], 0: [1, 2]}), np.zeros((2, 3)))
    assert agent.counts.tolist() == [[1, 0, 5], [2, 0, 6]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: UCB1(2).record_counts(pd.Series({"b": 1, "a": 1}), [0, 0]), "have no names"),
        (lambda: UCB1(names=NAMES).record_counts(pd.Series([1, 1, 1]), [0] * 3), "to_numpy"),
        (lambda: UCB1(names=NAMES).record_counts({"red": 1}, {}), "'red', but the arms are"),
        (lambda: UCB1(2).record_counts(pd.Series([1, 1], [0, 0]), [0, 0]), "twice"),
        (lambda: UCB1(names=NAMES).record("red", 1), "'red', but the arms are"),
        (lambda: UCB1(names=NAMES).act(None, {"old": False}), "lacks the arm 'blue'"),
        (lambda: UCB1(names=["1", "2"]).record(1, 1), "a name or a position"),
        (lambda: UCB1(2, names=NAMES), "3 names for 2 arms"),
        (lambda: UCB1(names=["a", "a"]), "given twice"),
        (lambda: UCB1(names=[1, 2]), "some text"),
        (lambda: UCB1(names=NAMES).add_arm(), "needs a name"),
        (lambda: UCB1(names=NAMES).add_arm("old"), "given twice"),
        (lambda: UCB1(2).add_arm("new"), "without names"),
        (lambda: UCB1(2, floor=0.5).add_arm(), "floor must be"),
        (lambda: ThompsonBeta(2, [1, 2]).add_arm(), "needs prior_alpha="),
        (lambda: UCB1(2).decide(key=1.5), "key must be"),
        (lambda: AGENTS["glr-kl-ucb"](2).decide(key=1), "cannot decide by a key"),
        (lambda: AGENTS["successive-rejects"](2).add_arm(), "cannot take a new arm"),
        (lambda: taught(Exp3(2), [(0, 0)]).record_conversion(0), "after its visitor"),
        (lambda: taught(UCB1(2), [(0, 1)]).record_conversion(0), "more conversions than visitors"),
    ],
)
def test_what_could_go_to_the_wrong_arm_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_an_envs_labelled_rates_are_matched_by_name():
    env = gym.make("ABTest-v0", means=pd.Series({"b": 0.2, "a": 0.1}), names=["a", "b"])
    assert env.unwrapped.means.tolist() == [0.1, 0.2]


@pytest.mark.parametrize(
    "mask", [["green", "old"], {"old", "green"}, {"green": 1, "blue": 0, "old": True}]
)
def test_a_mask_by_name_retires_an_arm(mask):
    assert UCB1(names=NAMES).probabilities(None, mask).tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize("name", MANY_ARMS)
@pytest.mark.parametrize("key", [None, "visitor 7"])
@pytest.mark.parametrize("mask", [None, [1, 1, 0]])
@pytest.mark.slow
def test_logged_probabilities_are_the_frequencies(name, key, mask):
    agent = AGENTS[name](3, floor=0.05, n_runs=300, seed=0)
    key = None if agent.unfit_for_keys else key
    taught(agent, [(np.full(300, arm), np.full(300, reward)) for arm, reward in HISTORY])
    arms, logged, *_ = agent.decide(None, mask, key)
    chances = agent.probabilities(None, mask)
    assert logged == pytest.approx(chances[np.arange(300), arms])
    assert has_shares(arms, chances.mean(axis=0))


@pytest.mark.parametrize("name", sorted(set(MANY_ARMS) - {"glr-kl-ucb"}))
def test_a_key_changes_nothing_and_keeps_its_arm(name, tmp_path):
    agent = taught(AGENTS[name](names=NAMES, floor=0.2, seed=0), HISTORY)
    agent.probabilities()  # kl-ucb keeps the bounds that this solves
    before, arms = to_json(agent), [agent.decide(key=key).arm for key in range(12)]
    assert to_json(agent) == before
    assert len(set(arms)) > 1
    agent.decide()
    agent.save(tmp_path / "a")
    assert [Agent.load(tmp_path / "a").decide(key=str(key)).arm for key in range(12)] == arms


def test_keys_are_drawn_with_their_probabilities_and_anew_under_another_seed():
    first, second = (taught(EpsilonGreedy(3, 0.6, seed=seed), HISTORY) for seed in (0, 1))
    arms, others = (np.array([a.decide(key=k).arm for k in range(1000)]) for a in (first, second))
    assert has_shares(arms, [0.4, 0.4, 0.2])
    assert has_shares(1 * (arms == others), [0.64, 0.36])


def test_a_service_that_loads_the_agent_for_each_request_varies_its_arms(tmp_path):
    UCB1(names=NAMES, seed=0).save(tmp_path / "a")
    # All 100 miss one arm with a chance under 1e-17.
    assert {Agent.load(tmp_path / "a").decide().arm for _ in range(100)} == set(NAMES)


@pytest.mark.parametrize("name", sorted(set(MANY_ARMS) - FIXED_ARMS))
def test_a_new_arm_is_tried_and_nothing_learnt_is_lost(name, tmp_path):
    agent = taught(AGENTS[name](names=NAMES, seed=0), HISTORY)
    decision = json.loads(json.dumps(agent.decide(None, ["old", "blue"])))
    assert agent.add_arm("new") == 3
    assert (agent.counts.tolist(), agent.sums.tolist()) == ([2, 2, 2, 0], [1, 1, 0, 0])
    assert agent.probabilities()[3] >= (0.01 if name.startswith("lin-") else 0.2)
    agent.save(tmp_path / "a")
    agent = Agent.load(tmp_path / "a")
    agent.record(decision, 1)
    agent.record("new", 1)
    assert agent.sums[[agent.names.index(decision[0]), 3]].tolist() == [2, 1]


@pytest.mark.parametrize("name", ["pursuit", "reinforcement-comparison", "gradient", "exp3"])
def test_a_new_arm_starts_at_an_even_share_where_shares_are_learnt(name):
    agent = taught(AGENTS[name](3), [(0, 1), (1, 0)] * 40)
    agent.add_arm()
    assert agent.probabilities()[3] == pytest.approx(1 / 4)


@pytest.mark.parametrize(
    "make",
    [
        lambda k: UCB1Tuned(k, window=4, seed=1),
        lambda k: ThompsonBeta(k, discount=0.9, seed=1),
        lambda k: LinUCB(k, seed=1),
    ],
)
def test_an_added_arm_is_like_one_that_was_never_pulled(make):
    grown, whole = taught(make(3), HISTORY), taught(make(4), HISTORY)
    grown.add_arm()
    for agent in (grown, whole):
        taught(agent, [(3, 1), (0, 1), (3, 0)])
    assert to_json(grown) == to_json(whole)


def test_a_new_arm_has_its_own_prior():
    agent = ThompsonBeta(2, prior_alpha=2)
    agent.add_arm(prior_alpha=7)
    assert agent.posterior()[0].tolist() == [2, 2, 7]


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans(), st.booleans()), max_size=12))
def test_a_late_conversion_counts_as_a_prompt_one(visitors):
    for kwargs in ({}, {"window": 12}):
        late, prompt = UCB1Tuned(3, **kwargs), UCB1Tuned(3, **kwargs)
        for arm, converts, is_late in visitors:
            late.record(arm, converts and not is_late)
            prompt.record(arm, converts)
        for arm, converts, is_late in visitors:
            if converts and is_late:
                late.record_conversion(arm)
        assert late.indices() == pytest.approx(prompt.indices())
        assert late.variances == pytest.approx(prompt.variances)
    taught(late, [(0, 0)] * 12)  # the window gives back all that it took
    assert (late.sums.tolist(), late.deviations.tolist()) == ([0] * 3, pytest.approx([0] * 3))


def test_a_days_conversions_may_belong_to_earlier_visitors():
    agent = ThompsonBeta(names=NAMES)
    agent.record_counts([10, 10, 10], [1, 2, 3])
    agent.record_counts({"old": 10, "blue": 1}, {"old": 1, "blue": 3, "green": 2})
    assert [each.tolist() for each in agent.posterior()] == [[3, 6, 6], [19, 7, 6]]
    before = to_json(deepcopy(agent))
    with pytest.raises(ValueError, match="'green' would have more conversions"):
        agent.record_counts({"old": 5}, {"green": 6})
    assert to_json(agent) == before


def test_a_conversion_whose_visitor_is_forgotten_is_forgotten_too():
    agent = taught(ThompsonBeta(2, window=2), [(0, 0), (1, 0), (1, 0)])
    agent.record_conversion(0)
    assert agent.sums.tolist() == [0, 0]


def test_a_late_conversion_goes_to_the_windows_latest_visitor():
    agent = taught(ThompsonBeta(2, window=3), [(0, 0), (1, 0), (0, 0)])
    agent.record_conversion(0)
    assert taught(agent, [(1, 0)] * 2).sums.tolist() == [1, 0]
    assert taught(agent, [(1, 0)]).sums.tolist() == [0, 0]


def test_a_discount_refuses_late_conversions():
    """They would count in full beside a faded visit, so that 10% would pass for 14.3%."""
    (agent := ThompsonBeta(2, discount=0.7)).record_counts([1000, 1000], [100, 0])
    before = to_json(agent)
    for call in (lambda: agent.record_counts([0, 0], [0, 100]), lambda: agent.record_conversion(1)):
        with pytest.raises(ValueError, match="after its visitor"):
            call()
    assert to_json(agent) == before


@pytest.mark.parametrize("forgetting", [{"window": 3}, {"discount": 0.7}])
def test_single_outcomes_do_not_age_whole_batches(forgetting, tmp_path):
    (agent := ThompsonBeta(2, **forgetting)).record_counts([1000, 1000], [40, 50])
    agent.save(tmp_path / "a")
    with pytest.raises(ValueError, match="cannot be mixed"):
        (agent := Agent.load(tmp_path / "a")).record(0, 1)
    assert agent.counts.tolist() == [1000, 1000]
    agent.reset()
    with pytest.raises(ValueError, match="cannot be mixed"):
        taught(agent, [(0, 1)]).record_counts([1000, 1000], [40, 50])


@pytest.mark.parametrize("outlier", [1e17, -1e17, 1e9])
def test_a_window_forgets_a_huge_reward(outlier):
    history = [(t % 2, 0.1 * (t % 7)) for t in range(45)]
    spoilt = taught(UCB1Tuned(2, window=20), [*history[:9], (0, outlier), *history])
    clean = taught(UCB1Tuned(2, window=20), history)
    assert spoilt.means == pytest.approx(clean.means, abs=1e-12)
    assert spoilt.variances == pytest.approx(clean.variances, abs=1e-12)


def test_a_set_names_the_arms_of_a_mask():
    assert UCB1(2).probabilities(None, {0, 1}).tolist() == [0.5, 0.5]
    assert UCB1(3).probabilities(None, {np.int64(2)}).tolist() == [0, 0, 1]
    for agent, mask in [(UCB1(2), {2}), (UCB1(2), {True}), (UCB1(names=NAMES), {0, 1})]:
        with pytest.raises(ValueError, match="a set must hold"):
            agent.act(None, mask)


def test_each_name_is_looked_up_once():
    class Name(str):
        n_compared = 0
        __hash__ = str.__hash__

        def __eq__(self, other):
            Name.n_compared += 1
            return str.__eq__(self, other)

    agent = UCB1(names=[f"arm {k}" for k in range(2000)])
    names = list(map(Name, agent.names))
    agent.record_counts(dict.fromkeys(names, 1), {})
    assert agent.decide(None, names[1000:]).action_mask == list(agent.names[1000:])
    assert Name.n_compared < 10 * len(names)


@pytest.mark.parametrize("name", MANY_ARMS)
def test_loaded_copies_choose_with_the_probabilities_that_they_log(name, tmp_path, monkeypatch):
    streams = iter(range(10**6))
    monkeypatch.setattr("secrets.randbits", lambda _: next(streams))
    AGENTS[name](3, seed=0).save(tmp_path / "a")
    loaded = Agent.load(tmp_path / "a")
    decisions = [deepcopy(loaded).decide() for _ in range(60)]
    assert has_shares([each.arm for each in decisions], chances := loaded.probabilities())
    assert [d.probability for d in decisions] == pytest.approx([chances[d.arm] for d in decisions])


def test_a_loaded_agent_keeps_its_order_of_forced_pulls(tmp_path):
    agent = AGENTS["glr-kl-ucb"](3, omega=0.5, seed=0)
    for _ in range(6):
        agent.update(agent.act(), 0.0, {})
    agent.save(tmp_path / "a")
    loaded = Agent.load(tmp_path / "a")
    assert [loaded.decide()[:2] for _ in range(3)] == [(agent.act(), 1) for _ in range(3)]


def test_a_new_arm_does_not_restart_the_stream():
    grown, whole = EpsilonGreedy(3, 1, seed=0), EpsilonGreedy(4, 1, seed=0)
    for agent in (grown, whole):
        for _ in range(20):
            agent.act()
    grown.add_arm()
    assert [grown.act() for _ in range(20)] == [whole.act() for _ in range(20)]


def test_agents_without_a_seed_split_visitors_apart_and_keep_their_own_split(tmp_path):
    first, second = ThompsonBeta(2), ThompsonBeta(2)
    first.save(tmp_path / "a")
    agents = first, Agent.load(tmp_path / "a"), second
    arms = [[agent.decide(key=key).arm for key in range(64)] for agent in agents]
    assert arms[0] == arms[1] != arms[2]


@pytest.mark.parametrize("key", ["a", 0, np.int64(7), 2**100, b"\xff", UUID(int=5), None])
def test_a_decision_holds_its_key_as_plain_data(key):
    agent = Exp3(names=NAMES, seed=0)
    decision = agent.decide(None, ["old", "green"], key)
    logged = json.loads(json.dumps(decision._asdict()))
    assert logged["key"] == {b"\xff": "ff", UUID(int=5): str(UUID(int=5))}.get(key, key)
    assert (logged["action_mask"], logged["period"]) == (["old", "green"], None)
    twin = deepcopy(agent)
    agent.record(logged, 1)
    twin.record([*decision[:3], [True, False, True]], 1)  # as version 0.3.0 wrote it
    assert to_json(agent) == to_json(twin)
