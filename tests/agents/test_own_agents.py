"""Agents that users write as rules."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import episode, has_shares

from gym_bandits.agents import UCB1, Agent, IndexAgent, WeightedAgent
from gym_bandits.experiments import compare, run_seeds, tune
from gym_bandits.kernels import Array, Integer, Number

ID = "Bandit-K5-v0"


def test_declared_parameters_reach_specs_and_tuning():
    class Optimist(IndexAgent, name="optimist"):
        bonus = Number(1.0, low=0, grid=(0, 0.3, 100))
        horizon = Integer(1, low=1)

        @staticmethod
        def index(state, arm, run):
            return state.means[arm, run] + state.bonus / (
                state.counts[arm, run] + 1 / state.horizon
            )

    assert (
        tune(ID, "optimist", env_kwargs={"horizon": 200}, n_runs=100).best == "optimist:bonus=0.3"
    )
    with pytest.raises(ValueError, match="bonus must be in"):
        compare(ID, "optimist:bonus=-1")
    seeds = run_seeds(0, 1)
    env = gym.make(ID, horizon=50, instance=seeds.instance)
    _, rewards = episode(env, Optimist(5, horizon=50, seed=seeds.agent), seeds.noise)
    result = compare(ID, "optimist", {"horizon": 50}, n_runs=2)["optimist"]
    assert result.total_reward[1] == rewards.cumsum()[-1]


def test_a_plain_value_changes_a_default():
    class Timid(UCB1):
        scale = 0.1

    assert (Timid(2).scale, Timid(2, 3).scale, UCB1(2).scale) == (0.1, 3, 1)
    with pytest.raises(ValueError, match="scale must be in"):
        Timid(2, scale=-1)


def test_weights_and_state_of_ones_own():
    class Urn(WeightedAgent):
        balls = Array("n_arms", start=1)

        @staticmethod
        def learn(state, outcomes):
            WeightedAgent.learn(state, outcomes)
            for i in range(outcomes.n):
                state.balls[outcomes.arms[i], outcomes.runs[i]] += outcomes.sums[i]

        @staticmethod
        def weight(state, arm, run):
            return state.balls[arm, run]

    urn = Urn(2, n_runs=5000, seed=0)
    urn.record_counts(np.tile([5, 1], (5000, 1)), np.tile([2, 0], (5000, 1)))
    assert urn.probabilities()[0].tolist() == [0.75, 0.25]
    assert has_shares(urn.act(), [0.75, 0.25])
    urn.reset()
    assert np.all(urn.balls == 1)


def test_a_rule_can_read_the_observation():
    class Greedy(Agent):
        observation = "statistics"

        @staticmethod
        def choose(state, view, actions):
            for run in range(state.n_runs):
                actions.arms[run] = np.argmax(view.observations[run, :-1:4])

    kwargs = {"means": [0.0, 1.0], "horizon": 9}
    assert compare("Bandit-Bernoulli-v0", {"g": Greedy}, kwargs)["g"].total_reward.min() == 8
    with pytest.raises(ValueError, match='observation="statistics"'):
        Greedy(2).act(np.ones(1))


def test_mistakes_in_rules_are_named():
    class Misspelt(IndexAgent):
        @staticmethod
        def index(state, arm, run):
            return state.meens[arm, run]

    class Stray(Agent):
        @staticmethod
        def choose(state, view, actions):
            actions.arms[:] = state.n_arms

    with pytest.raises(ValueError, match=r"rules of Misspelt: .*'meens'.*test_own_agents.py, line"):
        Misspelt(2).act()
    with pytest.raises(ValueError, match="stray: the agent chose an arm that does not exist"):
        compare(ID, {"stray": Stray})
    with pytest.raises(TypeError, match="weight"):
        WeightedAgent(2)


def test_a_class_that_is_defined_again_runs_its_new_rule():
    def cell(favourite):
        class Mine(IndexAgent, name="mine"):
            @staticmethod
            def index(state, arm, run):
                return 1.0 * (arm == favourite)

        return Mine(3).act()

    assert [cell(0), cell(2)] == [0, 2]
