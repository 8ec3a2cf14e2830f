"""UCB1-Tuned."""

import math

import numpy as np

from agents._index import IndexRule, Terms
from agents._ucb import UpperBoundAgent
from gym_bandits.core.arrays import Floats
from gym_bandits.core.outcomes import Outcomes, add_to_deviations


@IndexRule
def _ucb1_tuned(arm: int, run: int, terms: Terms) -> float:
    means, deviations, widths, root_log = terms
    width = widths[arm, run]
    reach = root_log[run] * width  # √(ln t / n)
    variance = deviations[arm, run] * (width * width) + math.sqrt(2) * reach
    bound = means[arm, run] + reach * math.sqrt(min(0.25, variance))
    return bound if width < math.inf else math.inf


class UCB1Tuned(UpperBoundAgent, name="ucb1-tuned"):
    """Each arm once, then the best mean + √(ln t / n · min(¼, variance + √(2 ln t / n))).

    Auer, Cesa-Bianchi and Fischer (2002). The cap of ¼ assumes rewards in [0, 1].
    """

    _rule = _ucb1_tuned

    @property
    def variances(self) -> Floats:
        """Each arm's mean squared deviation so far."""
        return self._by_run(self._deviations / np.maximum(self._counts, 1))

    def _start(self) -> None:
        super()._start()
        self._deviations = np.zeros(self._shape)

    def _learn(self, outcomes: Outcomes) -> None:
        add_to_deviations(*outcomes[1:], self._counts, self._means, self._deviations)
        super()._learn(outcomes)

    def _terms(self) -> Terms:
        return self._means, self._deviations, self._widths, self._root_log
