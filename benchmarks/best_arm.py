"""Identifying the best arm, beside pymab's elimination, and what stopped runs cost."""

from functools import partial
from typing import Any

import numpy as np
import pymab
from pymab import policies
from timing import Scoreboard, Work, best_times

from gym_bandits.experiments import identify

RATES = [0.3, 0.21, 0.2, 0.19, 0.18]


def ours(spec: str, env_kwargs: dict[str, Any], **options: Any) -> Work:
    """Through ``identify``, per pull that a run makes before it stops."""
    run = partial(identify, "Bandit-K5-v0", spec, env_kwargs, n_jobs=1, progress=False, **options)
    return run, int(run()[spec].pulls.sum())


def theirs(n_runs: int = 20, horizon: int = 4000) -> Work:
    """Its Rust backend, over about as many pulls as ours need."""
    bandit = pymab.BanditEnvironment(means=np.array(RATES), reward_model=pymab.BernoulliReward())
    config = pymab.ExperimentConfig(horizon=horizon, n_replicates=n_runs, seed=0, backend="rust")
    agents = {"it": policies.SuccessiveEliminationPolicy(n_arms=len(RATES))}
    experiment = partial(pymab.Experiment, environment=bandit, policies=agents, config=config)
    return lambda: experiment().run(), n_runs * horizon


def main() -> None:
    """Print a line for each comparison."""
    board = Scoreboard("ns, ours", "ns, pymab's elimination", "pymab / ours")
    for spec in ("eb-tci", "t3c", "track-and-stop"):
        times = best_times(ours(spec, {"means": RATES, "distribution": "bernoulli"}), theirs())
        board.add(f"{spec} with its stopping rule", *times, at_least=25 * (spec == "eb-tci"))
    board.print()
    board = Scoreboard("ns, where no run stops", "ns", "ratio")
    tied = ours("eb-tci", {"means": [1, 1, 0, 0, 0]}, horizon=5000)
    # With drawn means, most runs stop within hundreds of pulls, and a few go on to the horizon.
    board.add("a pull where most runs stop early", *best_times(tied, ours("eb-tci", {})), at_most=2)
    board.print()


if __name__ == "__main__":
    main()
