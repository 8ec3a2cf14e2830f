"""Weights exp(value / τ), kept up to date at the cost of one ``exp`` an outcome."""

from abc import abstractmethod

import numpy as np

from agents._choice import WeightedAgent
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import inlined, kernel
from gym_bandits.core.maths import exp
from gym_bandits.core.outcomes import Outcomes, cell

_SMALL, _LARGE = 1e-100, 1e100


class BoltzmannAgent(WeightedAgent):
    """Draws arms with probability proportional to exp(value / temperature).

    Weights are taken relative to an anchor for each run, which moves to the run's best value
    whenever a weight leaves [1e-100, 1e100]. So none overflows, and they never all vanish.
    """

    temperature = 1.0

    @abstractmethod
    def _values(self) -> Floats:
        """Return the values, ``(n_arms, n_runs)``. A run's all start equal."""

    def _start(self) -> None:
        super()._start()
        self._anchors = self._values()[0].copy()
        self._exponentials = np.ones(self._shape)

    def _learn(self, outcomes: Outcomes) -> None:
        super()._learn(outcomes)
        state = self._values(), self._anchors, self._exponentials
        _reweigh(outcomes.runs, outcomes.arms, self.temperature, *state)

    def _weights(self) -> Floats:
        return self._exponentials


@inlined
def _weight(lead: float, temperature: float) -> float:
    """At temperature 0 this is 0, 1 or huge, which makes the agent greedy."""
    return exp(lead / temperature if lead != 0 else 0.0)


@kernel
def _reweigh(
    runs: Ints, arms: Ints, temperature: float, values: Floats, anchors: Floats, weights: Floats
) -> None:
    new = np.empty(len(runs))
    for i in range(len(runs)):
        at = cell(arms[i], runs[i])
        new[i] = values[at] - anchors[at[1]]
    for i in range(len(runs)):
        new[i] = _weight(new[i], temperature)
    moved = -1
    for i in range(len(runs)):
        run, at = runs[i], cell(arms[i], runs[i])
        if run == moved:
            continue
        if new[i] > _LARGE or new[i] < _SMALL <= weights[at]:
            moved, anchors[run] = run, values[0, run]
            for arm in range(len(values)):
                anchors[run] = max(anchors[run], values[arm, run])
            for arm in range(len(values)):
                weights[arm, run] = _weight(values[arm, run] - anchors[run], temperature)
        else:
            weights[at] = new[i]
