"""What a step reveals, as envs tell it in ``info`` and as agents learn from it."""

from typing import NamedTuple

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import inlined, kernel

RESET = "reset"  # this info came from a reset: no arm was pulled
REDRAWN = "redrawn"  # this episode's bandit is a new one
ARRIVALS = ("counts", "sums", "squared_deviations")  # per arm, of the outcomes that just arrived


class Outcomes(NamedTuple):
    """Groups of outcomes, at most one for each arm of a run, in the order of the runs.

    A run has no group when nothing arrived, and several when several arms had outcomes.
    """

    runs: Ints
    arms: Ints
    counts: Floats
    sums: Floats
    deviations: Floats  # squared deviations from the group's own mean

    @classmethod
    def template(cls, n_runs: int) -> "Outcomes":
        """Return one outcome for each run, with arms and sums to be filled in."""
        arms, sums = np.zeros(n_runs, dtype=np.int64), np.zeros(n_runs)
        return cls(np.arange(n_runs), arms, np.ones(n_runs), sums, np.zeros(n_runs))

    @classmethod
    def from_arrivals(cls, counts: Floats, sums: Floats, deviations: Floats) -> "Outcomes":
        """Collect the groups of three ``(n_arms, n_runs)`` arrays."""
        return cls(*_nonzero(counts, sums, deviations))

    def of(self, arms: Ints, rewards: Floats) -> "Outcomes":
        """Fill in a template."""
        return Outcomes(self.runs, arms, self.counts, rewards, self.deviations)


@inlined
def cell(arm: int, run: int) -> tuple[np.uint64, np.uint64]:
    """Index ``(n_arms, n_runs)`` state; unsigned, so that numba adds no test for a negative."""
    return np.uint64(arm), np.uint64(run)


@kernel
def _nonzero(
    counts: Floats, sums: Floats, deviations: Floats
) -> tuple[Ints, Ints, Floats, Floats, Floats]:
    n_arms, n_runs = counts.shape
    runs, arms = np.empty(counts.size, dtype=np.int64), np.empty(counts.size, dtype=np.int64)
    found = 0
    for run in range(n_runs):
        for arm in range(n_arms):
            runs[found], arms[found] = run, arm  # kept only if `found` moves on: no branch
            found += counts[arm, run] != 0
    values = np.empty((3, found))
    for i in range(found):
        at = cell(arms[i], runs[i])
        values[0, i], values[1, i], values[2, i] = counts[at], sums[at], deviations[at]
    return runs[:found], arms[:found], values[0], values[1], values[2]


@kernel
def add_to_means(
    runs: Ints, arms: Ints, n: Floats, total: Floats, counts: Floats, sums: Floats, means: Floats
) -> None:
    """Add groups of ``n`` outcomes that sum to ``total``.

    A mean is always sum / count, so arms with the same successes tie exactly, in any order.
    """
    for i in range(len(runs)):
        at = cell(arms[i], runs[i])
        count, summed = counts[at] + n[i], sums[at] + total[i]
        counts[at], sums[at], means[at] = count, summed, summed / count


@kernel
def add_to_deviations(
    runs: Ints,
    arms: Ints,
    n: Floats,
    total: Floats,
    within: Floats,
    counts: Floats,
    means: Floats,
    deviations: Floats,
) -> None:
    """Merge squared deviations (Chan, Golub and LeVeque 1979). Call it before ``add_to_means``."""
    for i in range(len(runs)):
        at = cell(arms[i], runs[i])
        shift = total[i] - n[i] * means[at]
        deviations[at] += within[i] + shift**2 * counts[at] / (n[i] * (counts[at] + n[i]))
