"""Compares two variants within periods, so that a changing split and a shared drift cancel.

At a ratio ρ of their means, a period's score is one variant's total minus its expectation given the
total of both. The scores are summed, so periods count by their size. docs/methods.md has the
formulas, with the symbols that are used here.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gym_bandits.core.arrays import Bools, Floats, Ints

WIDEST = 30.0  # the log ratio beyond which a ratio counts as 0 or infinite
_ENOUGH_PERIODS = 5
_ADDED_INFORMATION = 10
_NEWTON_STEPS = 15


class Score(NamedTuple):
    """A summed score S, and its variance t if the ratio that was tested is the true one."""

    total: Floats
    information: Floats


class Pair:
    """One variant against another. Leading axes broadcast, and hold further pairs or tests.

    Args:
        a: The first variant's visitors, totals and sums of squares, as ``(3, ..., n_rows)``. A row
            is a period, or a segment in a period.
        b: The other variant's.
        is_binary: Whether a visitor's outcome is 0 or 1.
        period_starts: Each period's first row, if a period can have several.
    """

    def __init__(
        self, a: Floats, b: Floats, is_binary: bool = True, period_starts: Ints | None = None
    ) -> None:
        self.is_shared = (a[0] > 0) & (b[0] > 0)
        a, b = a * self.is_shared, b * self.is_shared
        self._n_a, self._n_b = np.where(self.is_shared, [a[0], b[0]], 1.0)
        self._y_a, self._y_b, self._starts = a[1], b[1], period_starts
        self._sizes = abs(a[1] + b[1])  # refunds can make a period's total negative
        self._d = _dispersion(a + b, 0.0)
        self._d_a, self._d_b = _dispersion(a, self._d), _dispersion(b, self._d)
        mean = _divided(self._sizes.sum(axis=-1), (a[0] + b[0]).sum(axis=-1))
        unit = np.maximum(self._d, np.sqrt(self._d * mean))
        self._unit = np.where((unit > 0) & (not is_binary), unit, 1.0)

    def score(self, log_ratio: ArrayLike = 0.0) -> Score:
        """Return the evidence that a's mean is more than ``exp(log_ratio)`` times b's."""
        u, g_a, g_b = (terms.sum(axis=-1) for terms in self._terms(log_ratio))
        return Score(u / self._unit, self._information(g_a, g_b))

    def lead(self, log_ratio: ArrayLike = 0.0) -> Score:
        """Return the score once periods that disagree are allowed for.

        φ is then an estimate, so the score is read as Student's t, and given as the normal score
        that is as unlikely.
        """
        (total, information), (factor, freedom) = self.score(log_ratio), self._disagreement
        if not np.any(factor > 1):
            return Score(total, information)
        # As in the bounds, some information is added, or a ratio near 0 could never be ruled out.
        error = np.sqrt(information + _ADDED_INFORMATION)
        t = abs(total) / (np.sqrt(factor) * error)
        z = -scipy.special.ndtri(np.maximum(scipy.special.stdtr(freedom, -t), 1e-300))
        return Score(np.where(factor > 1, np.sign(total) * z * error, total), information)

    def information_by_period(self) -> Floats:
        """Return the information about equal means, as it stood after each period."""
        sums = (self._by_period(g).cumsum(axis=-1) for g in self._terms(0.0)[1:])
        return np.moveaxis(self._information(*(np.moveaxis(g, -1, 0) for g in sums)), 0, -1)

    @cached_property
    def log_ratio(self) -> Floats:
        """The log ratio at which the score is 0. It is NaN where neither variant has any events."""
        is_above, is_below = self._y_a.sum(axis=-1) > 0, self._y_b.sum(axis=-1) > 0
        has_root = is_above & is_below
        x, low, high = (np.full(has_root.shape, start) for start in (0.0, -WIDEST, WIDEST))
        for i in range(_NEWTON_STEPS + 50):  # then halving, which periods of refunds can need
            u, g_a, g_b = (terms.sum(axis=-1) for terms in self._terms(x))
            step = _divided(u, g_a + g_b) * has_root
            if np.all(is_close := np.minimum(abs(step), high - low) < 1e-11):
                break
            low, high = np.where(u > 0, x, low), np.where(u < 0, x, high)
            moved = x + step.clip(-3, 3)
            is_inside = (low < moved) & (moved < high) & (i < _NEWTON_STEPS)
            x = np.select([is_close, is_inside], [x, moved], (low + high) / 2)
        return np.select([has_root, is_above, is_below], [x, np.inf, -np.inf], np.nan)

    @property
    def overdispersion(self) -> Floats:
        """φ: how much more neighbouring periods differ than by chance; 1 if that is doubtful."""
        return self._disagreement[0]

    @cached_property
    def _disagreement(self) -> tuple[Floats, Floats]:
        """φ, and its degrees of freedom."""
        u, v, understatement = self._residuals
        order = np.argsort(v == 0, axis=-1, kind="stable")  # an empty period parts no neighbours
        e, v = (np.take_along_axis(terms, order, axis=-1) for terms in (u, v))
        e_1, e_2, v_1, v_2 = e[..., :-1], e[..., 1:], v[..., :-1], v[..., 1:]
        spread = (_divided(e_2 * v_1 - e_1 * v_2, v_1 + v_2) ** 2).sum(axis=-1)
        factor = _divided(spread, _divided(v_1 * v_2, v_1 + v_2).sum(axis=-1))
        freedom = np.maximum(_divided(v.sum(axis=-1) ** 2, (v**2).sum(axis=-1)) - 1, 1)
        # Among a few periods, a false alarm would leave Student's t with no power at any traffic.
        level = np.where((v > 0).sum(axis=-1) >= _ENOUGH_PERIODS, 0.1, 0.01)
        is_clear = freedom * factor / understatement > scipy.special.chdtri(freedom, level)
        return np.where(is_clear, factor, 1.0), freedom

    @property
    def periods_disagree(self) -> Bools:
        """Whether a ratio of rates differs between periods in any way, by Cochran's test."""
        u, v, understatement = self._residuals
        is_counted = v >= 2  # with fewer events a period's score is far from normal
        statistic = (is_counted * _divided(u**2, v)).sum(axis=-1) / understatement
        return statistic > scipy.special.chdtri(np.maximum(is_counted.sum(axis=-1) - 1, 1), 0.001)

    @cached_property
    def _residuals(self) -> tuple[Floats, Floats, Floats]:
        """Each period's e and v, and the factor by which v is too small if spreads differ."""
        is_finite = np.isfinite(self.log_ratio)
        terms = self._terms(np.where(is_finite, self.log_ratio, 0))
        u, g_a, g_b = (self._by_period(each) * is_finite[..., None] for each in terms)
        v = self._d[..., None] * (g_a + g_b)
        variance = self._information(g_a.sum(axis=-1), g_b.sum(axis=-1)) * self._unit**2
        return u, v, np.maximum(_divided(variance, v.sum(axis=-1)), 1)

    def _terms(self, log_ratio: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """Return each row's u, g_a and g_b."""
        weighted = np.exp(log_ratio)[..., None] * self._n_a
        q, rest = weighted / (weighted + self._n_b), self._n_b / (weighted + self._n_b)
        g = self._sizes * q * rest
        return self._y_a * rest - self._y_b * q, g * rest, g * q

    def _information(self, g_a: Floats, g_b: Floats) -> Floats:
        pooled, separate = self._d * (g_a + g_b), self._d_a * g_a + self._d_b * g_b
        return np.maximum(pooled, separate) / self._unit**2

    def _by_period(self, terms: Floats) -> Floats:
        return terms if self._starts is None else np.add.reduceat(terms, self._starts, axis=-1)


def _dispersion(sums: Floats, without_events: ArrayLike) -> Floats:
    """Return the variance of a total, per unit of that total."""
    n, y, squares = sums
    variance = _divided(np.maximum(n * squares - y**2, 0), n - 1).sum(axis=-1)
    total = abs(y).sum(axis=-1)
    return np.where(total > 0, _divided(variance, total), without_events)


def _divided(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.inf)
