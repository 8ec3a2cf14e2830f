"""Each rule against values worked out by hand, or by a plain version of the rule."""

import math

import numpy as np
import pytest
from helpers import has_shares, taught
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from gym_bandits.agents import (
    UCB1,
    EpsilonGreedy,
    IndexAgent,
    Pursuit,
    ReinforcementComparison,
    Softmax,
    ThompsonGaussian,
    UCB1Tuned,
)

HISTORIES = st.lists(st.tuples(st.integers(0, 2), st.floats(-50, 50)), max_size=25)


def arrivals(counts, sums, deviations=None):
    return {"counts": counts, "sums": sums, "squared_deviations": deviations or [0] * len(counts)}


def test_ucb1_index_is_never_stale():
    outcomes = [(0, 1), (0, 0)] + [(1, 0)] * 98
    assert taught(UCB1(2), outcomes).indices()[0] == pytest.approx(2.645966, abs=1e-6)
    halved = taught(UCB1(2, scale=0.5), outcomes).indices()[0]
    assert halved == pytest.approx(0.5 + 2.145966 / 2, abs=1e-6)


def test_ucb1_index_beyond_its_table_of_roots():
    agent = taught(UCB1(2), [(0, 0.0)] * 4095 + [(1, 0.0)] * 4096)
    assert agent.indices() == pytest.approx(np.sqrt(2 * math.log(8191) / np.array([4095, 4096])))


@pytest.mark.parametrize("cls", [UCB1, UCB1Tuned])
def test_ucb_pulls_each_arm_once_first(cls):
    agent = cls(6, seed=0)
    for _ in range(6):
        agent.record(agent.act(None), 100.0)
    assert agent.counts.tolist() == [1] * 6


def test_ucb1_tuned_index():
    steady, wild = [0.4, 0.6] * 1000, [0.0, 1.0] * 5
    agent = taught(UCB1Tuned(2), [(0, r) for r in steady] + [(1, r) for r in wild])
    ratio = math.log(2010) / np.array([2000, 10])
    variance = [0.01 + math.sqrt(2 * ratio[0]), 0.25]
    assert agent.indices() == pytest.approx(0.5 + np.sqrt(ratio * variance))


def test_the_variance_survives_a_huge_mean():
    rewards = 1e9 + np.random.default_rng(0).normal(size=2000)
    agent = taught(UCB1Tuned(2), [(0, r) for r in rewards])
    assert agent.variances[0] == pytest.approx(rewards.var(), rel=1e-5)


def test_variances_merge_across_groups():
    agent = taught(UCB1Tuned(2), [(0, 1.0), (0, 2.0)])
    agent.update(0, 0.0, arrivals([3, 0], [15, 0], [2, 0]))
    assert agent.variances[0] == pytest.approx(np.var([1, 2, 4, 5, 6]))


def test_softmax_probability():
    agent = taught(Softmax(2, temperature=0.1), [(0, 0.1), (1, 0.2)])
    assert agent.probabilities()[1] == pytest.approx(0.731059, abs=1e-6)


@pytest.mark.parametrize("temperature", [1e-6, 0])
@pytest.mark.parametrize("means", [(1000, 1001), (-1001, -1000)])
def test_softmax_does_not_overflow(means, temperature):
    agent = taught(Softmax(2, temperature=temperature), enumerate(means))
    assert agent.probabilities().tolist() == [0, 1]
    assert agent.act(None) == 1


@given(HISTORIES, st.sampled_from([1e-3, 0.1, 10]))
def test_softmax_keeps_its_weights_right(history, temperature):
    agent = taught(Softmax(3, temperature=temperature), history)
    assert agent.probabilities() == pytest.approx(softmax(agent.means / temperature), abs=1e-9)


@given(HISTORIES)
def test_softmax_at_zero_is_greedy(history):
    greedy = taught(EpsilonGreedy(3, epsilon=0), history).probabilities()
    assert np.array_equal(taught(Softmax(3, temperature=0), history).probabilities(), greedy)


def test_epsilon_greedy_explores_every_arm():
    agent = taught(EpsilonGreedy(2, epsilon=0.1, seed=0), [(0, 1), (1, 0)])
    assert agent.probabilities() == pytest.approx([0.95, 0.05])
    assert has_shares([agent.act(None) for _ in range(10_000)], [0.95, 0.05])


def test_greedy_uses_means_not_sums():
    assert taught(EpsilonGreedy(2, epsilon=0), [(0, 0.2)] * 50 + [(1, 0.9)] * 2).act(None) == 1


def test_the_first_reward_replaces_the_initial_value():
    assert taught(EpsilonGreedy(2, initial_value=5), [(0, 0.1)]).means.tolist() == [0.1, 5]


@given(st.lists(st.sampled_from([0.0, 0.5, 1.0]), min_size=2, max_size=13))
def test_ties_are_shared_among_the_best_alone(means):
    agent = EpsilonGreedy(len(means), epsilon=0, n_runs=500, seed=0)
    for arm, mean in enumerate(means):
        agent.record(np.full(500, arm), np.full(500, mean))
    assert set(agent.act(None)) == {arm for arm, mean in enumerate(means) if mean == max(means)}


