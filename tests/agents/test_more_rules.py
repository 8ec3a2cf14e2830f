"""Adaptive MOSS, IMED, explore-then-commit, decaying ε and priors by arm."""

import math

import numpy as np
import pytest
from helpers import has_shares, near, taught
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr

from gym_bandits.agents import (
    EBTCI,
    IMED,
    T3C,
    AdaptiveMOSS,
    Agent,
    EpsilonGreedy,
    ExploreThenCommit,
    ThompsonBeta,
    ThompsonGaussian,
)
from gym_bandits.experiments import compare, tune

RATES = {"means": [0.9, 0.8, 0.7, 0.6, 0.5], "distribution": "bernoulli"}
NORMAL = {"means": [1, 0.8, 0.6, 0.4, 0.2], "sigma": 0.5}
KNOWN = {  # the regret of an independent simulation on both bandits, with its errors
    "adaptive-moss:sigma=1": ((41.8, 0.2), (32.9, 0.2)),
    "adaptive-moss:noise=equal": ((13.1, 0.5), (16.6, 0.8)),
    "imed": ((22.9, 0.2), (25.5, 0.2)),
    "explore-then-commit": ((70.3, 2.2), (84.8, 2.8)),
    "epsilon-greedy:decay=5": ((37.9, 0.8), (59.5, 0.8)),
}


@pytest.mark.parametrize("spec", KNOWN)
@pytest.mark.slow
def test_regret_against_an_independent_simulation(spec):
    for bandit, known in zip((RATES, NORMAL), KNOWN[spec], strict=True):
        assert near(
            compare("Bandit-K5-v0", spec, bandit, 2000, horizon=2000)[spec].estimate(), *known
        )


@pytest.mark.parametrize(
    ("sigma", "known"),
    [
        (0.01, [(0.34, 0.01), (1.76, 0.01), (4.26, 0.01), (24.5, 0.1)]),
        (0.1, [(0.64, 0.02), (2.46, 0.03), (5.65, 0.06), (30.3, 0.2)]),
        (1, [(14.4, 0.4), (40.6, 0.6), (68.8, 0.7), (171.6, 1.2)]),
    ],
)
def test_adaptive_moss_in_the_papers_settings(sigma, known):
    for n_arms, figure in zip((2, 5, 10, 50), known, strict=True):
        agents = {"equal": "adaptive-moss:noise=equal"}
        results = compare(f"Bandit-K{n_arms}-v0", agents, {"sigma": sigma}, 2000)
        assert near(results["equal"].estimate(), *figure)


@pytest.mark.parametrize("horizon", [1, 5, 40])
@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-9, 9)), min_size=2, max_size=30))
def test_the_index_of_adaptive_moss(horizon, history):
    planned = horizon * 2 ** max(math.ceil(math.log2(len(history) / horizon)), 0)
    arms, rewards = map(np.array, zip(*history, strict=True))
    groups = [rewards[arms == arm] for arm in range(3)]
    tried = [group for group in groups if len(group)]
    within = sum(len(group) * group.var() for group in tried)
    s = math.sqrt((within + rewards.var(ddof=1)) / (len(arms) - len(tried) + 1))
    expected = [
        g.mean() + 2 * s * math.sqrt(max(math.log(planned / 3 / len(g)), 0) / len(g))
        if len(g)
        else np.inf
        for g in groups
    ]
    equal = {"horizon": horizon, "noise": "equal"}
    together = AdaptiveMOSS(3, scale=2, **equal)
    deviations = [len(g) * g.var() if len(g) else 0 for g in groups]
    together.record_counts([len(g) for g in groups], [g.sum() for g in groups], deviations)
    one_by_one = taught(AdaptiveMOSS(3, scale=2, **equal), history)
    (assigned := taught(AdaptiveMOSS(3, **equal), history)).scale = 2
    for agent in (one_by_one, assigned, together):
        assert agent.indices() == pytest.approx(expected, abs=1e-6)


def test_each_run_of_adaptive_moss_doubles_its_own_horizon():
    block, alone = AdaptiveMOSS(2, horizon=8, n_runs=2), AdaptiveMOSS(2, horizon=8)
    block.record_counts([[1, 1], [3, 20]], [[0, 1], [1, 9]])
    alone.record_counts([3, 20], [1, 9])
    assert block.indices()[1] == pytest.approx(alone.indices())


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (37, -1e4), (1e9, 1e12)])
@pytest.mark.parametrize("delay", [0, 7])
def test_adaptive_moss_plays_the_same_on_shifted_and_rescaled_rewards(factor, shift, delay):
    moved = {"means": np.array(NORMAL["means"]) * factor + shift, "sigma": 0.5 * factor}
    first, second = (
        compare("Bandit-K5-v0", "adaptive-moss", bandit | {"delay": delay}, 100)["adaptive-moss"]
        for bandit in (NORMAL, moved)
    )
    assert np.array_equal(first.pulls_per_arm, second.pulls_per_arm)


