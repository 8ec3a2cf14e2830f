"""Agents that pull the arm with the highest index."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from agents._agent import CHOICES, Agent
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.bits import count_bits, lowest_bit
from gym_bandits.core.jit import formula, kernel, specialised
from gym_bandits.core.pulls import INT
from gym_bandits.core.streams import derive, uniform

Terms = tuple[Any, ...]
"""What an index is computed from. The first is an ``(n_arms, n_runs)`` array."""

_GROUP = 60  # arms whose leaders fit in the bits of one word
_EARLIER = 1 << _GROUP  # the bit of the earlier groups' leaders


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

        @formula
        def sweep(start: int, bit: int, n: int, terms: Terms, tops: Floats, leaders: Ints) -> None:
            """Meet ``n`` more arms, keeping each run's top index and a bit for each arm with it."""
            for run in range(len(tops)):
                top, bits = tops[run], leaders[run]
                for i in range(n):
                    value = index(np.uint64(start + bit + i), run, terms)
                    # Masks, because a choice compiles to a masked store, which is slow on AMD.
                    bits &= -np.int64(value <= top)
                    bits |= (1 << bit + i) & -np.int64(value >= top)
                    top = max(value, top)
                tops[run], leaders[run] = top, bits

        def best(arms: Ints, keys: Ints, draw: int, *terms: Any) -> None:
            n_arms, n_runs = terms[0].shape
            tops, n_tied = np.full(n_runs, -np.inf), np.zeros(n_runs, dtype=np.int64)
            for start in range(0, n_arms, _GROUP):
                size, leaders = min(_GROUP, n_arms - start), np.full(n_runs, _EARLIER)
                for bit in range(0, size - 4, 5):  # five arms a pass fill the registers
                    sweep(start, bit, 5, terms, tops, leaders)
                for bit in range(size - size % 5, size):
                    sweep(start, bit, 1, terms, tops, leaders)
                _settle(leaders, start, keys, draw, n_tied, arms)

        self.table, self.best = specialised(table, index), specialised(best, index)


@kernel
def _settle(leaders: Ints, start: int, keys: Ints, draw: int, n_tied: Ints, arms: Ints) -> None:
    """Pick among a group's leaders and the ``n_tied`` earlier ones, all equally likely."""
    for run in range(len(arms)):
        bits = leaders[run]
        if not bits:
            raise ValueError("an arm's index is NaN")
        if bits & (bits - 1):
            earlier = n_tied[run] if bits & _EARLIER else 0
            n_tied[run] = earlier + count_bits(bits & ~_EARLIER)
            skip = int(uniform(derive(derive(keys[run], draw), start)) * n_tied[run])
            for _ in range(min(skip, n_tied[run] - earlier)):
                bits &= bits - 1
        elif bits != _EARLIER:
            n_tied[run] = 1
        if bits != _EARLIER:
            arms[run] = start + lowest_bit(bits)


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
