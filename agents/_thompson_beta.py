"""Thompson sampling for successes and failures."""

from typing import Any

import numpy as np

from agents._agent import SAMPLES
from agents._chance_best import chance_best_beta
from agents._index import IndexAgent, Terms
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.samplers import beta_odds
from gym_bandits.core.streams import derive


class ThompsonBeta(IndexAgent, name="thompson"):
    """Each arm with its posterior chance of being the best, for rewards in [0, 1].

    Thompson (1933). The posterior is Beta(prior_alpha + successes, prior_beta + failures); a reward
    between 0 and 1 counts as that fraction of a success.

    Args:
        n_arms: The number of arms.
        prior_alpha: The prior's successes.
        prior_beta: The prior's failures.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    bounded = True

    def __init__(
        self, n_arms: int, prior_alpha: float = 1.0, prior_beta: float = 1.0, **common: Any
    ) -> None:
        self.prior_alpha = checks.number("prior_alpha", prior_alpha, 0.01, 1e9)
        self.prior_beta = checks.number("prior_beta", prior_beta, 0.01, 1e9)
        super().__init__(n_arms, **common)

    def posterior(self) -> tuple[Floats, Floats]:
        """Return the two parameters of each arm's Beta posterior."""
        a, b = self._posterior()
        return self._by_run(a), self._by_run(b)

    def _posterior(self) -> tuple[Floats, Floats]:
        return self.prior_alpha + self._sums, self.prior_beta + (self._counts - self._sums)

    def _terms(self) -> Terms:
        return (_sample(self._keys[SAMPLES], self._decisions, *self._posterior()),)

    def _probabilities(self) -> Floats:
        return chance_best_beta(*self._posterior())


@kernel
def _sample(keys: Ints, draw: int, a: Floats, b: Floats) -> Floats:
    odds = np.empty_like(a)
    for arm in range(a.shape[0]):
        for run in range(a.shape[1]):
            odds[arm, run] = beta_odds(
                derive(keys[run], draw * len(a) + arm), a[arm, run], b[arm, run]
            )
    return odds
