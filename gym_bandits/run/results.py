"""What one agent's runs leave behind."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.stats.estimate import Estimate

CURVES = ("regret", "optimal_share", "reward", "cumulative_regret", "cumulative_reward")


class Curve(NamedTuple):
    """A mean over runs and its standard error, after each number of pulls."""

    pulls: Ints
    mean: Floats
    error: Floats


@dataclass(frozen=True, eq=False)
class Result:
    """One agent's runs in one env.

    Attributes:
        per_run: Arrays with the run as their first axis.
        pulls: Where the curves have their points.
        moments: For each point and each of ``CURVES``, the mean over runs and the squared
            deviations from it.
    """

    per_run: Mapping[str, Floats] = field(repr=False)
    pulls: Ints = field(repr=False)
    moments: Floats = field(repr=False)

    @property
    def n_runs(self) -> int:
        """The number of runs."""
        return len(self.total_regret)

    @property
    def total_regret(self) -> Floats:
        """Each run's loss against always pulling the best arm, from expected rewards."""
        return self.per_run["total_regret"]

    @property
    def total_reward(self) -> Floats:
        """Each run's sum of rewards."""
        return self.per_run["total_reward"]

    @property
    def optimal_share(self) -> Floats:
        """Each run's share of pulls on a best arm."""
        return self.per_run["optimal_share"]

    def estimate(self, measure: str = "total_regret") -> Estimate:
        """Return the mean of one of ``per_run`` and its error."""
        return Estimate.of(self.per_run[checks.one_of("measure", measure, self.per_run)])

    def estimates(self, measure: str) -> list[Estimate]:
        """Return an estimate for each column, such as each arm, of one of ``per_run``."""
        columns = self.per_run[checks.one_of("measure", measure, self.per_run)].T
        return [Estimate.of(column) for column in columns]

    def minus(self, other: "Result", measure: str = "total_regret") -> Estimate:
        """Return the paired difference from another agent's result on the same runs."""
        checks.one_of("measure", measure, self.per_run)
        return Estimate.of(self.per_run[measure] - other.per_run[measure])

    def curve(self, name: str) -> Curve:
        """Return one of ``CURVES``. The first three are averages per pull since the last point."""
        mean, deviations = self.moments[:, CURVES.index(checks.one_of("curve", name, CURVES))].T
        n = self.n_runs
        return Curve(self.pulls, mean, np.sqrt(deviations / (n * (n - 1) or np.nan)))

    @classmethod
    def join(cls, blocks: Iterable["Result"]) -> "Result":
        """Put consecutive blocks of runs together, holding one block's curves at a time."""
        blocks = iter(blocks)
        first = next(blocks)
        per_run, moments, n = [first.per_run], first.moments.copy(), first.n_runs
        for block in blocks:
            shift = block.moments[..., 0] - moments[..., 0]
            share = block.n_runs / (n + block.n_runs)
            moments[..., 0] += shift * share
            moments[..., 1] += block.moments[..., 1] + shift**2 * n * share
            per_run.append(block.per_run)
            n += block.n_runs
        joined = {name: np.concatenate([part[name] for part in per_run]) for name in per_run[0]}
        return cls(joined, first.pulls, moments)


Results = Mapping[str, Result]
"""Agents' results on the same runs, by label."""


def ranking(results: Results) -> list[str]:
    """Return the labels from the least mean regret to the most."""
    return sorted(results, key=lambda label: results[label].total_regret.mean())


def leaders(results: Results) -> list[str]:
    """Return the agent of least regret, then those that the runs cannot tell from it."""
    best, *others = ranking(results)
    return [best, *(label for label in others if not results[label].minus(results[best]).is_clear)]
