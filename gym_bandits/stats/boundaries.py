"""Bounds that a sum of normal scores crosses, on either side, only with a given probability."""

from functools import cache

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gym_bandits.core.arrays import Floats

_CELLS, _REACH = 4096, 8.0  # a grid for the sum, and its reach in final standard deviations
_WIDTH = 2 * _REACH / _CELLS
_EDGES = np.arange(_CELLS // 2 + 1) * _WIDTH  # of the cells above zero
_DECAY = (1 - np.cos(2 * np.pi * np.fft.rfftfreq(_CELLS))) / _WIDTH**2
_NEGLIGIBLE = 1e-9  # a probability that rounding on the grid would spoil


def mixture_bound(information: ArrayLike, tuning: float | Floats, level: float) -> Floats:
    """Return Robbins' normal mixture bound, which holds at any number of looks.

    Args:
        information: The variance of the sum so far.
        tuning: The mixture's prior precision. The bound is tightest at about eight times this.
        level: The most probability of ever crossing it.
    """
    padded = np.asarray(information) + tuning
    return np.sqrt(padded * np.log(padded / (tuning * level**2)))


def spending_bound(information: Floats, spent: Floats) -> float:
    """Return Lan and DeMets' bound on z at the latest look.

    Args:
        information: The variance of the sum at each look so far.
        spent: The probability of having crossed by each of them.
    """
    shares = np.diff(spent, prepend=0)
    if shares[-1] < _NEGLIGIBLE or information[-1] <= 0:
        return float(-scipy.special.ndtri(max(shares[-1], 1e-300) / 2))
    tail, bound = _start(), _REACH
    for step, share in zip(np.diff(information, prepend=0) / information[-1], shares, strict=True):
        tail = _spread(tail, step)
        bound = float(np.interp(share, tail[::-1], _EDGES[::-1]))
        tail = np.maximum(tail - share, 0)
    return bound


@cache
def pocock(n_looks: int, level: float) -> float:
    """Return the z that is reached, at one of some equally spaced looks, with this probability."""

    def excess(z: float) -> float:
        tail = _start()
        for look in range(1, n_looks + 1):
            tail = _spread(tail, 1 / n_looks)
            tail = np.maximum(tail - np.interp(z * np.sqrt(look / n_looks), _EDGES, tail), 0)
        return 1 - level - tail[0]

    single, bonferroni = -scipy.special.ndtri([level / 2, level / (2 * n_looks)])
    return float(scipy.optimize.brentq(excess, single - 0.01, bonferroni + 0.01, xtol=1e-6))


def _start() -> Floats:
    """A sum's distribution is kept as the chance of not having crossed and lying past each edge."""
    return (_EDGES == 0).astype(float)


def _spread(tail: Floats, variance: float) -> Floats:
    """Add a normal step to the sum."""
    masses = -np.diff(tail)
    spectrum = np.fft.rfft(np.concatenate([masses, masses[::-1]])) * np.exp(-variance * _DECAY)
    masses = np.maximum(np.fft.irfft(spectrum)[: len(masses)], 0)
    return np.append(masses[::-1].cumsum()[::-1], 0)
