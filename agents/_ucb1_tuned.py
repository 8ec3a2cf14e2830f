"""UCB1-Tuned."""

import math

import numpy as np

from agents._ucb import UpperBoundAgent
from gym_bandits.core.arrays import Floats
from gym_bandits.core.jit import kernel
from gym_bandits.core.outcomes import Outcomes, add_to_deviations


class UCB1Tuned(UpperBoundAgent, name="ucb1-tuned"):
    """Each arm once, then the best mean + √(ln t / n · min(¼, variance + √(2 ln t / n))).

    Auer, Cesa-Bianchi and Fischer (2002). The cap of ¼ assumes rewards in [0, 1].
    """

    @property
    def variances(self) -> Floats:
        """Each arm's mean squared deviation so far."""
        return self._by_run(self._deviations / np.maximum(self._counts, 1))

    def _start(self) -> None:
        super()._start()
        self._deviations = np.zeros(self._shape)

    def _learn(self, outcomes: Outcomes) -> None:
        add_to_deviations(*outcomes, self._counts, self._means, self._deviations)
        super()._learn(outcomes)

    def _index(self) -> Floats:
        return _tuned_index(self._means, self._deviations, self._widths, self._root_log)


@kernel
def _tuned_index(means: Floats, deviations: Floats, widths: Floats, root_log: Floats) -> Floats:
    index = np.empty_like(means)
    for arm in range(means.shape[0]):
        for run in range(means.shape[1]):
            width = widths[arm, run]
            reach = root_log[run] * width  # √(ln t / n)
            variance = deviations[arm, run] * width**2 + math.sqrt(2) * reach
            bound = means[arm, run] + reach * math.sqrt(min(0.25, variance))
            index[arm, run] = bound if width < np.inf else np.inf
    return index
