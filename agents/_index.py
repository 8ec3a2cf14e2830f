"""Agents that pull the arm with the highest index."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from agents._agent import CHOICES, Agent
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import formula, specialised
from gym_bandits.core.pulls import INT
from gym_bandits.core.streams import derive, uniform

Terms = tuple[Any, ...]
"""What an index is computed from. The first is an ``(n_arms, n_runs)`` array."""

_TIED = -1  # all bits set


class IndexRule:
    """Compiles a formula ``index(arm, run, terms)`` into loops over a block. Use it as a decorator.

    Attributes:
        table: ``table(*terms)`` returns every index, ``(n_arms, n_runs)``.
        best: ``best(arms, keys, draw, *terms)`` puts each run's best arm in ``arms``, and breaks
            ties with that draw of the run's key.
    """

    def __init__(self, index: Callable[[int, int, Terms], float]) -> None:
        index = formula(index)

        def table(*terms: Any) -> Floats:
            indices = np.empty(terms[0].shape)
            for arm in range(indices.shape[0]):
                for run in range(indices.shape[1]):
                    indices[arm, run] = index(arm, run, terms)
            return indices

        def best(arms: Ints, keys: Ints, draw: int, *terms: Any) -> None:
            n_arms, tops = len(terms[0]), np.full(len(arms), -np.inf)
            for first in range(0, n_arms - 4, 5):  # five arms a pass keep the leader in a register
                for run in range(len(arms)):
                    leader, top = arms[run], tops[run]
                    for arm in range(first, first + 5):
                        leader, top = _contest(leader, top, arm, index(np.uint64(arm), run, terms))
                    arms[run], tops[run] = leader, top
            for arm in range(n_arms - n_arms % 5, n_arms):
                for run in range(len(arms)):
                    value = index(np.uint64(arm), run, terms)
                    arms[run], tops[run] = _contest(arms[run], tops[run], arm, value)
            tied = np.zeros(n_arms, dtype=np.int64)
            for run in range(len(arms)):
                if arms[run] == _TIED:
                    n_tied = np.uint64(0)
                    for arm in range(n_arms):
                        tied[n_tied] = arm
                        n_tied += np.uint64(index(arm, run, terms) == tops[run])
                    arms[run] = tied[int(uniform(derive(keys[run], draw)) * n_tied)]

        self.table, self.best = specialised(table, index), specialised(best, index)


@formula
def _contest(leader: int, top: float, arm: int, value: float) -> tuple[np.int64, float]:
    """Return the leader (or ``_TIED``) and the top index once another arm is seen.

    It uses bit masks, because a choice compiles to a masked store, which is slow on AMD.
    """
    beats, equals = -np.int64(value > top), -np.int64(value == top)
    return (leader & ~beats) | (arm & beats) | equals, max(value, top)


@IndexRule
def highest(arm: int, run: int, terms: Terms) -> float:
    """The index is given, as the only term."""
    return terms[0][arm, run]


class IndexAgent(Agent):
    """Pulls the arm with the highest index, and breaks ties at random.

    A subclass returns its indices as the only term, or gives a rule that computes them.
    """

    _rule: ClassVar[IndexRule] = highest

    @abstractmethod
    def _terms(self) -> Terms:
        """Return the terms of the rule."""

    def _choose(self) -> Ints:
        arms = np.empty(self._shape[1], INT)
        self._rule.best(arms, self._keys[CHOICES], self._decisions, *self._terms())
        return arms

    def _probabilities(self) -> Floats:
        indices = self._rule.table(*self._terms())
        best = indices == indices.max(axis=0)
        return best / best.sum(axis=0)
