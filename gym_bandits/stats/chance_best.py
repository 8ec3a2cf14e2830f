"""Each arm's chance of being the best under independent posteriors, by numerical integration.

The chance of arm k is ∫ f_k Π_{j≠k} F_j. Simpson's rule walks down from the highest value that any
arm can take, in steps set by the narrowest arm in reach, until one arm is surely higher. So its
cost does not depend on how much the widths differ. Beta posteriors are taken in log odds.
"""

import math

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.maths import exp, log

_REACH = 6.0  # deviations from the mode that hold all but 1e-9 of a normal
_STEP = 0.25  # deviations


@inlined
def fill_chances_beta(a: Floats, b: Floats, chances: Floats) -> None:
    """Fill in the chances under Beta(a, b), with all arrays ``(n_arms, n_runs)``."""
    _fill(True, a, b, chances)


@inlined
def fill_chances_normal(means: Floats, deviations: Floats, chances: Floats) -> None:
    """Fill in the chances under normal posteriors, with all arrays ``(n_arms, n_runs)``."""
    _fill(False, means, deviations, chances)


@subroutine
def _fill(beta: bool, first: Floats, second: Floats, chances: Floats) -> None:
    n_arms, n_runs = first.shape
    a, b = np.empty(n_arms), np.empty(n_arms)
    for run in range(n_runs):
        origin = 0.0 if beta else first[:, run].max()  # keeps precision where means are huge
        for k in range(n_arms):
            a[k], b[k] = first[k, run] - origin, second[k, run]
        integrals = _integrate(beta, a, b)
        total = integrals.sum()
        for k in range(n_arms):
            chances[k, run] = integrals[k] / total


@inlined
def _extent(beta: bool, a: float, b: float) -> tuple[float, float, float, float]:
    """Return a posterior's lowest and highest value, its step, and its log normaliser."""
    if not beta:
        return a - _REACH * b, a + _REACH * b, _STEP * b, math.log(b * math.sqrt(2 * math.pi))
    mode, width = math.log(a / b), math.sqrt(1 / a + 1 / b)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # The tails fall only as exp(a x) and exp(−b x).
    low, high = mode - _REACH * width - 14 / a, mode + _REACH * width + 14 / b
    return low, high, _STEP * min(width, 1.0), log_beta


@inlined
def _densities(beta: bool, x: float, a: Floats, b: Floats, norms: Floats, out: Floats) -> None:
    if beta:
        softplus = max(x, 0.0) + log(1 + exp(-abs(x)))
        for k in range(len(a)):
            out[k] = exp(a[k] * (x - softplus) - b[k] * softplus - norms[k])
    else:
        for k in range(len(a)):
            z = (x - a[k]) / b[k]
            out[k] = exp(-z * z / 2 - norms[k])


@inlined
def _accumulate(chances: Floats, weight: float, density: Floats, below: Floats) -> None:
    """Add weight · f_k · Π_{j≠k} F_j."""
    for k in range(len(below)):
        weight *= below[k]
    for k in range(len(below)):
        chances[k] += weight * density[k] / below[k]


@subroutine
def _integrate(beta: bool, a: Floats, b: Floats) -> Floats:
    n = len(a)
    highs, steps, norms, lowest = np.empty(n), np.empty(n), np.empty(n), -np.inf
    for k in range(n):
        low, highs[k], steps[k], norms[k] = _extent(beta, a[k], b[k])
        lowest = max(lowest, low)
    chances, below, halfway = np.zeros(n), np.ones(n), np.empty(n)
    upper, middle, lower = np.zeros(n), np.empty(n), np.empty(n)
    x = highs.max()
    while x > lowest:
        step = np.inf
        for k in range(n):  # close in gradually on an arm that is not yet in reach
            step = min(step, max(steps[k], (x - highs[k]) / 2))
        step = max(step, abs(x) * 1e-15)
        _densities(beta, x - step / 2, a, b, norms, middle)
        _densities(beta, x - step, a, b, norms, lower)
        _accumulate(chances, step / 6, upper, below)
        for k in range(n):
            halfway[k] = max(
                below[k] - step * (5 * upper[k] + 8 * middle[k] - lower[k]) / 24, 1e-30
            )
            below[k] = max(below[k] - step * (upper[k] + 4 * middle[k] + lower[k]) / 6, 1e-30)
            upper[k] = lower[k]
        _accumulate(chances, step * 4 / 6, middle, halfway)
        _accumulate(chances, step / 6, upper, below)
        x -= step
    return chances
