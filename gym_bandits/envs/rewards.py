"""The reward distributions, and the distributions of the arms' means."""

import math

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import inlined, kernel
from gym_bandits.core.streams import derive, normal, uniform

DISTRIBUTIONS = ("normal", "bernoulli", "uniform", "triangular", "inverse-gaussian", "gumbel")
_NORMAL, BERNOULLI, _UNIFORM, _TRIANGULAR, _INVERSE_GAUSSIAN, _GUMBEL = range(6)

MEAN_DISTRIBUTIONS = {  # the distribution, mean and deviation that the arms' means are drawn with
    "uniform": ("uniform", 0.5, math.sqrt(1 / 12)),
    "normal": ("normal", 0.5, math.sqrt(1 / 12)),
    "standard-normal": ("normal", 0.0, 1.0),
}


@inlined
def draw(distribution: int, key: int, index: int, mean: float, sigma: float) -> float:
    """Return draw ``index`` of a stream, with this mean and (unless Bernoulli) this deviation."""
    key = derive(key, index)
    if distribution == _NORMAL:
        return mean + sigma * normal(key)
    if distribution == BERNOULLI:
        return 1.0 if uniform(key) < mean else 0.0
    return _draw_other(distribution, key, mean, sigma)


@kernel
def _draw_other(distribution: int, key: int, mean: float, sigma: float) -> float:
    u = uniform(key)
    if distribution == _UNIFORM:
        return mean + sigma * math.sqrt(12) * (u - 0.5)
    if distribution == _TRIANGULAR:
        return mean + sigma * math.sqrt(6) * (u - uniform(derive(key, 0)))
    if distribution == _GUMBEL:
        return mean - sigma * math.sqrt(6) / math.pi * (math.log(-math.log(u)) + np.euler_gamma)
    # Inverse Gaussian (Michael, Schucany and Haas 1976): the roots are mean × ratio, mean / ratio.
    half = (normal(derive(key, 0)) * sigma / mean) ** 2 / 2
    ratio = 1 + half + math.sqrt(half * (half + 2))
    return mean * ratio if u * (1 + ratio) < 1 else mean / ratio


def draw_means(mean_distribution: str, keys: Ints, n_arms: int) -> Floats:
    """Return ``(n_arms, n_runs)`` means, each run's from its own key."""
    distribution, mean, sigma = MEAN_DISTRIBUTIONS[mean_distribution]
    return _draw_table(DISTRIBUTIONS.index(distribution), keys, n_arms, mean, sigma)


@kernel
def _draw_table(distribution: int, keys: Ints, n_arms: int, mean: float, sigma: float) -> Floats:
    table = np.empty((n_arms, len(keys)))
    for arm in range(n_arms):
        for run in range(len(keys)):
            table[arm, run] = draw(distribution, keys[run], arm, mean, sigma)
    return table


@kernel
def pay(
    distribution: int,
    keys: Ints,
    t: int,
    arms: Ints,
    means: Floats,
    sigmas: Floats,
    best: Floats,
    regret: Floats,
    optimal: Floats,
    rewards: Floats,
) -> None:
    """Fill in the reward and the regret of each run's pull, and whether it was optimal."""
    for run in range(len(arms)):
        rewards[run] = means[np.uint64(arms[run]), run]
    for run in range(len(arms)):
        regret[run] = best[run] - rewards[run]
        optimal[run] = rewards[run] == best[run]
    # The common distributions get loops of their own, in which the choice is compiled away.
    if distribution == BERNOULLI:
        _draw_around(BERNOULLI, keys, t, arms, sigmas, rewards)
    elif distribution == _NORMAL:
        _draw_around(_NORMAL, keys, t, arms, sigmas, rewards)
    else:
        _draw_around(distribution, keys, t, arms, sigmas, rewards)


@inlined
def _draw_around(
    distribution: int, keys: Ints, t: int, arms: Ints, sigmas: Floats, means: Floats
) -> None:
    """Replace each run's mean by a draw."""
    for run in range(len(arms)):
        means[run] = draw(distribution, keys[run], t, means[run], sigmas[np.uint64(arms[run])])
