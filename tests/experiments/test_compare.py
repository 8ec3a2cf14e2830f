import tracemalloc
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from helpers import episode

from gym_bandits.agents import AGENTS, UCB1
from gym_bandits.experiments import Estimate, compare, run_seeds, sweep
from gym_bandits.run.results import CURVES

ID, SHORT = "Bandit-K5-v0", {"horizon": 60}


def replay(env_id, cls, seed, run, **kwargs):
    """Returns each pull's regret and reward."""
    seeds = run_seeds(seed, run)
    env = gym.make(env_id, instance=seeds.instance, **kwargs)
    means = env.unwrapped.means
    arms, rewards = episode(env, cls(len(means), seed=seeds.agent), seeds.noise)
    return means.max() - means[arms], rewards


@pytest.mark.parametrize("name", ["epsilon-greedy", "lin-ucb", "pursuit", "softmax", "thompson"])
def test_a_run_replays_in_a_plain_loop(name):
    env_id = "Bandit-Bernoulli-v0"
    result = compare(env_id, [name], SHORT, n_runs=1010, seed=7)[name]
    cls = partial(AGENTS[name], intercept=False) if name.startswith("lin") else AGENTS[name]
    for run in (0, 1005):
        regret, rewards = replay(env_id, cls, 7, run, **SHORT)
        assert result.total_regret[run] == regret.cumsum()[-1]
        assert result.total_reward[run] == rewards.sum()
    alone = compare(env_id, [name], SHORT, n_runs=1, seed=7)[name]
    assert np.array_equal(alone.curve("regret").mean, replay(env_id, cls, 7, 0, **SHORT)[0])


@pytest.mark.parametrize("points", [1000, 6])
def test_curves_are_means_and_errors_over_runs(points):
    regret, rewards = np.array([replay(ID, UCB1, 0, run, **SHORT) for run in range(60)]).swapaxes(
        0, 1
    )
    plain = {"plain": lambda n_arms, seed: UCB1(n_arms, seed=seed)}  # in two blocks
    result = compare(ID, plain, SHORT, n_runs=60, curve_points=points)["plain"]
    width = 60 // min(points, 60)
    binned = [x.reshape(60, -1, width).mean(axis=2) for x in (regret, regret == 0, rewards)]
    summed = [x.cumsum(axis=1)[:, width - 1 :: width] for x in (regret, rewards)]
    for name, values in zip(CURVES, binned + summed, strict=True):
        curve = result.curve(name)
        assert curve.pulls.tolist() == list(range(width, 61, width))
        assert curve.mean == pytest.approx(values.mean(axis=0))
        assert curve.error == pytest.approx(values.std(axis=0, ddof=1) / 60**0.5, abs=1e-9)


def test_runs_depend_on_nothing_but_their_number():
    few = compare(ID, ["softmax"], SHORT, n_runs=100)["softmax"]
    one, two = (compare(ID, ["ucb1", "softmax"], SHORT, n_runs=2200, n_jobs=n) for n in (1, 2))
    assert np.array_equal(few.total_reward, two["softmax"].total_reward[:100])
    assert np.array_equal(one["ucb1"].total_reward, two["ucb1"].total_reward)
    assert np.array_equal(one["ucb1"].moments, two["ucb1"].moments)


def test_seeds_share_no_runs():
    seeds = [value for seed in (0, 1) for run in range(300) for value in run_seeds(seed, run)]
    assert len(set(seeds)) == len(seeds)


def test_differences_are_paired():
    results = compare(ID, {"a": "ucb1", "b": partial(UCB1, scale=1.0), "c": "ucb1-tuned"}, SHORT)
    assert results.difference("a", "b")[:2] == (0, 0)
    paired = results.difference("a", "c", "total_reward")
    assert paired == Estimate.of(results["a"].total_reward - results["c"].total_reward)
    assert paired.error < results["a"].estimate("total_reward").error
    assert results.ranking()[0] == "c"


