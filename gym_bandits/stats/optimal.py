"""Tables for optimal play on Bernoulli arms with Beta(a, b) priors.

An index is the best ratio R/W of expected reward to expected time over all rules for stopping. One
sweep finds the best rule against a fixed alternative λ for every state at once. Its ratio is a
lower bound whose error is of second order in λ's distance from the index, so a grid of λ suffices.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.helpers import Function, inlined
from gym_bandits.core.progress import progress_bar
from gym_bandits.core.rules import run_kernel

_TIE = 1e-13  # relative
_SLOW = 5e8  # cells, which take about a second


def _in_turns(kernel: Function, turns: Sequence[Any], n_cells: float, *arguments: Any) -> None:
    """Call a kernel once per turn. In between, Ctrl-C is noticed and progress is shown."""
    with progress_bar("Planning", len(turns), n_cells > _SLOW) as advance:
        for turn in turns:
            run_kernel(kernel, n_cells, turn, *arguments)
            advance(1)


def _alternatives(n: int) -> Floats:
    """Return values of λ in (0, 1), which lie closer near the ends, as posteriors do."""
    return np.sin(np.pi / 2 * (np.arange(n) + 0.5) / n) ** 2


@inlined
def triangle(n: int) -> int:
    """Return where the states with ``n`` outcomes start, each n having n + 1."""
    return n * (n + 1) // 2


@inlined
def _step_back(
    n: int, a: float, b: float, gamma: float, alternative: float, after: Floats, now: Floats
) -> None:
    """Fill in R and W for a pull after ``n`` outcomes, given those that follow it."""
    share = 1 / (a + b + n)
    for s in range(n + 1):
        p = (a + s) * share
        won = 1.0 if after[0, s + 1] > alternative * after[1, s + 1] else 0.0
        lost = 1.0 if after[0, s] > alternative * after[1, s] else 0.0
        up, down = gamma * p * won, gamma * (1 - p) * lost
        now[0, s] = p + up * after[0, s + 1] + down * after[0, s]
        now[1, s] = 1 + up * after[1, s + 1] + down * after[1, s]


@inlined
def _raise_to_ratios(row: Floats, now: Floats) -> None:
    for s in range(len(row)):
        row[s] = max(row[s], now[0, s] / now[1, s])


@lru_cache(maxsize=4)
def gittins_table(most: int, a: float, b: float, gamma: float) -> Floats:
    """Return the index after n ≤ ``most`` outcomes with s successes, at ``triangle(n) + s``."""
    table = np.zeros(triangle(most + 1))
    depth, alternatives = most + math.ceil(5 / (1 - gamma)), _alternatives(600).tolist()
    _in_turns(_fill_gittins, alternatives, 300 * depth**2, table, most, depth, a, b, gamma)
    return table


def _fill_gittins(
    alternative: float, table: Floats, most: int, depth: int, a: float, b: float, gamma: float
) -> None:
    after, now = np.empty((2, depth + 1)), np.empty((2, depth + 1))
    for s in range(depth + 1):  # from here on, the mean is taken as known
        after[0, s], after[1, s] = (a + s) / (a + b + depth) / (1 - gamma), 1 / (1 - gamma)
    for n in range(depth - 1, -1, -1):
        _step_back(n, a, b, gamma, alternative, after, now)
        if n <= most:
            _raise_to_ratios(table[triangle(n) : triangle(n + 1)], now)
        after, now = now, after


@inlined
def tetrahedron(n: int) -> int:
    """Return the sum of ``triangle`` up to ``n``."""
    return n * (n + 1) * (n + 2) // 6


@lru_cache(maxsize=2)
def finite_horizon_table(horizon: int, a: float, b: float) -> np.ndarray:
    """Return the index of an arm with n outcomes and s successes, when m ≥ 1 pulls are left.

    It is at ``tetrahedron(n + m − 1) + triangle(n) + s``.
    """
    table = np.zeros(tetrahedron(horizon), dtype=np.float32)
    alternatives, ends = _alternatives(600 if horizon <= 150 else 250), range(1, horizon + 1)
    _in_turns(_fill_finite_horizon, ends, len(alternatives) * table.size, table, a, b, alternatives)
    return table


def _fill_finite_horizon(end: int, table: Floats, a: float, b: float, alternatives: Floats) -> None:
    after, now = np.empty((2, end + 1)), np.empty((2, end + 1))
    for alternative in alternatives:
        after[:] = 0.0
        for n in range(end - 1, -1, -1):
            _step_back(n, a, b, 1.0, alternative, after, now)
            start = tetrahedron(end - 1) + triangle(n)
            _raise_to_ratios(table[start : start + n + 1], now)
            after, now = now, after


@lru_cache(maxsize=2)
def two_arm_optimum(horizon: int, a: float, b: float) -> tuple[float, np.ndarray]:
    """Return the most expected successes in ``horizon`` pulls, and the rule that earns them.

    After t pulls, of which the first arm had n with s successes, row ``tetrahedron(t) + triangle(n)
    + s`` has two numbers. The first arm is better if the second has fewer successes than the first
    number, and worse if it has at least the second. Between them the arms tie.
    """
    rule = np.empty((tetrahedron(horizon), 2), dtype=np.int16)
    # A layer holds the values at one t: for each n, a matrix by the two arms' successes.
    layers = np.zeros((2, tetrahedron(horizon + 1)))
    _in_turns(_fill_two_arm_rule, range(horizon)[::-1], horizon**4 / 24, rule, layers, a, b)
    return layers.item(0), rule


def _fill_two_arm_rule(t: int, rule: Ints, layers: Floats, a: float, b: float) -> None:
    values, later, start, same = layers[t % 2], layers[1 - t % 2], 0, 0
    for n in range(t + 1):
        width, more = t - n + 1, same + (n + 1) * (t - n + 2)
        for s in range(n + 1):
            row = tetrahedron(t) + triangle(n) + s
            rule[row, 0], rule[row, 1] = _fill_row(
                values[start + s * width :][:width],
                later[more + s * width :],
                later[same + s * (width + 1) :],
                (a + s) / (a + b + n),
                a,
                1 / (a + b + t - n),
            )
        start, same = start + (n + 1) * width, more


@inlined
def _fill_row(
    values: Floats, after_first: Floats, after_second: Floats, p: float, a: float, share: float
) -> tuple[int, int]:
    width, n_better, n_not_worse = len(values), 0, 0
    after_success = after_first[width:]
    for s in range(width):
        q = (a + s) * share
        first = p * (1 + after_success[s]) + (1 - p) * after_first[s]
        second = q * (1 + after_second[s + 1]) + (1 - q) * after_second[s]
        values[s] = max(first, second)
        n_better += first > second * (1 + _TIE)
        n_not_worse += second <= first * (1 + _TIE)
    return n_better, n_not_worse
