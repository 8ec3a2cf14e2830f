"""What a step reveals, as envs tell it in ``info`` and as agents learn from it."""

from typing import NamedTuple

import numpy as np

from gym_bandits.core.arrays import Bools, Floats, Indices, Ints
from gym_bandits.core.jit import kernel

RESET = "reset"  # this info came from a reset: no arm was pulled
REDRAWN = "redrawn"  # this episode's bandit is a new one
ARRIVALS = ("counts", "sums", "squared_deviations")  # per arm, of the outcomes that just arrived


class Outcomes(NamedTuple):
    """Groups of outcomes, at most one for each arm of a run, in the order of the runs.

    A run has no group when nothing arrived, and several when several arms had outcomes.
    """

    runs: Indices
    cells: Indices  # the group's place in flattened (n_arms, n_runs) state
    counts: Floats
    sums: Floats
    deviations: Floats  # squared deviations from the group's own mean

    @classmethod
    def one_each(cls, n_runs: int) -> "Outcomes":
        """Return one outcome for each run, whose cells and sums ``fill`` sets."""
        runs = np.arange(n_runs, dtype=np.uint64)
        return cls(runs, runs.copy(), np.ones(n_runs), np.zeros(n_runs), np.zeros(n_runs))

    @classmethod
    def from_arrivals(cls, counts: Floats | Ints, sums: Floats, deviations: Floats) -> "Outcomes":
        """Collect the groups of three ``(n_runs, n_arms)`` arrays, as ``info`` has them."""
        places, values = np.empty((2, counts.size), np.uint64), np.empty((3, counts.size))
        n = _collect(counts, sums, deviations, places, values)
        return cls(places[0, :n], places[1, :n], values[0, :n], values[1, :n], values[2, :n])

    def of_runs(self, keep: Bools) -> "Outcomes":
        """Return the groups of the runs that a mask selects."""
        kept = keep[self.runs]
        runs, cells, counts, sums, deviations = self
        return Outcomes(runs[kept], cells[kept], counts[kept], sums[kept], deviations[kept])


@kernel
def fill(
    arms: Ints, rewards: Floats, n_arms: int, low: float, high: float, cells: Indices, sums: Floats
) -> bool:
    """Set one outcome for each run, and return whether all arms and rewards are in range."""
    n_runs, valid = len(arms), 0
    for run in range(n_runs):
        arm, reward = arms[run], rewards[run]
        cells[run], sums[run] = np.uint32(arm) * np.uint32(n_runs) + np.uint64(run), reward
        valid += (arm >= 0) & (arm < n_arms) & (reward >= low) & (reward <= high)
    return valid == n_runs


@kernel
def _collect(
    counts: Floats, sums: Floats, deviations: Floats, places: Indices, values: Floats
) -> int:
    n_runs, n_arms = counts.shape
    n = np.uint64(0)
    for run in range(n_runs):
        for arm in range(n_arms):
            places[0, n], places[1, n] = run, arm  # kept only if n moves on: no branch
            n += np.uint64((counts[run, arm] != 0) | (sums[run, arm] != 0))
    for i in range(n):
        run, arm = places[0, i], places[1, i]
        places[1, i] = arm * np.uint64(n_runs) + run
        values[0, i], values[1, i] = counts[run, arm], sums[run, arm]
        values[2, i] = deviations[run, arm]
    return int(n)


@kernel
def add_to_means(
    cells: Indices, n: Floats, total: Floats, counts: Floats, sums: Floats, means: Floats
) -> None:
    """Add groups of ``n`` outcomes that sum to ``total``.

    A mean is always sum / count, so arms with the same successes tie exactly, in any order.
    """
    for i in range(len(cells)):
        at = cells[i]
        count, summed = counts.flat[at] + n[i], sums.flat[at] + total[i]
        counts.flat[at], sums.flat[at], means.flat[at] = count, summed, summed / count


@kernel
def add_to_deviations(
    cells: Indices,
    n: Floats,
    total: Floats,
    within: Floats,
    counts: Floats,
    means: Floats,
    deviations: Floats,
) -> None:
    """Merge squared deviations (Chan, Golub and LeVeque 1979). Call it before ``add_to_means``."""
    for i in range(len(cells)):
        at = cells[i]
        count, shift = counts.flat[at], total[i] - n[i] * means.flat[at]
        deviations.flat[at] += within[i] + shift**2 * count / (n[i] * (count + n[i]))
