"""The three rules by which an A/B test names a winner."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gym_bandits.core.arrays import Floats
from gym_bandits.stats.boundaries import mixture_bound, obrien_fleming

LEVEL = 0.05
_YEAR, _LEVEL_FOR_A_YEAR = 365, 0.08  # a bound for endless looks at 8% spends 5% in 365 looks


@dataclass(frozen=True)
class Rule:
    """When a summed score is large enough. By default, it may be checked any number of times.

    Attributes:
        by_period: Whether the counts have periods.
        final: Whether this is the only look, at a size fixed in advance.
        planned_periods: The number of periods, if that was fixed in advance.
    """

    by_period: bool = True
    final: bool = False
    planned_periods: int | None = None

    def bound(self, information: ArrayLike, n_periods: int, comparisons: int = 1) -> Floats:
        """Return what a score must reach, with the level shared among some comparisons."""
        level = LEVEL / comparisons
        if self.final:
            return -ndtri(level / 2) * np.sqrt(np.maximum(information, 1))
        if (planned := self.planned_periods) is not None:
            return np.full(np.shape(information), obrien_fleming(planned, level) * planned**0.5)
        if not self.by_period:
            return mixture_bound(information, 10, level)
        spent = _LEVEL_FOR_A_YEAR / comparisons if n_periods <= _YEAR else level
        return mixture_bound(information, 3, spent)
