"""The two ways to choose an arm: the best index, or a draw by weight."""

from abc import abstractmethod

import numpy as np

from agents._agent import CHOICES, Agent
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.streams import derive, uniform

_TIED = -1


class IndexAgent(Agent):
    """Pulls the arm with the highest index, and breaks ties at random."""

    @abstractmethod
    def _index(self) -> Floats:
        """Return the indices, ``(n_arms, n_runs)``."""

    def _choose(self) -> Ints:
        return best_arms(self._index(), self._keys[CHOICES], self._decisions)

    def _probabilities(self) -> Floats:
        index = self._index()
        best = index == index.max(axis=0)
        return best / best.sum(axis=0)


class WeightedAgent(Agent):
    """Draws an arm with probability proportional to its weight."""

    @abstractmethod
    def _weights(self) -> Floats:
        """Return the weights, ``(n_arms, n_runs)``."""

    def _choose(self) -> Ints:
        return _draw_arms(self._weights(), self._keys[CHOICES], self._decisions)

    def _probabilities(self) -> Floats:
        weights = self._weights()
        return weights / weights.cumsum(axis=0)[-1]  # summed in order, whatever the block's size


def best_arms(index: Floats, keys: Ints, draw: int) -> Ints:
    """Return each run's arm of highest index, breaking ties with that draw of its key."""
    arms = np.zeros(len(keys), dtype=np.int64)
    _find_best(index, keys, draw, arms)
    return arms


@kernel
def _find_best(index: Floats, keys: Ints, draw: int, arms: Ints) -> None:
    n_arms, n_runs = index.shape
    best = index[0].copy()
    for arm in range(1, n_arms):
        for run in range(n_runs):
            value, top = index[arm, run], best[run]
            # Arithmetic, since a choice would compile to a masked store, which is slow.
            arms[run] = (arms[run] | -np.int64(value == top)) & -np.int64(value <= top) | (
                arm & -np.int64(value > top)
            )
            best[run] = max(value, top)
    for run in range(n_runs):
        if arms[run] == _TIED:
            n_tied = 0
            for arm in range(n_arms):
                n_tied += index[arm, run] == best[run]
            skip, chosen = int(uniform(derive(keys[run], draw)) * n_tied), 0
            for arm in range(n_arms):
                skip -= index[arm, run] == best[run]
                chosen += skip >= 0
            arms[run] = chosen


@kernel
def _draw_arms(weights: Floats, keys: Ints, draw: int) -> Ints:
    n_arms, n_runs = weights.shape
    left = np.zeros(n_runs)
    for arm in range(n_arms):
        for run in range(n_runs):
            left[run] += weights[arm, run]
    for run in range(n_runs):
        left[run] *= uniform(derive(keys[run], draw))
    arms = np.zeros(n_runs, dtype=np.int64)
    for arm in range(n_arms - 1):
        for run in range(n_runs):
            left[run] -= weights[arm, run]
            arms[run] += left[run] > 0
    return arms
