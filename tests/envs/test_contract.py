"""What holds for every registered id."""

import json
import pickle
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

from gym_bandits import ENVS
from gym_bandits.envs.episodes import parameters_of

pytestmark = pytest.mark.parametrize("env_id", ENVS)
OBSERVATIONS = pytest.mark.parametrize("observation", ["constant", "statistics", None])


def short(env_id, steps):
    """Arguments for an episode of so many steps."""
    taken = parameters_of(ENVS[env_id].world)
    if "design" in taken:
        looks = range(30, 30 * steps + 1, 30)
        design = {"arms": ["a", "b"], "better": "lower", "looks": looks, "superiority": "off"}
        return {"design": design | {"lag": 40}, "means": [0.3, 0.4]}
    return {next(name for name in ("n_batches", "n_patients", "horizon") if name in taken): steps}


def actions(space, n):
    space.seed(0)
    return [space.sample() for _ in range(n)]


@OBSERVATIONS
def test_gymnasium_checker(env_id, observation):
    check_env(gym.make(env_id, observation=observation).unwrapped)


@OBSERVATIONS
def test_sb3_checker(env_id, observation):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    env = gym.make(env_id, observation=observation, render_mode="rgb_array")
    checker.check_env(env, skip_render_check=False)


def test_spec_is_json_without_a_time_limit(env_id):
    assert json.loads(gym.spec(env_id).to_json())["max_episode_steps"] is None


def test_the_horizon_terminates(env_id):
    env = gym.make(env_id, **short(env_id, 3))
    env.reset(seed=0)
    steps = [env.step(action) for action in actions(env.action_space, 3)]
    assert [step[2] for step in steps] == [False, False, True]
    assert all([type(x) for x in step[1:4]] == [float, bool, bool] for step in steps)
    assert not any(step[3] for step in steps)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(env.action_space.sample())


@OBSERVATIONS
def test_observations_stay_in_their_space(env_id, observation):
    env = gym.make(env_id, observation=observation, **short(env_id, 40))
    env.reset(seed=0)
    assert all(env.step(a)[0] in env.observation_space for a in actions(env.action_space, 40))


@pytest.mark.parametrize("make", [gym.make, partial(gym.make_vec, num_envs=3)])
def test_pickles_mid_episode(env_id, make):
    env = make(env_id, **short(env_id, 60))
    env.reset(seed=1)
    plan = actions(env.action_space, 60)
    for action in plan[:30]:
        env.step(action)
    copy = pickle.loads(pickle.dumps(env))
    assert all(data_equivalence(env.step(a), copy.step(a), exact=True) for a in plan[30:])


@OBSERVATIONS
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("more", [{}, {"redraw": True, "delay": 2}], ids=["plain", "redrawn, late"])
def test_native_equals_sync(env_id, observation, mode, more):
    kwargs = {"observation": observation, **short(env_id, 7)}
    kwargs |= {name: more[name] for name in parameters_of(ENVS[env_id].world) if name in more}
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, **kwargs)
    sync = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **kwargs)
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == sync.observation_space
    assert data_equivalence(native.reset(seed=5), sync.reset(seed=5), exact=True)
    for action in actions(native.action_space, 25):
        assert data_equivalence(native.step(action), sync.step(action), exact=True)


@pytest.mark.parametrize("bad", [-1, 50, 1.5, "0", None, float("nan")])
def test_a_bad_action_changes_nothing(env_id, bad):
    env, twin = gym.make_vec(env_id, 2), gym.make_vec(env_id, 2)
    single = gym.make(env_id).unwrapped
    for each in (env, twin, single):
        each.reset(seed=0)
    good = actions(env.action_space, 1)[0]
    with pytest.raises(ValueError, match="action"):
        single.step(bad)
    with pytest.raises(ValueError, match="action"):
        env.step([bad, good[0]])
    assert data_equivalence(env.step(good), twin.step(good), exact=True)


def test_rendering_follows_the_episode(env_id):
    for mode in ("rgb_array", "ansi"):
        env = gym.make(env_id, render_mode=mode, **short(env_id, 5))
        env.reset(seed=0)
        before = env.render()
        env.step(actions(env.action_space, 1)[0])
        assert np.shape(before) == np.shape(env.render())
        assert not np.array_equal(before, env.render())


def test_an_unknown_argument_is_named(env_id):
    with pytest.raises(ValueError, match=r"no parameter 'sigmas'; it takes .*observation"):
        gym.make(env_id, sigmas=1)