def test_the_index_of_imed():
    n, q = np.array([10, 4, 5]), np.array([0.6, 0.25, 0])
    bernoulli, normal = IMED(4), IMED(4, sigma=2)
    for agent in (bernoulli, normal):
        agent.record_counts([*n, 0], [*n * q, 0])
    kl = rel_entr(q, 0.6) + rel_entr(1 - q, 0.4)
    assert bernoulli.indices() == pytest.approx([*-n * kl - np.log(n), np.inf])
    assert normal.indices() == pytest.approx([*-n * (q - 0.6) ** 2 / 8 - np.log(n), np.inf])
    with pytest.raises(ValueError, match=r"in \[0, 1\]"):
        bernoulli.record(0, 2.0)


def test_explore_then_commit_never_changes_its_mind():
    agent = taught(ExploreThenCommit(3, pulls=2), [(0, 1), (1, 2), (0, 1), (2, 0), (1, 2)])
    assert agent.probabilities().tolist() == [0, 0, 1]
    taught(agent, [(2, 0), *[(1, -5)] * 9])
    assert (agent.act(), agent.recommend(), agent.act(action_mask=[1, 0, 1])) == (1, 1, 0)


def test_explore_then_commit_breaks_a_tie_at_random():
    agent = ExploreThenCommit(3, pulls=1, n_runs=3000, seed=0)
    agent.record_counts(np.ones((3000, 3)), np.tile([1, 0, 1], (3000, 1)))
    assert has_shares(first := agent.act(), [0.5, 0, 0.5])
    assert np.array_equal(agent.act(), first)


def test_a_decaying_epsilon_follows_each_runs_own_outcomes(tmp_path):
    agent = EpsilonGreedy(2, decay=3, n_runs=2, window=1)
    agent.record_counts([[1, 2], [20, 39]], [[1, 0], [20, 0]])
    agent.save(tmp_path / "a")
    assert Agent.load(tmp_path / "a").probabilities()[:, 1] == pytest.approx([0.5, 0.05])
    with pytest.raises(ValueError, match="give only one"):
        EpsilonGreedy(2, 0.3, decay=1)


def test_priors_by_arm(tmp_path):
    agent = taught(ThompsonBeta(3, prior_alpha=[1, 2, 30], prior_beta=5), [(1, 1.0)])
    agent.prior_beta = (4, 5, 6)
    agent.save(tmp_path / "a")
    assert np.array_equal(Agent.load(tmp_path / "a").posterior(), [[1, 3, 30], [4, 5, 6]])
    normal = taught(ThompsonGaussian(2, 2, prior_mean=[0, 10], prior_sigma=[1, 2]), [(1, 0.0)])
    assert np.array(normal.posterior()) == pytest.approx(np.array([[0, 5], [1, math.sqrt(2)]]))
    for attempt in (lambda: ThompsonBeta(3, [1, 2]), lambda: setattr(agent, "prior_alpha", [1, 2])):
        with pytest.raises(ValueError, match=r"one per arm \(3\), got 2"):
            attempt()
    spec = "thompson:prior_alpha=[1,1000]"
    assert (
        compare("Bandit-Bernoulli-v0", spec, {"n_arms": 2}, 2, horizon=5)[spec].pulls_per_arm[0, 1]
        == 5
    )


@pytest.mark.parametrize("kind", [EBTCI, T3C])
def test_a_top_two_agent_first_pulls_the_arm_without_an_outcome(kind):
    agent = kind(3, n_runs=50, seed=0)
    agent.record_counts([[4, 0, 4]] * 50, [[3, 0, 1]] * 50)
    assert (agent.act() == 1).all()


def test_a_decaying_epsilon_is_not_given_an_epsilon_too():
    with pytest.raises(ValueError, match="only one"):
        EpsilonGreedy(3, epsilon=0.1, decay=0.99)
    specs = ["epsilon-greedy:decay=1", "epsilon-greedy"]
    tuned = tune("Bandit-K2-v0", specs, n_runs=4, horizon=20, measure="simple_regret")
    assert list(tuned.fresh) == specs


def test_a_refused_reward_names_the_remedy():
    with pytest.raises(ValueError, match="give sigma"):
        IMED(2).record(0, 3.0)
