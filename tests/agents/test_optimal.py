"""Optimal play, against published and independently computed values."""

from contextlib import contextmanager

import gymnasium as gym
import numpy as np
import pytest
from helpers import episode, has_shares, near

from gym_bandits.agents import AGENTS, Agent, BayesOptimal, FiniteHorizon, Gittins
from gym_bandits.experiments import Estimate, compare, simulate_trial
from gym_bandits.stats import optimal

ID = "Bandit-Bernoulli-v0"


@pytest.mark.parametrize(
    ("gamma", "expected"),
    [
        (0.9, [0.702889, 0.800056, 0.500129, 0.634633, 0.600999, 0.869493]),
        (0.99, [0.869860, 0.910177, 0.700543, 0.784359, 0.730787, 0.918260]),
    ],
)
def test_gittins_indices(gamma, expected):
    agent = Gittins(6, gamma)
    agent.record_counts([0, 1, 1, 2, 4, 10], [0, 1, 0, 1, 2, 9])
    assert agent.indices() == pytest.approx(expected, abs=2e-5)


def test_a_gittins_index_past_the_table_is_close_to_that_in_a_longer_one():
    short, long = Gittins(2, 0.9, horizon=100), Gittins(2, 0.9, horizon=400)
    for agent in (short, long):
        agent.record_counts([400, 150], [120, 140])
    assert short.indices() == pytest.approx(long.indices(), abs=5e-4)


def test_finite_horizon_indices():
    indices = [FiniteHorizon(2, horizon).indices()[0] for horizon in (1, 2, 10, 100)]
    assert indices == pytest.approx([0.5, 5 / 9, 0.698074, 0.868457], abs=1e-5)


def test_the_two_arm_optimum():
    known = {2: 13 / 12, 3: 5 / 3, 4: 41 / 18, 60: 38.562343246635564, 200: 131.094081013116}
    assert [BayesOptimal(2, t).value for t in known] == pytest.approx([*known.values()], rel=1e-12)


def test_the_optimal_rule_splits_ties_evenly():
    assert has_shares(BayesOptimal(2, n_runs=10_000, seed=0).act(None), [0.5, 0.5])
    result = compare(ID, "bayes-optimal", {"means": [0.3, 0.5]}, 200_000, horizon=60)
    successes = Estimate.of(30 - result["bayes-optimal"].total_regret)
    assert near(successes, 27.667781619675)  # Jacko (2019)
    assert not near(successes, 27.6378)  # what always taking the first arm gives


def test_total_rewards_over_the_prior():
    known = {"finite-horizon": (78.65, 0.02), "gittins": (78.59, 0.01), "thompson": (75.04, 0.02)}
    for spec, result in compare(ID, list(known), {"n_arms": 5}, 40_000, horizon=100).items():
        assert near(100 * 5 / 6 - result.total_regret, *known[spec])


def test_the_optimum_plays_saves_and_goes_on_past_its_horizon(tmp_path):
    agent, env = BayesOptimal(2, 30, seed=0), gym.make(ID, means=[0, 1], horizon=20)
    episode(env, agent)
    agent.save(tmp_path / "agent.json")
    assert np.all(episode(env, Agent.load(tmp_path / "agent.json"))[0] == 1)


@pytest.mark.parametrize(
    ("spec", "n_arms", "limit"),
    [
        ("bayes-optimal", 2, "at most 500, got 1,000"),
        ("bayes-optimal", 3, "limited to 2 arms"),
        ("finite-horizon", 2, "at most 500"),
        ("gittins:gamma=0.99999", 2, "0.999"),
    ],
)
def test_a_table_that_would_be_too_large_is_refused(spec, n_arms, limit):
    with pytest.raises(ValueError, match=limit):
        compare(ID, spec, {"n_arms": n_arms})


def test_they_are_trial_designs():
    designs = ["gittins", "finite-horizon", "bayes-optimal:floor=0.1"]
    study = simulate_trial(
        None, [0.2, 0.7], designs, n_patients=60, delay_days=0, reruns=19, n_runs=40
    )
    assert all(study.gain(design).mean > 8 for design in designs)


def test_a_slow_table_shows_progress_and_can_be_interrupted(monkeypatch):
    @contextmanager
    def bar(title, total, show):
        def interrupt(amount):
            assert amount < total / 10
            raise KeyboardInterrupt

        yield interrupt

    monkeypatch.setattr(optimal, "progress_bar", bar)
    with pytest.raises(KeyboardInterrupt):
        AGENTS["gittins"](2, gamma=0.999, horizon=1000)
