"""The kernels' cache, and running without compiling."""

import pytest
from helpers import script

pytestmark = pytest.mark.slow

EVERYTHING = """
    import gymnasium as gym
    from gym_bandits.cli import main
    from gym_bandits.experiments import compare, simulate_trial
    from gym_bandits.run.env_config import EnvConfig
    from gym_bandits.run.registry import suitable_agents

    for env, kwargs in {
        "Bandit-K5-v0": {"horizon": 60},
        "Bandit-Bernoulli-v0": {"horizon": 60, "n_arms": 3},
        "ClinicalTrial-Inpatient-v0": {"n_patients": 40, "drift": 0.1, "accrual_days": 40},
        "ABTest-Batched-v0": {"n_batches": 2},
    }.items():
        for result in compare(env, suitable_agents(EnvConfig(env, kwargs)), kwargs, 2).values():
            print(result.total_reward.round(9), result.total_regret.round(9))
    env = gym.make("Bandit-K2-v0", observation="statistics")
    print(env.reset(seed=0), env.step(1))
"""


def test_the_rules_give_the_same_as_plain_python(tmp_path):
    compiled = script(tmp_path, EVERYTHING)
    assert script(tmp_path, EVERYTHING, NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error") == compiled


def test_a_damaged_cache_costs_only_time(tmp_path):
    def run():
        source = "from agents import Uniform; print(Uniform(1000, seed=0).act())"
        return script(tmp_path, source, NUMBA_CACHE_DIR=str(tmp_path / "cache"))

    expected = run()
    files = sorted(tmp_path.glob("cache/*/*.nb?"))
    assert len(files) >= 6
    files[0].write_bytes(files[0].read_bytes()[:100])  # code
    files[3].write_bytes(files[3].read_bytes()[:30])  # an index
    files[5].unlink()
    files[5].mkdir()  # unlike permissions, this stops root from writing too
    assert run() == expected
