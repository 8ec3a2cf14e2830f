"""Envs and agents through each interface, on a small and a large input, in ns per decision.

Run ``python benchmarks/interfaces.py``. It needs the extra ``sklearn``.
"""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
from timing import Work, best_times, hold_to_one_core

from gym_bandits.core.rules import forced
from gym_bandits.experiments import compare
from gym_bandits.run.env_lookup import env_config
from gym_bandits.run.registry import resolve

STEPS, RUNS = 300, 200
Case = tuple[str, str, dict[str, Any], str]


def cases(k: int, d: int, n_rows: int) -> Iterator[Case]:
    """Yield a name, an id, its arguments and a spec. The first is the baseline."""
    rng = np.random.default_rng(0)
    arms, rows = {"n_arms": k}, {"n_arms": k, "n_features": d}
    table = rng.normal(size=(n_rows, d)), rng.random((n_rows, k))
    offers = pd.DataFrame(table[0]).add_prefix("x")
    offers = offers.assign(round=np.arange(n_rows) // k, reward=table[1][:, 0])
    columns = {"round_column": "round", "reward_column": "reward"}
    for spec in ("ucb1", "adaptive-moss", "tsallis-inf", "period-thompson", "t3c"):
        yield spec, "Bandit-Bernoulli-v0", arms, spec
    yield "shuffle", "Bandit-Bernoulli-v0", {"means": rng.random(k), "shuffle": True}, "ucb1"
    yield "an adversary", "Bandit-Adversarial-v0", {"rewards": table[1][:STEPS]}, "ucb1"
    yield "a table of rewards", "Bandit-Table-v0", {"table": table}, "lin-ucb"
    yield "without replacement", "Bandit-Table-v0", {"table": table, "replace": False}, "lin-ucb"
    yield "candidates", "Bandit-Candidates-v0", {"table": offers, **columns}, "lin-ucb"
    yield "arms with features", "Bandit-ArmFeatures-v0", rows, "lin-ucb"
    yield "shared Thompson", "Bandit-ArmFeatures-v0", rows, "lin-thompson"
    yield "square-cb", "Bandit-Linear-v0", rows, "square-cb"


def in_a_loop(env_id: str, kwargs: dict[str, Any], spec: str, n_runs: int | None) -> Work:
    """A user's own loop over a single env, or over a vector env."""
    config = env_config(env_id, kwargs, STEPS)
    make = gym.make if n_runs is None else partial(gym.make_vec, num_envs=n_runs)
    env = make(env_id, **config.given)
    agent = resolve(spec, spec, config).factory(n_arms=config.problem.n_arms, n_runs=n_runs, seed=0)

    def run() -> None:
        obs, info = env.reset(seed=0)
        agent.reset()
        for _ in range(STEPS):
            arm = agent.act(obs, info.get("action_mask"))
            obs, reward, _, _, info = env.step(arm)
            agent.update(arm, reward, info)

    return run, STEPS * (n_runs or 1)


def main(*only: str) -> None:
    """Print a line for each case, or for those whose names are given."""
    hold_to_one_core()
    print(f"{'':32}{'compare':>12}{'with decisions':>16}{'vector env':>12}{'single env':>12}")
    for k, d, n_rows in (3, 4, 2000), (40, 30, 40_000):
        for name, env_id, kwargs, spec in cases(k, d, n_rows):
            if only and name not in only:
                continue
            n = 2 if spec == "square-cb" else RUNS
            study = partial(compare, env_id, spec, kwargs, horizon=STEPS, n_jobs=1, progress=False)
            few = max(n // 10, 2)
            a, b, c, e = best_times(
                (partial(study, n_runs=n), n * STEPS),
                (partial(study, n_runs=few, keep_decisions=True), few * STEPS),
                in_a_loop(env_id, kwargs, spec, n),
                in_a_loop(env_id, kwargs, spec, None),
                rounds=1,
            )
            print(f"{f'{name}, {k} arms':32}{a:12,.0f}{b:16,.0f}{c:12,.0f}{e:12,.0f}", flush=True)


if __name__ == "__main__":
    with forced("compiled"):
        main(*sys.argv[1:])
