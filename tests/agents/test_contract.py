"""What holds for every registered agent."""

import copy
import inspect
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import as_in_a_study, episode, has_shares, near
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.agents import AGENTS
from gym_bandits.experiments import compare, run_seeds
from gym_bandits.run.env_lookup import env_config

CLASSES = {name: cls for name, cls in AGENTS.items() if name != "bayes-optimal"}  # it has 2 arms
pytestmark = pytest.mark.parametrize("cls", CLASSES.values(), ids=CLASSES)
ID = "Bandit-Bernoulli-v0"
HISTORY = [(0, 1), (1, 0), (2, 1), (0, 0), (2, 1), (1, 1), (1, 0), (0, 1), (2, 0), (2, 1)]
MODES = pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])


def taught(cls, history=HISTORY, n_runs=None, **kwargs):
    agent = cls(3, n_runs=n_runs, seed=0, **kwargs)
    shape = () if n_runs is None else n_runs
    for arm, reward in history:
        agent.record(np.full(shape, arm), np.full(shape, reward))
    return agent


def vector(mode, how, **kwargs):
    if how == "native":
        return gym.make_vec(ID, 4, autoreset_mode=mode, **kwargs)
    return gym.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **kwargs)


def drive(envs, agent, steps):
    obs, _ = envs.reset(seed=0)
    for _ in range(steps):
        arms = agent.act(obs)
        obs, rewards, _, _, info = envs.step(arms)
        agent.update(arms, rewards, info)


@pytest.mark.slow
def test_the_first_pull_favours_no_arm(cls):
    assert has_shares(cls(3, n_runs=30_000, seed=0).act(None), [1 / 3] * 3)


@pytest.mark.slow
def test_equal_arms_get_equal_shares(cls):
    envs, agent = gym.make_vec(ID, 4000, means=[0.5] * 7, horizon=40), cls(7, n_runs=4000, seed=0)
    episode(envs, agent)
    assert all(near(pulls, 40 / 7) for pulls in agent.counts.T)


@pytest.mark.slow
def test_outcomes_that_arrive_together_have_no_order(cls):
    n = 20_000
    agent = cls(2, n_runs=n, seed=0)
    arrivals = {"counts": 2, "sums": 1, "squared_deviations": 0.5}
    info = {key: np.full((n, 2), value) for key, value in arrivals.items()}
    agent.update(np.zeros(n, dtype=int), np.full(n, 2.0), info)
    assert np.all(agent.means == 0.5)
    assert has_shares(agent.act(None), [0.5, 0.5])


@pytest.mark.parametrize("floor", [0, 0.1, 1 / 3])
@pytest.mark.slow
def test_act_follows_probabilities(cls, floor):
    agent = taught(cls, n_runs=20_000, floor=floor)
    assert has_shares(agent.act(None), agent.probabilities().mean(axis=0))


def test_the_floor_mixes_in_a_uniform_split(cls):
    plain = taught(cls).probabilities()
    floored = taught(cls)
    floored.floor = 0.1
    assert floored.probabilities() == pytest.approx(0.1 + 0.7 * plain)
    with pytest.raises(ValueError, match=r"floor must be in \[0, 0.25\], got 0.3"):
        cls(4, floor=0.3)


@given(st.lists(st.tuples(st.integers(0, 2), st.floats(0, 1)), max_size=20))
def test_probabilities_are_a_distribution(cls, history):
    p = taught(cls, history).probabilities()
    assert p.min() >= 0
    assert p.sum() == pytest.approx(1)


@given(st.permutations(HISTORY))
def test_the_order_of_outcomes_leaves_the_means(cls, history):
    assert np.array_equal(taught(cls, history).means, taught(cls).means)


def test_asking_and_pickling_leave_the_run_unchanged(cls):
    agent, twin = taught(cls), taught(cls)
    assert np.array_equal(agent.probabilities(), agent.probabilities())
    agent = pickle.loads(pickle.dumps(agent))
    assert np.array_equal(*(episode(gym.make(ID, n_arms=3), a)[0] for a in (agent, twin)))


@pytest.mark.slow
def test_a_run_does_not_depend_on_its_block(cls):
    block, _ = episode(gym.make_vec(ID, 37, n_arms=7, horizon=200), cls(7, n_runs=37, seed=3))
    for run in (0, 17, 36):
        alone, _ = episode(gym.make(ID, n_arms=7, horizon=200), cls(7, seed=3 + run), seed=run)
        assert np.array_equal(block[:, run], alone)


def test_scalars_and_arrays(cls):
    assert type(cls(3).act(None)) is int
    assert cls(3).probabilities().shape == (3,)
    assert cls(3, n_runs=1).act(None).shape == (1,)
    assert cls(3, n_runs=1).probabilities().shape == (1, 3)


def test_reset_starts_again(cls):
    env, agent = gym.make(ID, horizon=50), cls(10, seed=1)
    first = episode(env, agent)[0]
    agent.reset(seed=1)
    assert np.array_equal(episode(env, agent)[0], first)


@pytest.mark.parametrize(
    ("arm", "reward", "named"),
    [(-1, 0, "-1"), (3, 0, "3"), (1.5, 0, "arm"), (0, np.nan, "nan"), (0, np.inf, "inf")],
)
def test_bad_feedback_changes_nothing(cls, arm, reward, named):
    for agent, given_ in [
        (taught(cls), (arm, reward)),
        (taught(cls, n_runs=2), (np.array([0, arm]), np.array([1.0, reward]))),
    ]:
        before = agent.counts, agent.means, agent.probabilities()
        with pytest.raises(ValueError, match=named):
            agent.update(*given_, {})
        np.testing.assert_equal((agent.counts, agent.means, agent.probabilities()), before)


