"""Weights exp(value / τ), kept up to date at the cost of one ``exp`` an outcome."""

from abc import abstractmethod

import numpy as np

from agents._weighted import WeightedAgent
from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.jit import inlined, kernel
from gym_bandits.core.maths import exp
from gym_bandits.core.outcomes import Outcomes

_SMALL, _LARGE = 1e-100, 1e100


class BoltzmannAgent(WeightedAgent):
    """Draws arms with probability proportional to exp(value / temperature).

    Weights are taken relative to an anchor for each run, which moves to the run's best value
    whenever a weight leaves [1e-100, 1e100]. So none overflows, and they never all vanish.
    """

    _temperature = 1.0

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
        _reweigh(outcomes.runs, outcomes.cells, self._temperature, *state)

    def _set_temperature(self, temperature: float) -> None:
        self._temperature = temperature
        runs = np.arange(self._shape[1], dtype=np.uint64)
        _anchor(runs, temperature, self._values(), self._anchors, self._exponentials)

    def _weights(self) -> Floats:
        return self._exponentials


@inlined
def _weight(lead: float, temperature: float) -> float:
    """At temperature 0 this is 0, 1 or huge, which makes the agent greedy."""
    return exp(lead / temperature if lead != 0 else 0.0)


@kernel
def _reweigh(
    runs: Indices,
    cells: Indices,
    temperature: float,
    values: Floats,
    anchors: Floats,
    weights: Floats,
) -> None:
    new = np.empty(len(runs))
    for i in range(len(runs)):
        new[i] = values.flat[cells[i]] - anchors[runs[i]]
    for i in range(len(runs)):
        new[i] = _weight(new[i], temperature)
    astray, n_astray = np.empty_like(runs), np.uint64(0)
    for i in range(len(runs)):
        vanished = (new[i] < _SMALL) & (weights.flat[cells[i]] >= _SMALL)
        weights.flat[cells[i]], astray[n_astray] = new[i], runs[i]
        n_astray += np.uint64(vanished | (new[i] > _LARGE))
    if n_astray:
        _anchor(astray[:n_astray], temperature, values, anchors, weights)


@kernel
def _anchor(
    runs: Indices, temperature: float, values: Floats, anchors: Floats, weights: Floats
) -> None:
    """Anchor these runs at their best value, and weigh all their arms anew."""
    for run in runs:
        anchors[run] = values[:, run].max()
        for arm in range(len(values)):
            weights[arm, run] = _weight(values[arm, run] - anchors[run], temperature)
