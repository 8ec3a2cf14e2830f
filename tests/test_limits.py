import tracemalloc

import gymnasium as gym
import pytest

from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare, simulate_trial

ID = "Bandit-K5-v0"


@pytest.mark.parametrize(
    "call",
    [
        lambda: gym.make(ID, n_arms=10**8),
        lambda: gym.make(ID, horizon=10**12),
        lambda: gym.make_vec(ID, 10**9),
        lambda: gym.make_vec(ID, 10**6, n_arms=10**4),
        lambda: gym.make_vec("ClinicalTrial-Inpatient-v0", 10**6),
        lambda: UCB1(10**4, n_runs=10**6),
        lambda: compare(ID, "ucb1", n_runs=10**9),
        lambda: simulate_trial(n_runs=10**6),
    ],
)
def test_past_a_limit_nothing_is_allocated(call):
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"\d,000"):
        call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50 * 2**20
