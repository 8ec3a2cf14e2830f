"""Thompson sampling for rewards of any size."""

from typing import Any, ClassVar

import numpy as np

from agents._agent import SAMPLES
from agents._chance_best import chance_best_normal
from agents._index import IndexAgent, Terms
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.streams import derive, normal


class ThompsonGaussian(IndexAgent, name="thompson-gaussian"):
    """Each arm with its posterior chance of being the best, for normal rewards of known σ.

    Args:
        n_arms: The number of arms.
        sigma: The rewards' standard deviation, taken as known.
        prior_mean: The mean of the normal prior on each arm's mean.
        prior_sigma: Its standard deviation.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    grid: ClassVar = {"sigma": (0.003, 0.01, 0.03, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 2)}

    def __init__(
        self,
        n_arms: int,
        sigma: float = 1.0,
        prior_mean: float = 0.0,
        prior_sigma: float = 1.0,
        **common: Any,
    ) -> None:
        self.sigma = checks.number("sigma", sigma, 1e-9)
        self.prior_mean = checks.number("prior_mean", prior_mean)
        self.prior_sigma = checks.number("prior_sigma", prior_sigma, 1e-9)
        super().__init__(n_arms, **common)

    def posterior(self) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of each arm's posterior."""
        means, deviations = self._posterior()
        return self._by_run(means), self._by_run(deviations)

    def _posterior(self) -> tuple[Floats, Floats]:
        prior_count = (self.sigma / self.prior_sigma) ** 2
        return _update(self._counts, self._sums, prior_count, self.prior_mean, self.sigma)

    def _terms(self) -> Terms:
        return (_sample(self._keys[SAMPLES], self._decisions, *self._posterior()),)

    def _probabilities(self) -> Floats:
        return chance_best_normal(*self._posterior())


@kernel
def _update(
    counts: Floats, sums: Floats, prior_count: float, prior_mean: float, sigma: float
) -> tuple[Floats, Floats]:
    share = 1 / (counts + prior_count)
    return (sums + prior_count * prior_mean) * share, sigma * np.sqrt(share)


@kernel
def _sample(keys: Ints, draw: int, means: Floats, deviations: Floats) -> Floats:
    samples = np.empty_like(means)
    for arm in range(means.shape[0]):
        for run in range(means.shape[1]):
            z = normal(derive(keys[run], draw * len(means) + arm))
            samples[arm, run] = means[arm, run] + deviations[arm, run] * z
    return samples
