"""Compares two arms within periods, so that a changing split and a shared drift cancel.

A period's score ``u`` is one arm's total minus its expectation given both arms' total, and ``v`` is
its variance. With equal arms, u/√v has mean 0 and variance 1 whatever came before.
"""

import math
from typing import NamedTuple

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.jit import kernel

_REACH = 40.0  # the largest log ratio; one beyond it is taken as infinite
_HALVINGS = 46


@inlined
def period_score(
    n_a: float, y_a: float, n_b: float, y_b: float, squares: float, ratio: float
) -> tuple[float, float]:
    """Return ``u`` and ``v`` for the hypothesis that a's mean is ``ratio`` times b's.

    ``n`` counts units, ``y`` sums their outcomes, and ``squares`` sums both arms' squared outcomes.
    """
    if n_a == 0 or n_b == 0:
        return 0.0, 0.0
    n, y = n_a + n_b, y_a + y_b
    share, rest = ratio * n_a / (ratio * n_a + n_b), n_b / (ratio * n_a + n_b)
    return y_a * rest - y_b * share, share * rest * max(n * squares - y * y, 0.0) / (n - 1)


class Score(NamedTuple):
    """The evidence that one variant has a higher mean than another. Fields may be arrays.

    Attributes:
        total: The sum of the periods' z scores, divided by the root of the dispersion.
        information: Its variance with equal means: the number of periods, or less with few events.
        dispersion: How much more the periods differ than chance explains; at least 1.
        n_periods: The periods that have both variants.
        ratio: The ratio of the means at which the total would be 0.
    """

    total: Floats
    information: Floats
    dispersion: Floats
    n_periods: Floats
    ratio: Floats

    @property
    def z(self) -> Floats:
        """The total in standard errors. Too little information counts as one period's."""
        return self.total / np.sqrt(np.maximum(self.information, 1))


def compare_pairs(sums: Floats, by_period: bool) -> Score:
    """Compare each variant (a row) with each other one (a column).

    Args:
        sums: Visitors, totals and sums of squares, as ``(3, n_periods, n_variants)``.
        by_period: Whether periods count equally. Otherwise their scores are simply summed.
    """
    return Score(*_compare_pairs(_by_variant(sums), by_period))


def ratios_to(sums: Floats, control: int, by_period: bool) -> Floats:
    """Return each variant's mean over the control's. It is NaN where neither has any events."""
    return _ratios_to(_by_variant(sums), control, by_period)


def totals_at(
    sums: Floats, control: int, by_period: bool, log_ratios: Floats
) -> tuple[Floats, Floats]:
    """Return each variant's total and information against the control, at its own log ratio."""
    return tuple(_totals_at(_by_variant(sums), control, by_period, log_ratios))


def _by_variant(sums: Floats) -> Floats:
    return np.ascontiguousarray(sums.transpose(2, 1, 0), dtype=float)


@subroutine
def _summed(a: Floats, b: Floats, by_period: bool, ratio: float) -> tuple[float, ...]:
    """Return the sums of z, of its variance and of z², and the number of shared periods."""
    total = information = spread = shared = amounts = squares = 0.0
    for p in range(len(a)):
        if a[p, 0] > 0 and b[p, 0] > 0:
            u, v = period_score(a[p, 0], a[p, 1], b[p, 0], b[p, 1], a[p, 2] + b[p, 2], ratio)
            amounts += abs(a[p, 1] + b[p, 1])
            squares += a[p, 2] + b[p, 2]
            # The floor is the variance of one typical event. Without it, sparse periods are skewed.
            floor = (squares / amounts) ** 2 if amounts > 0 and squares > 0 else 1.0
            scale = max(v, floor) if by_period else floor
            total += u / math.sqrt(scale)
            information += v / scale
            spread += u * u / scale
            shared += 1
    return total, information, spread, shared


@subroutine
def _best_ratio(a: Floats, b: Floats, by_period: bool) -> float:
    above = _summed(a, b, by_period, math.exp(-_REACH))[0] > 1e-6
    below = _summed(a, b, by_period, math.exp(_REACH))[0] < -1e-6
    if not (above and below):
        return math.inf if above else 0.0 if below else math.nan
    middle, step = 0.0, _REACH
    for _ in range(_HALVINGS):
        step /= 2
        middle += step * np.sign(_summed(a, b, by_period, math.exp(middle))[0])
    return math.exp(middle)


@kernel
def _compare_pairs(sums: Floats, by_period: bool) -> Floats:
    out = np.empty((5, len(sums), len(sums)))
    for k in range(len(sums)):
        for j in range(k + 1):
            total, information, _, shared = _summed(sums[k], sums[j], by_period, 1.0)
            ratio, dispersion = _best_ratio(sums[k], sums[j], by_period), 1.0
            if shared > 1 and 0 < ratio < math.inf:
                # Around the estimate, so that periods of different size but one ratio agree.
                _, variance, spread, _ = _summed(sums[k], sums[j], by_period, ratio)
                dispersion = max(spread / max(variance * (shared - 1) / shared, 1e-9), 1.0)
            total /= math.sqrt(dispersion)
            for i, value in enumerate((total, information, dispersion, shared, ratio)):
                out[i, k, j] = out[i, j, k] = value
            out[0, j, k], out[4, j, k] = -total, 1 / ratio
    return out


@kernel
def _ratios_to(sums: Floats, control: int, by_period: bool) -> Floats:
    out = np.empty(len(sums))
    for k in range(len(sums)):
        out[k] = _best_ratio(sums[k], sums[control], by_period)
    return out


@kernel
def _totals_at(sums: Floats, control: int, by_period: bool, log_ratios: Floats) -> Floats:
    out = np.empty((2, len(sums)))
    for k in range(len(sums)):
        summed = _summed(sums[k], sums[control], by_period, math.exp(log_ratios[k]))
        out[0, k], out[1, k] = summed[0], summed[1]
    return out
