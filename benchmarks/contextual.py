"""Contextual, forgetting and optimal agents, beside pymab's Rust backend in one run."""

import time
from functools import partial
from typing import Any

import numpy as np
import pymab
from pymab import policies
from timing import Scoreboard, Work, best_times

from gym_bandits.agents import BayesOptimal, FiniteHorizon, Gittins
from gym_bandits.core.rules import forced
from gym_bandits.experiments import compare

HORIZON = 1000


def ours(env_id: str, spec: str, n_runs: int, **arguments: Any) -> Work:
    """Through ``compare``, with its curves."""
    return partial(
        compare, env_id, spec, arguments, n_runs, n_jobs=1, progress=False
    ), n_runs * HORIZON


def theirs(environment: Any, policy: Any, n_runs: int) -> Work:
    """One of pymab's experiments."""
    config = pymab.ExperimentConfig(horizon=HORIZON, n_replicates=n_runs, seed=0, backend="rust")
    experiment = partial(pymab.Experiment, environment=environment, config=config)
    return lambda: experiment(policies={"it": policy}).run(), n_runs * HORIZON


def linear(n_arms: int, d: int) -> Any:
    """The same linear bandit as ours."""
    return pymab.LinearContextualEnvironment(
        theta=np.random.default_rng(0).normal(size=(n_arms, d)),
        context_provider=pymab.GaussianContextProvider(n_arms=n_arms, n_features=d, std=d**-0.5),
        reward_model=pymab.GaussianReward(0.5),
    )


def main() -> None:
    """Print a line for each comparison."""
    board = Scoreboard("ns, ours", "ns, pymab", "pymab / ours")
    agents = {
        "lin-ucb": policies.LinUCBPolicy,
        "lin-thompson": policies.LinearThompsonSamplingPolicy,
    }
    for n_arms, d, n_runs, their_runs, target in [(10, 10, 1000, 10, 25), (2, 117, 100, 1, 6)]:
        for spec, policy in agents.items():
            times = best_times(
                ours("Bandit-Linear-v0", spec, n_runs, n_arms=n_arms, n_features=d),
                theirs(linear(n_arms, d), policy(n_arms=n_arms, n_features=d), their_runs),
            )
            board.add(f"{spec}, K={n_arms}, d={d}", *times, at_least=target)
    means = np.random.default_rng(0).random(10)
    bandit = pymab.BanditEnvironment(means=means, reward_model=pymab.BernoulliReward())
    for spec, policy in {
        "ucb1:window=200": policies.SlidingWindowUCBPolicy(n_arms=10, window_size=200),
        "ucb1:discount=0.99": policies.DiscountedUCBPolicy(n_arms=10, discount_factor=0.99),
    }.items():
        times = best_times(ours("Bandit-Bernoulli-v0", spec, 1000), theirs(bandit, policy, 50))
        board.add(spec, *times, at_least=250)
    board.print()
    for cls, horizons in [
        (BayesOptimal, (200, 360)),
        (FiniteHorizon, (100, 360)),
        (Gittins, (1000,)),
    ]:
        with forced("compiled"):
            cls(2, horizon=2)
        for horizon in horizons:
            start = time.process_time()
            cls(2, horizon=horizon)
            print(f"{cls.name}, horizon {horizon}: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()