def test_info_is_required(cls):
    with pytest.raises(ValueError, match="info must be"):
        cls(2).update(0, 1.0, None)


def test_an_unknown_parameter_is_named(cls):
    with pytest.raises(ValueError, match=r"no parameter 'speed'; it takes .*floor"):
        cls(2, speed=1)


@MODES
@pytest.mark.parametrize("how", ["native", "sync"])
def test_autoreset_teaches_nothing_false(cls, mode, how):
    agent = cls(2, n_runs=4, seed=0)
    drive(vector(mode, how, means=[1, 1], horizon=5), agent, 30)
    assert np.all(agent.means[agent.counts > 0] == 1)
    assert np.all(agent.counts.sum(axis=1) == (25 if mode is AutoresetMode.NEXT_STEP else 30))


@MODES
@pytest.mark.parametrize("how", ["native", "sync"])
def test_a_redrawn_bandit_starts_afresh(cls, mode, how):
    agent = cls(10, n_runs=4, seed=0)
    drive(vector(mode, how, redraw=True, horizon=5), agent, 8)
    assert np.all(agent.counts.sum(axis=1) == (2 if mode is AutoresetMode.NEXT_STEP else 3))


@pytest.mark.parametrize(("redraw", "remembered"), [(False, 40), (True, 20)])
def test_a_plain_loop_learns_across_episodes_unless_redrawn(cls, redraw, remembered):
    env, agent = gym.make(ID, horizon=20, redraw=redraw), cls(10, seed=0)
    for seed in (0, 1):
        episode(env, agent, seed)
    assert agent.counts.sum() == remembered


def test_only_the_redrawn_run_forgets(cls):
    agent = taught(cls, n_runs=2)
    kept = agent.probabilities()[1]
    info = {
        "gym_bandits": True,
        "reset": np.array([True, True]),
        "redrawn": np.array([True, False]),
    }
    agent.update(np.zeros(2, dtype=int), np.zeros(2), info)
    assert agent.probabilities() == pytest.approx(np.array([[1 / 3] * 3, kept]))


@pytest.mark.slow
def test_learners_solve_an_easy_bandit(cls):
    horizon = 100 if cls.name == "finite-horizon" else 1000
    results = compare(ID, [cls.name], {"means": [0.1, 0.9, 0.1]}, n_runs=200, horizon=horizon)
    share = results[cls.name].optimal_share
    if cls.name in ("eb-tci", "sequential-halving", "successive-rejects", "t3c", "track-and-stop"):
        share = 1.0 - results[cls.name].picks_wrong_arm  # they explore to the end
    assert near(share, 1 / 3) if cls.name == "uniform" else share.mean() > 0.85


def test_assigning_a_parameter_is_the_same_as_starting_with_it(cls):
    steps_with_history = {"pursuit", "reinforcement-comparison", "gradient"}
    by_chances = {"exp3", "tsallis-inf"}
    free = [k for k, value in cls.defaults().items() if value is not None and k not in cls.fixed]
    free = [name for name in free if not isinstance(cls.defaults()[name], str)]
    for name in (
        [] if cls.name in by_chances else ["floor"] if cls.name in steps_with_history else free
    ):
        assigned = taught(cls)
        setattr(assigned, name, 0.25)
        assert assigned.probabilities() == pytest.approx(
            taught(cls, **{name: 0.25}).probabilities()
        )


def test_help_and_repr_show_the_parameters(cls):
    assert set(inspect.signature(cls).parameters) == {
        "n_arms",
        *cls.defaults(),
        "n_runs",
        "seed",
        "names",
    }
    assert eval(repr(cls(3, floor=0.1)), {cls.__name__: cls}).floor == 0.1


def test_a_copy_is_independent(cls):
    agent = taught(cls)
    before, twin = agent.counts, copy.deepcopy(agent)
    twin.record(0, 1.0)
    assert (agent.counts.tolist(), twin.counts[0]) == (before.tolist(), before[0] + 1)


def test_a_delayed_run_is_the_same_in_a_study_a_loop_and_after_saving(cls, tmp_path):
    arguments, seeds = {"n_arms": 3, "horizon": 100, "delay": 7}, run_seeds(0, 1)
    result = compare(ID, cls.name, arguments, 2)[cls.name]
    env = gym.make(ID, **arguments, instance=seeds.instance)
    agent = as_in_a_study(cls, env_config(ID, arguments), seed=seeds.agent)
    (obs, _), total = env.reset(seed=seeds.noise), 0
    for t in range(100):
        arm = agent.act(obs)
        if t in (0, 50):
            agent.save(tmp_path / "agent.json")
            agent = cls.load(tmp_path / "agent.json")
        obs, reward, _, _, info = env.step(arm)
        agent.update(arm, reward, info)
        total += reward
    assert total == result.total_reward[1]
    assert np.array_equal(agent.counts, result.pulls_per_arm[1])


@pytest.mark.parametrize("mask", [[False, True, True, False], [True, False, False, False]])
@MODES
def test_sub_envs_that_are_reset_at_different_steps_teach_only_what_happened(cls, mask, mode):
    envs, agent = vector(mode, "sync", means=[1, 1], horizon=6, delay=2), cls(2, n_runs=4, seed=0)
    (obs, _), total = envs.reset(seed=0), 0
    for t in range(20):
        arms = agent.act(obs)
        obs, rewards, _, _, info = envs.step(arms)
        agent.update(arms, rewards, info)
        total += rewards
        if t == 2:
            obs, _ = envs.reset(options={"reset_mask": np.array(mask)})
    assert agent.counts.sum(axis=1).tolist() == agent.sums.sum(axis=1).tolist() == total.tolist()
