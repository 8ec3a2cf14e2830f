"""Bounds that a sum of standard normal scores crosses only with a given probability."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from gym_bandits.core.arrays import Floats


def mixture_bound(information: ArrayLike, tuning: float, level: float) -> Floats:
    """Return Robbins' normal mixture bound, which holds at any number of looks.

    Args:
        information: The variance of the sum so far.
        tuning: The mixture's prior precision. The bound is tightest at about eight times this.
        level: The most probability of ever crossing it, on either side.
    """
    padded = np.asarray(information) + tuning
    return np.sqrt(padded * np.log(padded / (tuning * level**2)))


@cache
def obrien_fleming(n_looks: int, level: float = 0.05) -> float:
    """Return c such that |sum| reaches c·√n_looks, at one of equal looks, with this probability."""
    root = np.sqrt(n_looks)
    nodes, weights = special.roots_legendre(int(14 * root) + 20)

    def excess(c: float) -> float:
        x, scale = c * root * nodes, np.sqrt(c * root * weights)
        density = np.exp(-0.5 * np.subtract.outer([0, *x], x) ** 2) / np.sqrt(2 * np.pi)
        values, vectors = np.linalg.eigh(scale[:, None] * density[1:] * scale)
        first, last = (scale * density[0]) @ vectors, scale @ vectors
        return 1 - level - float(first * values ** (n_looks - 1) @ last)

    single, continuous = -special.ndtri([level / 2, level / 4])
    return float(optimize.brentq(excess, single - 0.01, continuous + 0.01, xtol=1e-6))
