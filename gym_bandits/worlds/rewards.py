"""The reward distributions, and the distributions of the arms' means."""

import math
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.helpers import inlined
from gym_bandits.core.maths import squared
from gym_bandits.core.streams import derive, normal, normal_table, uniform, uniform_table

DISTRIBUTIONS = ("normal", "bernoulli", "uniform", "triangular", "inverse-gaussian", "gumbel")
_NORMAL, _BERNOULLI, _UNIFORM, _TRIANGULAR, _INVERSE_GAUSSIAN, _GUMBEL = range(6)

MEAN_DISTRIBUTIONS = {  # the distribution, mean and deviation that the arms' means are drawn with
    "uniform": ("uniform", 0.5, math.sqrt(1 / 12)),
    "normal": ("normal", 0.5, math.sqrt(1 / 12)),
    "standard-normal": ("normal", 0.0, 1.0),
}

# How many deviations from its mean a draw can lie, but for a chance under 1e-15.
REACH = {"normal": 8, "uniform": math.sqrt(3), "triangular": math.sqrt(6), "gumbel": 27}


@inlined
def bernoulli(key: int, mean: float) -> float:
    """Draw 1 with probability ``mean``, and else 0."""
    return 1.0 if uniform(key) < mean else 0.0


@inlined
def _spread_evenly(u: Any, mean: float, sigma: float) -> Any:
    return mean + sigma * math.sqrt(12) * (u - 0.5)


@inlined
def draw(distribution: int, key: int, mean: float, sigma: float) -> float:
    """Draw from one of ``DISTRIBUTIONS``, with this mean and (unless Bernoulli) this deviation."""
    if distribution == _NORMAL:
        return mean + sigma * normal(key)
    if distribution == _BERNOULLI:
        return bernoulli(key, mean)
    u = uniform(key)
    if distribution == _UNIFORM:
        return _spread_evenly(u, mean, sigma)
    if distribution == _TRIANGULAR:
        return mean + sigma * math.sqrt(6) * (u - uniform(derive(key, 0)))
    if distribution == _GUMBEL:
        return mean - sigma * math.sqrt(6) / math.pi * (math.log(-math.log(u)) + np.euler_gamma)
    # Inverse Gaussian (Michael, Schucany and Haas 1976): the roots are mean × ratio, mean / ratio.
    half = squared(normal(derive(key, 0)) * sigma / mean) / 2
    ratio = 1 + half + math.sqrt(half * (half + 2))
    return mean * ratio if u * (1 + ratio) < 1 else mean / ratio


def draw_means(mean_distribution: str, keys: Ints, n_arms: int) -> Floats:
    """Return ``(n_arms, n_runs)`` means, each run's from its own key."""
    distribution, mean, sigma = MEAN_DISTRIBUTIONS[mean_distribution]
    if distribution == "uniform":
        return _spread_evenly(uniform_table(keys, n_arms), mean, sigma)
    return mean + sigma * normal_table(keys, n_arms)
