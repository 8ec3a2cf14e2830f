"""Our speed beside what an expert writes or runs: python benchmarks/experts.py [MUSHROOM.csv].

The peers are JAX, numba and Vowpal Wabbit. The file is UCI's mushroom table, with a header and the
column ``class``. Without it, only scikit-learn's digits are played.
"""

import sys
import tempfile
from functools import partial
from typing import Any

import peers
import tables
from timing import Scoreboard, Work, best_times, on_each_processor

from gym_bandits.experiments import compare

ROUNDS = 12


def ours(env_id: str, spec: str, n_runs: int, horizon: int, **kwargs: Any) -> Work:
    """Through ``compare``, with its set-up, checks and curves."""
    options = {"horizon": horizon, "n_jobs": 1, "progress": False}
    return partial(compare, env_id, spec, kwargs, n_runs, **options), n_runs * horizon


def main(mushroom: str | None = None) -> None:
    """Print a line for each comparison."""
    board = Scoreboard("ns, ours", "ns, other", "other / ours")
    for n_arms, target in {2: 1.2, 5: 1.35, 10: 1.5, 50: 2}.items():
        own, jax, numba = best_times(
            ours("Bandit-Bernoulli-v0", "ucb1", 1000, 1000, n_arms=n_arms),
            peers.with_jax(n_arms, 1000, 1000),
            peers.with_numba(n_arms, 1000, 1000),
            rounds=ROUNDS if n_arms < 50 else 3,
        )
        board.add(f"ucb1, K={n_arms}: JAX", own, jax, target)
        board.add(f"ucb1, K={n_arms}: numba", own, numba, 2)
    for n_arms in (2, 5, 10):
        own = ours("Bandit-Bernoulli-v0", "ucb1", 10_000, 1000, n_arms=n_arms)
        times = best_times(own, peers.with_jax(n_arms, 10_000, 1000))
        board.add(f"ucb1, K={n_arms}, 10,000 runs: JAX", *times, 3)
    for d, target in {5: 1.5, 10: 2.2}.items():
        own, *others = best_times(
            ours("Bandit-Linear-v0", "lin-ucb", 1000, 200, n_arms=5, n_features=d),
            *(peers.linear_with_jax(5, d, 1000, 200, runs_last) for runs_last in (False, True)),
        )
        board.add(f"lin-ucb, K=5, d={d}: the quicker JAX", own, min(others), target)
    for name, table in tables.read(mushroom).items():
        with tempfile.TemporaryDirectory() as folder:
            times = best_times(
                tables.ours(table, "logistic-ucb"), tables.from_a_file(table, folder)
            )
        board.add(f"logistic-ucb, {name}: Vowpal Wabbit", *times, 1.4 if name == "digits" else 1.1)
    board.print()


if __name__ == "__main__":
    on_each_processor(main, *sys.argv[1:])