@pytest.mark.parametrize("kwargs", [{"instance": 3}, {"means": [0.1, 0.7]}])
def test_a_given_bandit_is_met_in_every_run(kwargs):
    means = gym.make(ID, **kwargs).unwrapped.means
    regret = compare(ID, "ucb1", {"horizon": len(means), **kwargs}, n_runs=5)["ucb1"].total_regret
    assert regret == pytest.approx([(means.max() - means).sum()] * 5)


def test_either_of_two_best_arms_is_optimal():
    result = compare(ID, "uniform", {"means": [0.5, 0.5], **SHORT}, n_runs=5)["uniform"]
    assert np.all(result.optimal_share == 1)
    assert np.all(result.total_regret == 0)


class OwnsItsLoop:
    def __init__(self, n_arms, seed):
        self.agent = UCB1(n_arms, seed=seed)

    def play(self, env):
        for seed in (123, 456):
            episode(env, self.agent, seed)


def test_only_the_first_episode_of_an_agent_with_its_own_loop_counts():
    results = compare(ID, {"own": OwnsItsLoop, "ucb1": "ucb1"}, SHORT, n_runs=3)
    assert np.array_equal(results["own"].total_reward, results["ucb1"].total_reward)


def test_memory_does_not_grow_with_the_horizon():
    def peak(horizon):
        tracemalloc.start()
        compare(ID, "ucb1", {"horizon": horizon}, n_runs=200)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2000)  # compiles
    assert peak(20_000) < 1.2 * peak(2000)


def test_numpy_global_state_is_untouched():
    before = np.random.get_state(), np.geterr()  # noqa: NPY002
    compare("Bandit-Bernoulli-v0", list(AGENTS), {**SHORT, "n_arms": 2}, n_runs=3)
    episode(gym.make(ID, **SHORT), UCB1(5), seed=None)
    np.testing.assert_equal((np.random.get_state(), np.geterr()), before)  # noqa: NPY002


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("Bandit-K3-v0", ["ucb1"]), "one of Bandit-K2-v0.*'Bandit-K3-v0'"),
        (("Pendulum-v1", ["ucb1"]), "must be Discrete"),
        ((ID, ["ucb2"]), "one of .*ucb1.*'ucb2'"),
        ((ID, ["softmax:tau=1"]), "no parameter 'tau'; it takes temperature"),
        ((ID, ["softmax:0.1"]), "expected key=value, got '0.1'"),
        ((ID, ["softmax:floor=0,floor=0"]), "floor is given twice"),
        ((ID, ["pursuit:beta=2"]), r"pursuit:beta=2: beta must be in \[0, 1\]"),
        ((ID, ["ucb1", "ucb1"]), "given twice"),
        ((ID, []), "at least one"),
        ((ID, [UCB1(2)]), "label: factory"),
        ((ID, {"a": UCB1(5)}), "a spec or a factory"),
        ((ID, {"a": lambda n_arms, seed: object()}), "needs the methods act and update"),
        ((ID, ["ucb1"], {"sigm": 1}), "Bandit-K5-v0 has no parameter 'sigm'"),
        ((ID, ["ucb1"], {}, 0), "number of runs"),
        ((ID, ["ucb1"], {}, 5, -1), "seed"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(*arguments)


def test_classes_are_their_own_labels():
    class Mine(UCB1):
        pass

    assert list(compare(ID, [Mine, UCB1, "softmax"], SHORT, 2)) == ["Mine", "ucb1", "softmax"]


def test_an_envs_argument_in_the_wrong_place_is_pointed_to_env_kwargs():
    with pytest.raises(ValueError, match=r"env_kwargs=\{'sigma'"):
        compare(ID, "ucb1", sigma=1)


def test_labels_stay_text_when_a_study_is_printed():
    agents = {"a\x1b[31m": "ucb1"}
    for study in (compare(ID, agents, SHORT, 2), sweep(ID, agents, {"sigma": [1, 2]}, SHORT, 2)):
        assert "a\\x1b[31m" in str(study)
