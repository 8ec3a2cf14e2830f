"""UCB1."""

import math
from typing import Any

import numpy as np

from agents._ucb import UpperBoundAgent
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.jit import kernel


class UCB1(UpperBoundAgent, name="ucb1"):
    """Each arm once, then the best mean + scale · √(2 ln t / n).

    Auer, Cesa-Bianchi and Fischer (2002). Its guarantee is for rewards in [0, 1] and scale 1.

    Args:
        n_arms: The number of arms.
        scale: A factor on the bonus.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    def __init__(self, n_arms: int, scale: float = 1.0, **common: Any) -> None:
        self.scale = checks.number("scale", scale, 0)
        super().__init__(n_arms, **common)

    def _index(self) -> Floats:
        return _ucb1_index(self._means, self._widths, self._root_log, self.scale * math.sqrt(2))


@kernel
def _ucb1_index(means: Floats, widths: Floats, root_log: Floats, factor: float) -> Floats:
    index = np.empty_like(means)
    for arm in range(means.shape[0]):
        for run in range(means.shape[1]):
            bound = means[arm, run] + factor * root_log[run] * widths[arm, run]
            index[arm, run] = bound if widths[arm, run] < np.inf else np.inf
    return index
