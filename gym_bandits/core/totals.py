"""Running totals by arm, which agents and the "statistics" observation both keep."""

from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined
from gym_bandits.core.step import Outcomes
from gym_bandits.core.struct import Struct


@inlined
def add_to_means(state: Struct, arm: int, run: int, count: float, total: float) -> None:
    """Add outcomes to ``state.counts``, ``sums`` and ``means``.

    A mean is always sum / count, so arms with the same successes tie exactly, in any order.
    """
    count, total = state.counts[arm, run] + count, state.sums[arm, run] + total
    state.counts[arm, run], state.sums[arm, run] = count, total
    state.means[arm, run] = total / count


@inlined
def add_to_deviations(state: Struct, outcomes: Outcomes) -> None:
    """Merge squared deviations (Chan, Golub and LeVeque 1979). Call it before ``add_to_means``."""
    for i in range(outcomes.n):
        arm, run, n = outcomes.arms[i], outcomes.runs[i], outcomes.counts[i]
        count, shift = state.counts[arm, run], outcomes.sums[i] - n * state.means[arm, run]
        between = shift * shift * count / (n * (count + n))
        state.deviations[arm, run] += outcomes.deviations[i] + between


@inlined
def between(count: float, total: float, other_count: float, other_total: float) -> float:
    """Return the squared deviations that two groups gain when they are merged."""
    shift = other_total * count - total * other_count
    return shift * shift / max(count * other_count * (count + other_count), 1e-300)


def with_ones(deviations: Any, count: Any, total: Any, n_turned: Any) -> Any:
    """Return some rewards' squared deviations once so many of them have turned from 0 to 1."""
    gain = n_turned * (1 - (2 * total + n_turned) / np.maximum(count, 1e-300))
    return np.maximum(deviations + gain, 0)


@inlined
def count_outcomes(state: Struct, totals: Floats) -> None:
    """Put each run's number of outcomes, over all arms, in ``totals``."""
    for run in range(state.n_runs):
        totals[run] = 0.0
    for arm in range(state.n_arms):
        for run in range(state.n_runs):
            totals[run] += state.counts[arm, run]


@inlined
def add_counts_by_run(outcomes: Outcomes, totals: Floats) -> None:
    """Add each run's number of new outcomes to its total."""
    if outcomes.is_one_per_run:
        for run in range(len(totals)):
            totals[run] += 1
    else:
        for i in range(outcomes.n):
            totals[outcomes.runs[i]] += outcomes.counts[i]


@inlined
def put_group(
    outcomes: Outcomes, n: int, run: int, arm: int, count: float, total: float, deviations: float
) -> int:
    """Write group ``n`` of outcomes, and return the new number of groups.

    An empty group is written too, which needs no branch, but is not counted.
    """
    at = np.uint64(n)
    outcomes.runs[at], outcomes.arms[at], outcomes.counts[at] = run, arm, count
    outcomes.sums[at], outcomes.deviations[at] = total, deviations
    return n + int(count > 0)


@inlined
def binary_deviations(count: float, successes: float) -> float:
    """Return the squared deviations of outcomes that are 0 or 1."""
    return successes * (count - successes) / max(count, 1.0)
