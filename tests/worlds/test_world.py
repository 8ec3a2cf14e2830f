"""Worlds that users write."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import near

from gym_bandits import register
from gym_bandits.experiments import compare
from gym_bandits.kernels import Integer, normal, uniform
from gym_bandits.worlds import Bandit, World


class Rotating(World):
    n_arms = 3
    period = Integer(10, low=1)

    @staticmethod
    def update_means(state, t):
        for arm in range(3):
            state.means[arm] = 5.0 * (arm == t // state.period % 3)

    @staticmethod
    def reward(state, key, mean, arm, run):
        return mean + normal(key)


class Coins(World):
    n_arms, horizon = 2, 200

    def start(self, keys):
        self.state.means[:] = [[0.2], [0.8]]

    @staticmethod
    def reward(state, key, mean, arm, run):
        return uniform(key) < mean


def test_a_world_with_normal_rewards_needs_no_flag(played):
    register("Rotating-v0", Rotating, horizon=60)
    env = gym.make("Rotating-v0", observation="statistics", period=20)
    check_env(env.unwrapped)
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(20)]
    assert steps[-1][0][0] == pytest.approx(np.mean([step[1] for step in steps]))
    assert env.unwrapped.means.tolist() == [0, 5, 0]
    with pytest.raises(ValueError, match=r"needs rewards in \[0, 1\]"):
        compare("Rotating-v0", ["ucb1", "thompson"])
    assert played == []
    assert near(compare("Rotating-v0", "uniform")["uniform"].total_regret, 60 * 5 * 2 / 3)


def test_rewards_of_0_and_1_need_no_flag_either():
    register("Coins-v0", Coins)
    register("Coins-v0", Coins)  # as when a notebook cell is run again
    assert compare("Coins-v0", "thompson", n_runs=50)["thompson"].optimal_share.mean() > 0.9


def test_parameters_are_checked_and_fixed():
    register("Rotating-v0", Rotating)
    with pytest.raises(ValueError, match="period must be a whole number from 1"):
        gym.make("Rotating-v0", period=0)
    with pytest.raises(AttributeError, match="period cannot change"):
        gym.make("Rotating-v0").unwrapped.world.period = 5


def test_every_env_obeys_a_subclass_of_bandit():
    class OwnStep(Bandit):
        @staticmethod
        def step(state, t, actions, result):
            Bandit.step(state, t, actions, result)
            result.rewards[:] = 7.0

    class OwnReward(Bandit):
        @staticmethod
        def reward(state, key, mean, arm, run):
            return 7.0

    for cls in (OwnStep, OwnReward):
        register("Sevens-v0", cls, horizon=3)
        single, vector = gym.make("Sevens-v0"), gym.make_vec("Sevens-v0", 1)
        single.reset(seed=0), vector.reset(seed=0)
        assert [(single.step(0)[1], vector.step([0])[1][0]) for _ in range(3)] == [(7, 7)] * 3
        assert compare("Sevens-v0", "ucb1", n_runs=2)["ucb1"].total_reward.tolist() == [21, 21]


def test_a_rule_that_is_not_static_is_refused():
    with pytest.raises(TypeError, match=r"@staticmethod that takes \(state, t, actions, result\)"):

        class Old(Bandit):
            def step(self, t, actions): ...


def test_a_reward_of_nan_is_an_error():
    class Broken(Coins):
        @staticmethod
        def reward(state, key, mean, arm, run):
            return np.nan

    register("Broken-v0", Broken)
    with pytest.raises(ValueError, match="must be a finite number"):
        compare("Broken-v0", "ucb1")
