"""Agents that draw an arm by weight."""

from abc import abstractmethod

import numpy as np

from agents._agent import CHOICES, Agent
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.pulls import INT
from gym_bandits.core.streams import derive, uniform


class WeightedAgent(Agent):
    """Draws an arm with probability proportional to its weight."""

    @abstractmethod
    def _weights(self) -> Floats:
        """Return the weights, ``(n_arms, n_runs)``."""

    def _choose(self) -> Ints:
        arms = np.zeros(self._shape[1], INT)
        _draw(arms, self._keys[CHOICES], self._decisions, self._weights())
        return arms

    def _probabilities(self) -> Floats:
        weights = self._weights()
        return weights / weights.cumsum(axis=0)[-1]  # summed in order, whatever the block's size


@kernel
def _draw(arms: Ints, keys: Ints, draw: int, weights: Floats) -> None:
    n_arms, n_runs = weights.shape
    left = np.zeros(n_runs)
    for arm in range(n_arms):
        for run in range(n_runs):
            left[run] += weights[arm, run]
    for run in range(n_runs):
        left[run] *= uniform(derive(keys[run], draw))
    for arm in range(n_arms - 1):
        for run in range(n_runs):
            left[run] -= weights[arm, run]
            arms[run] += left[run] > 0
