"""Defaults and grids follow the scale of the rewards."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits import ENVS
from gym_bandits.agents import Gittins, LinUCB, ReinforcementComparison, Softmax, ThompsonGaussian
from gym_bandits.core.scale import Scale
from gym_bandits.experiments import Estimate, compare, tune
from gym_bandits.report import report_of
from gym_bandits.run.env_lookup import env_config

ID, LARGE = "Bandit-K5-v0", {"means": [20, 30, 50], "sigma": 5}


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-8, 0), (1, -1000)])
def test_every_default_agent_learns_at_any_scale(factor, shift):
    bandit = {"means": np.array([20, 30, 50]) * factor + shift, "sigma": 5 * factor}
    results = compare(ID, env_kwargs=bandit, n_runs=100)
    half = results["uniform"].estimate().mean / 2
    assert [k for k in results if results[k].estimate().mean >= half] == ["uniform"]
    assert "0.000000" not in report_of(results).answer[0]


def test_tuning_finds_a_good_agent_and_the_output_shows_the_values():
    study = tune(ID, ["softmax", "thompson-gaussian"], env_kwargs=LARGE, n_runs=100)
    assert max(result.estimate().mean for result in study.fresh.values()) < 300
    assert any("softmax has initial_value=" in str(item) for item in report_of(study).items())


def test_explicit_values_keep_their_units():
    scaled = compare(ID, ["softmax", "softmax:temperature=0.1"], LARGE, 2).config.scaled
    assert scaled["softmax"] == {"temperature": 5, "initial_value": 70}
    assert scaled["softmax:temperature=0.1"] == {"initial_value": 70}


@pytest.mark.parametrize(
    "env_id", sorted(ENVS.keys() - {"Bandit-Informative-v0", "Bandit-Wheel-v0"})
)
def test_the_built_in_ids_keep_their_defaults(env_id):
    assert env_config(env_id).scale == Scale()


def test_a_pilot_finds_an_undeclared_scale():
    assert env_config(lambda: gym.make(ID)).scale == Scale()
    low, width = env_config(lambda: gym.make(ID, **LARGE)).scale
    assert low <= 20 < 50 <= low + width <= 120


@given(st.floats(-1e9, 1e9), st.floats(2, 1e6), st.floats(0, 1e6))
def test_a_scale_covers_the_means_without_much_to_spare(lowest, spread, noise):
    low, width = Scale.of(lowest, lowest + spread, noise)
    assert low <= lowest + 1e-4 < lowest + spread <= low + width + 1e-4
    assert width < 3.2 * (spread + 2 * noise)


def test_a_small_change_to_a_bandit_hardly_changes_its_scale():
    assert env_config("Bandit-Testbed-v0", {"sigma": 1.01}).scale == Scale()
    assert env_config("Bandit-Testbed-v0", {"offset": 4}).scale == (4, 1)


@pytest.mark.parametrize(
    ("kwargs", "sigma", "regret", "error"),
    [({}, 0.1, 6.8, 0.1), (LARGE | {"n_arms": 3, "horizon": 200}, 5, 74, 3)],
)
def test_gaussian_thompson_is_told_the_noise(kwargs, sigma, regret, error):
    results = compare("Bandit-K10-v0", "thompson-gaussian", kwargs)
    assert results.config.scaled["thompson-gaussian"]["sigma"] == sigma
    assert results["thompson-gaussian"].estimate().mean < regret + 4 * error


def test_a_pilot_finds_the_noise():
    def doubled(**kwargs):
        return env_config(lambda: gym.wrappers.TransformReward(gym.make(ID, **kwargs), np.exp2))

    scaled = env_config(lambda: gym.wrappers.TransformReward(gym.make(ID), lambda r: 30 * r))
    assert scaled.rewards.noise == pytest.approx(3, rel=0.1)
    assert doubled(sigma=0).rewards.noise == 0
    assert doubled(sigma=0, horizon=2).rewards.noise is None


@pytest.mark.parametrize("cls", [Softmax, ReinforcementComparison, ThompsonGaussian])
def test_an_agent_that_a_function_makes_has_its_untouched_defaults_scaled(cls):
    def made(n_arms, seed):
        return cls(n_arms, seed=seed)

    results = compare(ID, [made, cls], LARGE | {"horizon": 50}, 30)
    assert np.array_equal(results["made"].total_reward, results[cls.name].total_reward)
    assert results.config.scaled["made"] == results.config.scaled[cls.name]


def test_what_a_function_gives_or_assigns_keeps_its_units():
    def assigned(n_arms, seed):
        agent = Softmax(n_arms, 0.1, seed=seed)
        agent.initial_value = 1.0
        return agent

    assert compare(ID, [assigned], LARGE, 2, horizon=5).config.scaled == {}


class Baselines(gym.Env):
    """Arms with different constants, and a context that has none."""

    action_space, observation_space = gym.spaces.Discrete(3), gym.spaces.Box(-9, 9, (2,), float)

    def __init__(self, shift=0):
        self.constants = np.array([0.0, 0.5, 1.0]) + shift

    def means(self):
        return self.constants + np.array([[0.3, 0], [0, 0.3], [-0.3, 0]]) @ self.x

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.normal(size=2)
        return self.x, {}

    def step(self, action):
        return self.x, self.np_random.normal(self.means()[action], 0.1), True, False, {}


@pytest.mark.parametrize("shift", [0, 1000])
def test_a_linear_agent_learns_each_arms_baseline(shift):
    agents = ["lin-ucb", "lin-ucb:intercept=False"]
    results = compare(
        Baselines, agents, {"shift": shift}, 10, horizon=200, expected_rewards=Baselines.means
    )
    assert results["lin-ucb"].estimate().mean < 10
    assert results["lin-ucb:intercept=False"].estimate().mean > 30


def test_a_constant_result_has_no_error():
    values = 64 + np.array([0, 1, -1, 2]) * 1.4e-14
    assert str(Estimate.of(values)) == "64.00 ± 0.00"
    assert not Estimate.of_differences(values + 3e-14, np.full(4, 64.0)).mean
    assert Estimate.of(64 + np.arange(4) * 1e-7).error > 0


@pytest.mark.parametrize(("env", "kwargs"), [(Baselines, {"shift": 100}), ("Bandit-Linear-v0", {})])
@pytest.mark.parametrize("cls", [LinUCB, Gittins])
def test_an_agent_that_a_function_makes_gets_the_envs_facts_too(env, kwargs, cls):
    def made(n_arms, seed, n_features):
        return cls(n_arms, seed=seed, **{"n_features": n_features} if cls is LinUCB else {})

    env, kwargs = (env, kwargs) if cls is LinUCB else ("Bandit-Bernoulli-v0", {"n_arms": 2})
    results = compare(env, [made, cls], kwargs, 3, horizon=150)
    assert np.array_equal(results["made"].total_reward, results[cls.name].total_reward)


def test_an_agent_that_a_function_has_taught_keeps_what_it_learnt():
    def taught(n_arms, seed):
        agent = Softmax(n_arms, seed=seed)
        agent.record_counts([9, 9, 9], [0, 0, 450], [0, 0, 0])
        return agent

    results = compare(ID, [taught], LARGE, 3, horizon=5)
    assert not results["taught"].total_regret.any()
    assert results.config.scaled["taught"]["temperature"] == 5
