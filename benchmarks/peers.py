"""UCB1 on Bernoulli arms, and LinUCB, as a researcher would write them in JAX or in numba.

Each draws its rewards, breaks ties by index, and keeps the mean regret of every step.
"""

import math
from functools import partial

import jax
import jax.numpy as jnp
import numba
import numpy as np
from timing import Work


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


def _step_of_one_run(model: tuple, truth: jax.Array, x: jax.Array, noise: jax.Array) -> tuple:
    """Sherman and Morrison's update of the pulled arm's A⁻¹."""
    inverses, weights = model
    gains, predictions, means = inverses @ x, weights @ x, truth @ x
    arm = jnp.argmax(predictions + jnp.sqrt(gains @ x))
    gain = gains[arm] / (1 + gains[arm] @ x)
    weights = weights.at[arm].add(gain * (means[arm] + noise - predictions[arm]))
    return (inverses.at[arm].add(-jnp.outer(gain, gains[arm])), weights), means.max() - means[arm]


def _step_of_all_runs(model: tuple, truth: jax.Array, x: jax.Array, noise: jax.Array) -> tuple:
    """The same with the run as the last axis. Barriers keep XLA from working values out twice."""
    (inverses, weights), once = model, jax.lax.optimization_barrier
    gains = once(sum(inverses[:, i] * x[i] for i in range(len(x))))
    squares, predictions, means = once(tuple((rows * x).sum(1) for rows in (gains, weights, truth)))
    pulled = jnp.arange(len(means))[:, None] == jnp.argmax(predictions + jnp.sqrt(squares), 0)
    gain = once(gains * (pulled / (1 + squares))[:, None])
    weights += gain * (means + noise - predictions)[:, None]
    regret = means.max(0) - (pulled * means).sum(0)
    return (inverses - gain[:, :, None] * gains[:, None], weights), regret


@partial(jax.jit, static_argnums=range(1, 6))
def _linear_scan(
    key: jax.Array, n_arms: int, d: int, n_runs: int, horizon: int, runs_last: bool
) -> jax.Array:
    def shape(*axes: int) -> tuple[int, ...]:
        return (*axes, n_runs) if runs_last else (n_runs, *axes)

    def step(model: tuple, inputs: tuple) -> tuple:
        play = _step_of_all_runs if runs_last else jax.vmap(_step_of_one_run)
        model, regret = play(model, truth, *inputs)
        return model, regret.mean()

    keys = jax.random.split(key, 3)
    truth = jax.random.normal(keys[0], shape(n_arms, d))
    contexts = jax.random.normal(keys[1], (horizon, *shape(d))) / d**0.5
    noise = 0.5 * jax.random.normal(keys[2], (horizon, n_runs))
    inverses = jnp.zeros(shape(n_arms, d, d)) + (jnp.eye(d)[..., None] if runs_last else jnp.eye(d))
    return jax.lax.scan(step, (inverses, jnp.zeros_like(truth)), (contexts, noise))[1]


def linear_with_jax(n_arms: int, d: int, n_runs: int, horizon: int, runs_last: bool) -> Work:
    """LinUCB under ``vmap``, or tuned with the run as the last axis."""
    arguments = jax.random.key(0), n_arms, d, n_runs, horizon, runs_last
    return lambda: np.asarray(_linear_scan(*arguments)), n_runs * horizon


def with_jax(n_arms: int, n_runs: int, horizon: int) -> Work:
    """A compiled ``lax.scan``."""
    key = jax.random.key(0)
    return lambda: np.asarray(_scan(key, n_arms, n_runs, horizon)), n_runs * horizon


def with_numba(n_arms: int, n_runs: int, horizon: int) -> Work:
    """A plain compiled loop."""
    return partial(_loop, np.random.default_rng(0), n_arms, n_runs, horizon), n_runs * horizon
