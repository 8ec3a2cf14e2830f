"""UCB1."""

import math
from typing import Any, ClassVar

from agents._index import IndexRule, Terms
from agents._ucb import UpperBoundAgent
from gym_bandits.core import checks


@IndexRule
def _ucb1(arm: int, run: int, terms: Terms) -> float:
    means, widths, root_log, scale = terms
    reach = max(scale * math.sqrt(2) * root_log[run], 1e-300)  # keeps an infinite width infinite
    return means[arm, run] + reach * widths[arm, run]


class UCB1(UpperBoundAgent, name="ucb1"):
    """Each arm once, then the best mean + scale · √(2 ln t / n).

    Auer, Cesa-Bianchi and Fischer (2002). Its guarantee is for rewards in [0, 1] and scale 1.

    Args:
        n_arms: The number of arms.
        scale: A factor on the bonus.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    _rule = _ucb1
    grid: ClassVar = {"scale": (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.5)}

    def __init__(self, n_arms: int, scale: float = 1.0, **common: Any) -> None:
        self.scale = checks.number("scale", scale, 0)
        super().__init__(n_arms, **common)

    def _terms(self) -> Terms:
        return self._means, self._widths, self._root_log, self.scale
