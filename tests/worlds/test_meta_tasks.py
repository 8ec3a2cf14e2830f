"""Priors over means, and Wang's tasks. The figures are from an independent simulation, or exact."""

import runpy

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, has_shares, near

from gym_bandits.experiments import compare

DEPENDENT, INFORMATIVE, BERNOULLI = (
    f"Bandit-{name}-v0" for name in ("Dependent", "Informative", "Bernoulli")
)
RESTLESS = {"step_sigmas": (0.02, 0.15)}
TASKS = [  # the arguments, Thompson's regret and UCB1's with their errors, and the optimum
    ({}, (2.796, 0.016), (5.964, 0.015), 1.22136),
    ({"rates": (0.1, 0.9)}, (2.133, 0.007), (6.291, 0.008), 0.625),
    ({"rates": (0.25, 0.75)}, (2.990, 0.014), (7.032, 0.014), 1.0),
    ({"rates": (0.4, 0.6)}, (4.051, 0.024), (5.990, 0.013), 2.31208),
    (RESTLESS, (10.80, 0.06), (8.08, 0.02), None),
]


@pytest.fixture(scope="module")
def optimum():
    return runpy.run_path(ROOT / "examples" / "dependent_optimum.py")["DependentOptimum"]


@pytest.mark.parametrize(("kwargs", "thompson", "ucb1", "least"), TASKS)
def test_regret_on_dependent_arms(kwargs, thompson, ucb1, least, optimum):
    results = compare(DEPENDENT, ["thompson", "ucb1", optimum], kwargs, 20_000)
    assert near(results["thompson"].total_regret, *thompson)
    assert near(results["ucb1"].total_regret, *ucb1)
    assert least is None or near(results["DependentOptimum"].total_regret, least)


def test_regret_on_independent_arms():
    agents = {"thompson": (2.772, 0.016), "ucb1": (5.576, 0.017), "bayes-optimal": (1.74825, 0)}
    results = compare(BERNOULLI, list(agents), {"n_arms": 2, "horizon": 100}, 20_000)
    assert all(near(results[name].total_regret, *agents[name]) for name in agents)


def test_a_restless_rate_stays_uniform_and_has_one_step_size_per_episode():
    envs = gym.make_vec(DEPENDENT, 2000, step_sigmas=(0, 0.9))
    envs.reset(seed=0)
    first = envs.unwrapped.means
    for _ in range(30):
        envs.step(np.zeros(2000, dtype=int))
    last = envs.unwrapped.means
    assert np.allclose(last.sum(axis=1), 1)
    assert has_shares(np.isclose(first, last, atol=1e-12, rtol=0)[:, 0].astype(int), [0.5, 0.5])
    assert has_shares((last[:, 0] * 5).astype(int), [0.2] * 5)


class AsksOnce:
    def __init__(self, n_arms, seed):
        self.arm = 10

    def act(self, obs):
        return self.arm

    def update(self, arm, reward, info):
        self.arm = round(10 * reward) - 1 if arm == 10 else arm


class KnowsThePrior:
    """Thompson sampling, which tries the arms that could still be the best."""

    def __init__(self, n_arms, seed):
        self.left = np.random.default_rng(seed).permutation(10).tolist()

    def act(self, obs):
        return self.left[0]

    def update(self, arm, reward, info):
        self.left = self.left[reward < 5 :]


def test_regret_with_an_informative_arm():
    results = compare(INFORMATIVE, [AsksOnce, KnowsThePrior, "ucb1"], n_runs=3000)
    for label, exact in {"AsksOnce": 4.45, "KnowsThePrior": 14, "ucb1": 18.386}.items():
        assert near(results[label].total_regret, exact)
    assert np.all(results["AsksOnce"].optimal_share == 0.8)


@pytest.mark.parametrize("env_id", [DEPENDENT, INFORMATIVE])
@pytest.mark.parametrize(
    ("kwargs", "is_redrawn"), [({}, True), ({"instance": 3}, False), ({"redraw": False}, False)]
)
def test_each_episode_has_a_new_bandit_unless_one_is_picked(env_id, kwargs, is_redrawn):
    env, seen = gym.make(env_id, **kwargs), set()
    for seed in range(8):
        assert ("redrawn" in env.reset(seed=seed)[1]) == is_redrawn
        seen.add(env.unwrapped.means.tobytes())
    assert (len(seen) > 1) == is_redrawn


def beta(rng, n_arms):
    return rng.beta(2, 6, n_arms)


@pytest.mark.parametrize("env_id", [BERNOULLI, "Bandit-Switching-v0"])
def test_a_function_is_the_prior_of_each_episode(env_id):
    kwargs = {"mean_distribution": beta, "n_arms": 3, "redraw": True}
    envs, env = gym.make_vec(env_id, 500, **kwargs), gym.make(env_id, **kwargs)
    envs.reset(seed=0), env.reset(seed=7)
    first = envs.unwrapped.means
    envs.reset()
    assert near(first.ravel(), 0.25)
    assert np.array_equal(first[7], env.unwrapped.means)
    assert len(np.unique([first, envs.unwrapped.means])) == 3000


def test_a_study_draws_each_runs_bandit_from_the_prior_and_finds_its_scale(tmp_path):
    def study(shift):
        kwargs = {"mean_distribution": lambda rng, k: shift + 100 * rng.random(k), "sigma": 5}
        return compare("Bandit-K5-v0", "softmax", kwargs, 50, checkpoint=tmp_path, horizon=300)

    first, second = study(0), study(1000)
    assert np.allclose(second["softmax"].true_means - 1000, first["softmax"].true_means)
    assert len(np.unique(first["softmax"].true_means)) == 250
    assert second["softmax"].optimal_share.mean() > 0.6
    assert "0x" not in str(first.config.env_kwargs)


def test_the_command_takes_a_prior_by_its_name(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "priors.py").write_text("def equal(rng, n_arms):\n    return [0.5] * n_arms")
    options = ["--set", "mean_distribution=priors.equal", "--agent", "ucb1", "--runs", "2"]
    assert "regret of 0.0 " in command("compare", BERNOULLI, *options)


@pytest.mark.parametrize(
    ("env_id", "kwargs", "message"),
    [
        (BERNOULLI, {"mean_distribution": lambda rng, k: [0.5] * 2}, "n_arms=10 numbers"),
        (BERNOULLI, {"mean_distribution": lambda rng, k: rng.random(k) + 1}, r"in \[0, 1\]"),
        (BERNOULLI, {"mean_distribution": lambda _, k: np.random.default_rng().random(k)}, "rng"),
        (BERNOULLI, {"mean_distribution": beta, "means": [0, 1]}, "only one"),
        (BERNOULLI, {"mean_distribution": lambda k, rng: rng.random(k)}, r"f\(rng, n_arms\)"),
        (BERNOULLI, {"mean_distribution": "math.nothing"}, "names no function"),
        (DEPENDENT, {"rates": (0.5, 1.5)}, "rates must be"),
        (DEPENDENT, {"step_sigmas": ()}, "at least one"),
        (DEPENDENT, {"instance": 1, "redraw": True}, "only one"),
        ("Bandit-Switching-v0", {"redraw": True, "schedule": [[0, 1]]}, "only one"),
        ("Bandit-Switching-v0", {"mean_distribution": beta}, "needs redraw"),
        ("Bandit-Switching-v0", {"n_arms": 5}, "the schedule has 3"),
    ],
)
def test_bad_arguments(env_id, kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(env_id, **kwargs)
