"""Agents that pull the arm with the highest index."""

import numpy as np

from gym_bandits.agents.agent import Agent
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.bits import count_bits, lowest_bit
from gym_bandits.kernels import Actions, Cache, State, View, derive, inlined, uniform

_GROUP = 60  # arms whose leaders fit in the bits of one word
_EARLIER = 1 << _GROUP  # the bit of the earlier groups' leaders


class Leaders:
    """The scratch space of ``find_best``, which takes the index from the rule ``index``."""

    _tops = Cache()
    _leaders = Cache(dtype=np.int64)
    _n_tied = Cache(dtype=np.int64)

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return an arm's index. By default it is the arm's mean."""
        return state.means[arm, run]


class IndexAgent(Leaders, Agent):
    """Pulls the arm with the highest ``index``, and breaks ties at random.

    A subclass fills in the rule ``index(state, arm, run)``. It is called for every arm at every
    decision, so keep what is costly in a ``Cache`` that ``refresh`` fills.
    """

    @staticmethod
    def prepare(state: State) -> None:
        """Work out, before each decision, whatever ``index`` needs for all arms at once."""

    @staticmethod
    def choose(state: State, view: View, actions: Actions) -> None:
        """Choose each run's arm of highest index."""
        state.rules.prepare(state)
        find_best(state, state.choice_keys, actions.arms)

    @staticmethod
    def fill_indices(state: State, view: View, actions: Actions) -> None:
        """Put every index in ``actions.split``."""
        state.rules.prepare(state)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                actions.split[arm, run] = state.rules.index(state, arm, run)

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Share each run's probability equally among its arms of highest index."""
        IndexAgent.fill_indices(state, view, actions)
        split = actions.split
        for run in range(state.n_runs):
            top, n_tied = -np.inf, 0
            for arm in range(state.n_arms):
                if np.isnan(split[arm, run]):
                    raise ValueError("an arm's index is NaN")
                top = max(top, split[arm, run])
            for arm in range(state.n_arms):
                n_tied += split[arm, run] == top
            for arm in range(state.n_arms):
                split[arm, run] = (split[arm, run] == top) / n_tied

    def indices(self) -> Floats:
        """Return each arm's index."""
        return self._table("fill_indices")


@inlined
def find_best(state: State, keys: Ints, arms: Indices) -> None:
    """Put each run's arm of highest index in ``arms``, and break ties with the run's key."""
    tops, leaders = state._tops, state._leaders
    for run in range(state.n_runs):
        tops[run] = -np.inf
    for start in range(0, state.n_arms, _GROUP):
        size = min(_GROUP, state.n_arms - start)
        for run in range(state.n_runs):
            leaders[run] = _EARLIER if start else 0
        for bit in range(0, size - 4, 5):  # five arms per pass fill the registers
            _sweep(state, start, bit, 5)
        for bit in range(size - size % 5, size):
            _sweep(state, start, bit, 1)
        _settle(state, start, keys, arms)


@inlined
def _sweep(state: State, start: int, bit: int, n: int) -> None:
    """Meet ``n`` more arms, keeping each run's top index and a bit for each arm that has it."""
    tops, leaders, n_nan = state._tops, state._leaders, 0
    for run in range(state.n_runs):
        top, bits = tops[run], leaders[run]
        for i in range(n):
            value = state.rules.index(state, np.uint32(start + bit + i), run)
            # Masks, because a choice compiles to a masked store, which is slow on AMD.
            bits &= -np.int64(value <= top)
            bits |= (1 << bit + i) & -np.int64(value >= top)
            top = max(value, top)
        tops[run], leaders[run] = top, bits
        n_nan += bits == 0
    if n_nan:
        raise ValueError("an arm's index is NaN")


@inlined
def _settle(state: State, start: int, keys: Ints, arms: Indices) -> None:
    """Pick among a group's leaders and the earlier groups', all equally likely."""
    leaders, n_tied, decision = state._leaders, state._n_tied, state.decisions
    for run in range(state.n_runs):
        bits = leaders[run]
        if bits & (bits - 1):
            earlier = n_tied[run] if bits & _EARLIER else 0
            n_tied[run] = earlier + count_bits(bits & ~_EARLIER)
            skip = int(uniform(derive(derive(keys[run], decision), start)) * n_tied[run])
            for _ in range(min(skip, n_tied[run] - earlier)):
                bits &= bits - 1
        elif bits != _EARLIER:
            n_tied[run] = 1
        if bits != _EARLIER:
            arms[run] = start + lowest_bit(bits)
