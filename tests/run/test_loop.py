import numpy as np
import pytest

from gym_bandits.run.curves import Curves
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.loop import play
from gym_bandits.run.registry import resolve, suitable_agents
from gym_bandits.run.scoring import Tally

ENVS = {
    "Bandit-Bernoulli-v0": {"horizon": 150},
    "ClinicalTrial-Inpatient-v0": {"n_patients": 80, "drift": 0.1},
    "ABTest-Batched-v0": {"n_batches": 6},
}


def played(env, name, compiled, observation="constant"):
    seeds = np.arange(11)
    world, spec = env.new_world(seeds), resolve(name, name, env)
    world.reset(seeds)
    tally, shares = Tally(world, Curves(40)), []
    player = spec.player(spec.build(world.n_arms, seeds), world, None)
    play(world, player._replace(observation=observation), tally, shares.append, compiled)
    assert sum(shares) == pytest.approx(1)
    result = tally.result(world, {})
    return result.per_run, result.moments


@pytest.mark.parametrize("env_id", ENVS)
def test_the_loop_gives_the_same_as_python_and_compiled(env_id):
    env = EnvConfig(env_id, ENVS[env_id])
    names = suitable_agents(env)
    assert len(names) >= 5
    for name in names:
        expected = played(env, name, False)
        np.testing.assert_equal(played(env, name, True), expected)
        np.testing.assert_equal(played(env, name, True, "statistics"), expected)
