"""UCB1 on Bernoulli arms, as a researcher would write it in JAX or in numba.

Each draws its rewards, breaks ties by index, and keeps the mean regret of every step.
"""

import math
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numba
import numpy as np

Work = tuple[Callable[[], object], int]


@partial(jax.jit, static_argnums=(1, 2, 3))
def _scan(key: jax.Array, n_arms: int, n_runs: int, horizon: int) -> jax.Array:
    """All runs move in step, in single precision. One-hot updates are quicker than scatters."""
    first, rest = jax.random.split(key)
    rates = jax.random.uniform(first, (n_arms, n_runs))

    def step(totals: tuple, inputs: tuple) -> tuple:
        (counts, sums), (t, uniforms) = totals, inputs
        bounds = sums / counts + jnp.sqrt(2 * jnp.log(jnp.maximum(t, 1)) / counts)
        arms = jnp.argmax(jnp.where(counts > 0, bounds, jnp.inf), axis=0)
        pulled = jnp.arange(n_arms)[:, None] == arms
        means = (pulled * rates).sum(axis=0)
        regret = (rates.max(axis=0) - means).mean()
        return (counts + pulled, sums + pulled * (uniforms < means)), regret

    inputs = jnp.arange(horizon), jax.random.uniform(rest, (horizon, n_runs))
    return jax.lax.scan(step, (jnp.zeros_like(rates), jnp.zeros_like(rates)), inputs)[1]


@numba.njit(fastmath=True)
def _loop(rng: np.random.Generator, n_arms: int, n_runs: int, horizon: int) -> np.ndarray:
    """One run after another, with each arm's mean and width kept up to date."""
    regret = np.zeros(horizon)
    reaches = np.sqrt(2 * np.log(np.maximum(np.arange(horizon), 1)))
    for _ in range(n_runs):
        rates = rng.random(n_arms)
        top = rates.max()
        counts, means, widths = np.zeros(n_arms), np.zeros(n_arms), np.zeros(n_arms)
        for t in range(horizon):
            arm, best = t, -1.0
            for k in range(n_arms if t >= n_arms else 0):
                bound = means[k] + reaches[t] * widths[k]
                if bound > best:
                    arm, best = k, bound
            counts[arm] += 1
            means[arm] += ((rng.random() < rates[arm]) - means[arm]) / counts[arm]
            widths[arm] = 1 / math.sqrt(counts[arm])
            regret[t] += top - rates[arm]
    return regret / n_runs


def with_jax(n_arms: int, n_runs: int, horizon: int) -> Work:
    """A compiled ``lax.scan``."""
    key = jax.random.key(0)
    return lambda: np.asarray(_scan(key, n_arms, n_runs, horizon)), n_runs * horizon


def with_numba(n_arms: int, n_runs: int, horizon: int) -> Work:
    """A plain compiled loop."""
    return partial(_loop, np.random.default_rng(0), n_arms, n_runs, horizon), n_runs * horizon
