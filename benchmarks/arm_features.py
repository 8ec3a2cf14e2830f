"""Shared LinUCB and SquareCB against their peers.

Each side draws its own features and rewards, but for Vowpal Wabbit, which reads them from a file.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import vowpalwabbit
from coba.learners import LinUCBLearner
from contextualbandits.online import EpsilonGreedy
from mabwiser.mab import MAB, LearningPolicy, NeighborhoodPolicy
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits
from timing import Scoreboard, Work, best_times

from gym_bandits.agents import SquareCB
from gym_bandits.agents.square_cb import fits_around
from gym_bandits.experiments import compare

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))

import products  # noqa: F401  (registers Products-v0)

STEPS, RUNS = 200, 10


@partial(jax.jit, static_argnums=(1, 2, 3))
def _scan(key: jax.Array, n_arms: int, d: int, n_runs: int) -> jax.Array:
    """All runs move in step, in single precision, with Sherman and Morrison's update."""
    truth, runs = jax.random.normal(key, (n_runs, d)), jnp.arange(n_runs)

    def step(model: tuple, key: jax.Array) -> tuple:
        (inverse, weights), (first, second) = model, jax.random.split(key)
        rows = jax.random.normal(first, (n_runs, n_arms, d)) / d**0.5
        solved, means = rows @ inverse, jnp.einsum("rkd,rd->rk", rows, truth)
        squares, predictions = (solved * rows).sum(axis=2), jnp.einsum("rkd,rd->rk", rows, weights)
        at = runs, jnp.argmax(predictions + jnp.sqrt(squares), axis=1)
        gain = solved[at] / (1 + squares[at])[:, None]
        residual = means[at] + 0.5 * jax.random.normal(second, (n_runs,)) - predictions[at]
        model = inverse - gain[:, :, None] * solved[at][:, None], weights + gain * residual[:, None]
        return model, (means.max(axis=1) - means[at]).mean()

    start = jnp.tile(jnp.eye(d), (n_runs, 1, 1)), jnp.zeros((n_runs, d))
    return jax.lax.scan(step, start, jax.random.split(key, STEPS))[1]


def with_coba(n_arms: int, d: int, n_steps: int) -> None:
    """Its LinUCB on the arms' features alone."""
    rng, learner = np.random.default_rng(0), LinUCBLearner(features=["a"])
    truth = rng.normal(size=d)
    for _ in range(n_steps):
        row, chance = learner.predict(None, (rng.normal(size=(n_arms, d)) / d**0.5).tolist())
        learner.learn(None, row, truth @ row + 0.5 * rng.normal(), chance)


def with_vowpal_wabbit(n_arms: int, d: int, path: Path) -> Work:
    """Its default learner, with all of the work in C++."""
    rng, rounds = np.random.default_rng(0), []
    for _ in range(n_steps := 200_000 // n_arms):
        rows = rng.normal(size=(n_arms, d)) / d**0.5
        lines = ["| " + " ".join(f"{i}:{x:.3g}" for i, x in enumerate(row)) for row in rows]
        lines[0] = f"0:{rng.normal():.3g}:{1 / n_arms} {lines[0]}"
        rounds.append("\n".join(lines))
    path.write_text("\n\n".join(rounds) + "\n\n", encoding="utf-8")
    options = ["--cb_explore_adf", "--quiet", "-d", str(path)]
    return lambda: vowpalwabbit.Workspace(arg_list=options).finish(), n_steps


def shared_linucb() -> None:
    """Print the time of a decision against each peer, and against a tenth of the arms."""
    board = Scoreboard("ns, ours", "ns, other", "ratio")

    def ours(n_arms: int, d: int, n_runs: int) -> Work:
        bandit = {"n_arms": n_arms, "n_features": d, "horizon": STEPS}
        study = partial(compare, "Bandit-ArmFeatures-v0", "lin-ucb", bandit, n_runs, n_jobs=1)
        return partial(study, progress=False), n_runs * STEPS

    for n_arms, d, n_runs in [(10, 15, 500), (1000, 20, 16)]:
        scan = partial(_scan, jax.random.key(0), n_arms, d, n_runs)
        with tempfile.TemporaryDirectory() as folder:
            peers = {
                "a JAX scan": (lambda scan=scan: np.asarray(scan()), n_runs * STEPS),
                "Vowpal Wabbit": with_vowpal_wabbit(n_arms, d, Path(folder, "rounds.txt")),
                "coba": (partial(with_coba, n_arms, d, 20_000 // n_arms), 20_000 // n_arms),
            }
            own, *others = best_times(ours(n_arms, d, n_runs), *peers.values())
        for name, other in zip(peers, others, strict=True):
            board.add(f"K={n_arms}, d={d}: {name}", own, other, at_least=2)
    board.add("K=100: K=1000", *best_times(ours(100, 20, 64), ours(1000, 20, 16)), at_most=12)
    board.print()


def on_products(new_peer: Callable[[int], tuple[Any, Any]], seed: int) -> float:
    """Return a peer's regret. It is fitted when ours is, and also predicts in between at once."""
    rng, (fit, predict), n = np.random.default_rng(seed), new_peer(seed), 2000
    x = rng.normal(size=(n, 4))
    means = 1 / (1 + np.exp(-3 * x * np.roll(x, -1, axis=1)))
    paid, arms, t = 1.0 * (rng.random((n, 1)) < means), np.arange(n) % 4, 20
    while t < n:
        fit(x[:t], arms[:t], paid[np.arange(t), arms[:t]])
        stop = fits_around(t)[1]
        arms[t:stop], t = predict(x[t:stop]), stop
    return (means.max(axis=1) - means[np.arange(n), arms]).sum()


def contextualbandits(seed: int) -> tuple[Any, Any]:
    """Its ε-greedy, with the same model."""
    peer = EpsilonGreedy(KernelRidge(kernel="rbf"), 4, random_state=seed, njobs=1)
    return peer.fit, peer.predict


def mabwiser(seed: int) -> tuple[Any, Any]:
    """Its Thompson sampling among 20 neighbours."""
    peer = MAB(
        [0, 1, 2, 3], LearningPolicy.ThompsonSampling(), NeighborhoodPolicy.KNearest(20), seed
    )
    return lambda x, arms, rewards: peer.fit(arms, rewards, x), peer.predict


def square_cb() -> None:
    """Print the regret and the CPU seconds of a run on the Products problem."""

    def ours(model: Any, n_runs: int = RUNS, **kwargs: int) -> Any:
        agents = {"it": partial(SquareCB, model=model)}
        return compare("Products-v0", agents, kwargs, n_runs, progress=False)["it"].total_regret

    works = {
        "SquareCB, KernelRidge": partial(ours, KernelRidge(kernel="rbf")),
        "SquareCB, default": partial(ours, None),
        "contextualbandits": lambda: [
            on_products(contextualbandits, s) for s in range(1, RUNS + 1)
        ],
        "MABWiser": lambda: [on_products(mabwiser, seed) for seed in range(1, RUNS + 1)],
        "SquareCB, default, 10,000 steps": partial(ours, None, 2, horizon=10_000),
        "SquareCB, default, 100,000 steps": partial(ours, None, 2, horizon=100_000),
    }
    ours(None, 2)  # compiles
    for name, work in works.items():
        start, regrets = time.process_time(), work()
        seconds, error = (time.process_time() - start) / len(regrets), np.std(regrets, ddof=1)
        print(
            f"{name:34}regret {np.mean(regrets):.0f} ± {error / len(regrets) ** 0.5:.0f}, "
            f"{seconds:.2f} s"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers' own
    with threadpool_limits(1):
        shared_linucb()
        square_cb()
