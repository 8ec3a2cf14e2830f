"""Mistakes in a user's rules are ordinary errors, at the user's line."""

import math
import traceback

import gymnasium as gym
import numpy as np
import pytest

import gym_bandits
from gym_bandits.agents import UCB1, IndexAgent
from gym_bandits.experiments import compare
from gym_bandits.kernels import Array, Cache, Number, derive, uniform
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.registry import suitable_agents
from gym_bandits.worlds import World


class Swapped(IndexAgent):
    bounds = Cache("n_arms")

    @staticmethod
    def refresh(state, arm, run):
        state.bounds[run, arm] = 1.0


class NextArm(IndexAgent):
    @staticmethod
    def index(state, arm, run):
        return state.means[arm + 1, run]


@pytest.mark.parametrize("n_arms", [2, 3, 10])
@pytest.mark.parametrize(("cls", "line"), [(Swapped, "[run, arm]"), (NextArm, "[arm + 1, run]")])
def test_a_bad_index(cls, line, n_arms):
    with pytest.raises(IndexError) as caught:
        cls(n_arms, n_runs=n_arms)
    assert line in traceback.extract_tb(caught.tb)[-1].line


def test_a_bad_index_that_is_reached_late():
    class Late(UCB1):
        @staticmethod
        def index(state, arm, run):
            return state.means[arm + 10**6 * (state.decisions > 50), run]

    with pytest.raises(IndexError):
        compare("Bandit-K2-v0", {"late": Late}, n_runs=1000)


def test_a_bad_index_in_a_world():
    class Wrong(World):
        n_arms = 3

        @staticmethod
        def reward(state, key, mean, arm, run):
            return state.means[run, arm]

    with pytest.raises(IndexError):
        Wrong(1)


@pytest.mark.parametrize("n_runs", [10, 1000])
def test_a_step_that_returns_a_value(n_runs):
    class Returns(World):
        n_arms = 2

        @staticmethod
        def step(state, t, actions, result):
            return 1.0, 0.0

    gym_bandits.register("Returns-v0", Returns)
    with pytest.raises(ValueError, match="step returns a value"):
        compare("Returns-v0", "ucb1", n_runs=n_runs)


def noise():
    return np.random.rand()  # noqa: NPY002


class Random(IndexAgent):
    @staticmethod
    def index(state, arm, run):
        return noise()


class Misspelt(IndexAgent):
    @staticmethod
    def refesh(state, arm, run):
        pass


class Orphan(UCB1):
    seen = Array()

    @staticmethod
    def learn(state, outcomes):
        state.seen[0] += 1


@pytest.mark.parametrize(
    ("cls", "message"),
    [(Random, r"line \d+\) draws from numpy.random"), (Misspelt, "refresh"), (Orphan, "parent's")],
)
def test_other_mistakes_are_named(cls, message):
    with pytest.raises(ValueError, match=message):
        cls(3)


def test_an_agent_that_keeps_its_own_totals_needs_no_parent():
    class Last(IndexAgent):
        last = Array("n_arms", start=math.inf)

        @staticmethod
        def learn(state, outcomes):
            for i in range(outcomes.n):
                state.last[outcomes.arms[i], outcomes.runs[i]] = outcomes.sums[i]

        @staticmethod
        def index(state, arm, run):
            return state.last[arm, run]

    result = compare("Bandit-K2-v0", {"last": Last}, {"means": [0, 1], "horizon": 9}, 5)["last"]
    assert result.total_regret.tolist() == [1] * 5
    assert result.per_run["simple_regret"].tolist() == [0] * 5


def test_a_subclass_has_its_own_constants():
    class Parent(IndexAgent):
        favourite = 0

        @staticmethod
        def index(state, arm, run):
            return 1.0 * (arm == state.rules.favourite)

    class Child(Parent):
        favourite = 2

    assert (Parent(3).act(), Child(3).act()) == (0, 2)


@pytest.mark.parametrize("name", ["best", "keys", "n_runs", "problem", "result"])
def test_a_name_that_is_in_use_is_refused(name):
    with pytest.raises(ValueError, match=f"cannot declare '{name}'"):
        type("Mine", (World,), {"n_arms": 2, name: Number(1.0), "__module__": __name__})(1)


def test_a_named_class_joins_no_default_comparison():
    before = suitable_agents(EnvConfig("Bandit-K2-v0"))

    class Mine(UCB1, name="mine"):
        pass

    assert suitable_agents(EnvConfig("Bandit-K2-v0")) == before


@pytest.mark.parametrize("source", ["kept", "keys"])
def test_a_worlds_own_draws_are_independent_of_its_rewards(source):
    class Flickers(World):
        n_arms, binary = 2, True
        kept = Array(dtype=np.int64)

        def start(self, keys):
            self.state.kept[:] = keys if source == "kept" else self.state.keys

        @staticmethod
        def update_means(state, t):
            for run in range(state.n_runs):
                state.means[0, run] = 0.1 if uniform(derive(state.kept[run], t)) < 0.1 else 0.0

        @staticmethod
        def reward(state, key, mean, arm, run):
            return 1.0 * (uniform(key) < mean)

    gym_bandits.register("Flickers-v0", Flickers)
    envs = gym.make_vec("Flickers-v0", 100_000)
    envs.reset(seed=0)
    paid = envs.step(np.zeros(100_000, int))[1].mean()
    assert abs(paid - 0.01) < 4 * math.sqrt(0.01 / 100_000)