def test_pursuit_steps_once_an_outcome():
    agent = taught(Pursuit(2, beta=0.1), [(0, 0.2)])
    assert agent.probabilities() == pytest.approx([0.45, 0.55])
    agent.update(0, 0.0, arrivals([0, 0], [0, 0]))
    assert agent.probabilities() == pytest.approx([0.45, 0.55])
    agent.update(0, 0.0, arrivals([1, 2], [1, 0]))
    assert agent.probabilities()[1] == pytest.approx(0.55 * 0.9**3)


@given(HISTORIES)
def test_reinforcement_comparison(history):
    preferences, average = np.zeros(3), 1.0
    for arm, reward in history:
        preferences[arm] += 0.9 * (reward - average)
        average += 0.2 * (reward - average)
    agent = taught(ReinforcementComparison(3, alpha=0.2, beta=0.9), history)
    assert agent.probabilities() == pytest.approx(softmax(preferences), abs=1e-9)


@pytest.mark.parametrize(
    ("cls", "kwargs", "message"),
    [
        (EpsilonGreedy, {"epsilon": 1.5}, r"epsilon must be in \[0, 1\], got 1.5"),
        (Softmax, {"temperature": -1}, "temperature"),
        (Pursuit, {"beta": "fast"}, "beta .* got 'fast'"),
        (ReinforcementComparison, {"alpha": float("nan")}, "alpha"),
        (UCB1, {"seed": -1}, "seed"),
        (UCB1, {"n_runs": 3, "seed": [1, 2]}, r"one per run \(3\), got 2"),
        (UCB1, {"n_runs": 0}, "n_runs"),
    ],
)
def test_bad_parameters(cls, kwargs, message):
    with pytest.raises(ValueError, match=message):
        cls(2, **kwargs)


@pytest.mark.parametrize(
    "info",
    [
        arrivals([1, -1], [0, 0]),
        arrivals([0.5, 0], [0, 0]),
        arrivals([0, 1], [1, 0]),
        arrivals([1, 1], [0, np.nan]),
        arrivals([1, 1, 1], [0, 0, 0]),
    ],
)
def test_bad_arrivals(info):
    agent = UCB1(2)
    with pytest.raises(ValueError, match="must be"):
        agent.update(0, 0.0, info)
    assert not agent.counts.any()


@pytest.mark.parametrize("n_arms", [61, 125])
def test_ties_are_fair_across_groups_of_arms(n_arms):
    n, best = 20_000, [3, 59, n_arms - 1]
    agent = EpsilonGreedy(n_arms, epsilon=0, initial_value=0, n_runs=n, seed=0)
    for arm in best:
        agent.record(np.full(n, arm), np.ones(n))
    assert has_shares(agent.act(None), np.isin(range(n_arms), best) / 3)


def test_an_index_of_nan_is_an_error():
    class Broken(IndexAgent):
        @staticmethod
        def index(state, arm, run):
            return np.nan if arm == 1 else 0.0

    for call in (Broken(3).act, Broken(3).probabilities):
        with pytest.raises(ValueError, match="NaN"):
            call()


def test_parameters_can_be_annealed():
    softer, greedier = (taught(cls(2), [(0, 0.1), (1, 0.2)]) for cls in (Softmax, EpsilonGreedy))
    softer.temperature, greedier.epsilon = 0.05, 0.02
    assert softer.probabilities() == pytest.approx(softmax([2, 4]))
    assert greedier.probabilities() == pytest.approx([0.01, 0.99])


def test_annealing_to_a_bound_ends_at_the_bound():
    agent = taught(EpsilonGreedy(2, epsilon=1, seed=0), [(0, 0.1), (1, 0.2)])
    for _ in range(1000):
        agent.epsilon -= 0.001
    assert (agent.epsilon, agent.act(None), agent.probabilities().tolist()) == (0, 1, [0, 1])
    agent.floor = np.float32(0.5) + np.float32(3e-8)
    assert agent.floor == 0.5


@pytest.mark.parametrize(
    ("cls", "name", "value"),
    [
        (EpsilonGreedy, "epsilon", -0.001),
        (UCB1, "floor", 0.9),
        (ThompsonGaussian, "sigma", 0),
        (Softmax, "temperature", "hot"),
        (Pursuit, "beta", float("nan")),
    ],
)
def test_a_bad_assignment_is_refused_and_changes_nothing(cls, name, value):
    agent = cls(3)
    before = getattr(agent, name)
    with pytest.raises(ValueError, match=f"{name} must be in"):
        setattr(agent, name, value)
    assert getattr(agent, name) == before


@pytest.mark.parametrize("name", ["n_arms", "n_runs", "counts", "means"])
def test_sizes_and_state_cannot_be_assigned(name):
    with pytest.raises(AttributeError):
        setattr(UCB1(3), name, 4)
