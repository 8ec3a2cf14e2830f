"""Agents that pull the arm with the highest index."""

from typing import Any

import numpy as np

from gym_bandits.agents.base.agent import Agent
from gym_bandits.agents.base.rules import draw_number, is_allowed
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.bits import WORD, count_bits, lowest_bit
from gym_bandits.core.helpers import in_range, inlined, subroutine
from gym_bandits.kernels import Actions, Cache, State, View, derive, uniform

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
        """Choose each run's allowed arm of highest index."""
        state.rules.prepare(state)
        find_best(state, view, state._choice_keys, actions.arms)

    @staticmethod
    def fill_indices(state: State, view: View, actions: Actions) -> None:
        """Put every index in ``actions.split``."""
        state.rules.prepare(state)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                actions.split[arm, run] = state.rules.index(state, arm, run)

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Share each run's probability equally among its allowed arms of highest index."""
        state.rules.fill_indices(state, view, actions)
        share_among_best(view, actions.split)

    def indices(self) -> Floats:
        """Return each arm's index."""
        with self._lock:
            return self.by_run(self._call(self.state.rules.fill_indices).split)


@inlined
def share_among_best(view: View, values: Floats) -> None:
    """Replace ``values[arm, run]`` by equal shares for the highest allowed ones, and else 0."""
    for run in range(values.shape[1]):
        top, n_tied = -np.inf, 0
        for arm in range(len(values)):
            if np.isnan(values[arm, run]):
                raise ValueError("an arm's index is NaN")
            if is_allowed(view, arm, run):
                top = max(top, values[arm, run])
            else:
                values[arm, run] = np.nan  # which equals nothing
        for arm in range(len(values)):
            n_tied += values[arm, run] == top
        for arm in range(len(values)):
            values[arm, run] = (values[arm, run] == top) / n_tied


@inlined
@in_range
def find_best(state: State, view: View, keys: Ints, arms: Indices) -> None:
    """Put each run's allowed arm of highest index in ``arms``. The run's key breaks ties."""
    tops, leaders = state._tops, state._leaders
    for start in range(0, state.n_arms, _GROUP):
        size = min(_GROUP, state.n_arms - start)
        for run in range(state.n_runs):
            tops[run], leaders[run] = (tops[run], _EARLIER) if start else (-np.inf, 0)
        for bit in range(0, size, 5):
            if size - bit > 2:
                _sweep(state, view, start, bit, size - 1, True)
            else:
                _sweep(state, view, start, bit, size - 1, False)
        _settle(leaders, start, keys, draw_number(state), state._n_tied, arms)


@inlined
@in_range
def _sweep(state: State, view: View, start: int, bit: int, last: int, takes_five: bool) -> None:
    """Meet two more arms, or five, which fill the registers. The last may be met again."""
    tops, leaders, any_nan = state._tops, state._leaders, False
    for run in range(state.n_runs):
        # Spelt out, since an inner loop would stop this one from vectorising.
        best = _meet(state, view, run, start, bit, (tops[run], leaders[run], any_nan))
        best = _meet(state, view, run, start, min(bit + 1, last), best)
        if takes_five:
            best = _meet(state, view, run, start, min(bit + 2, last), best)
            best = _meet(state, view, run, start, min(bit + 3, last), best)
            best = _meet(state, view, run, start, min(bit + 4, last), best)
        tops[run], leaders[run], any_nan = best
    if any_nan:
        raise ValueError("an arm's index is NaN")


@inlined
def _meet(
    state: State, view: View, run: int, start: int, bit: int, best: tuple[Any, ...]
) -> tuple[Any, ...]:
    """Update a run's top index, the bits of the arms that have it, and whether one was NaN."""
    top, bits, any_nan = best
    arm = np.int64(np.uint32(start + bit))  # signed for users, yet known not to be negative
    value = float(state.rules.index(state, arm, run))
    takes_part = is_allowed(view, arm, run)
    value = value if takes_part else -np.inf
    # Masks, because a choice compiles to a masked store, which is slow on AMD.
    bits &= -np.int64(value <= top)
    bits |= (1 << bit) & -np.int64((value >= top) & takes_part)
    return max(value, top), bits, any_nan | (value != value)


@subroutine
@in_range
def _settle(
    leaders: Ints, start: int, keys: Ints, decision: int, n_tied: Ints, arms: Indices
) -> None:
    """Pick among a group's leaders and the ``n_tied`` earlier ones, all equally likely."""
    for each in range(len(arms)):
        # A power of two has its place in its exponent. Unlike counting bits, that vectorises.
        high, low = np.int32(leaders[each] >> 30), np.int32(leaders[each] & (2**30 - 1))
        place = (np.float32(high | low).view(np.int32) >> 23) - (97 if high else 127)
        is_led_here = leaders[each] < _EARLIER
        if start == 0 or is_led_here:
            arms[each], n_tied[each] = start + place, leaders[each] != 0
    for first in range(0, len(arms), WORD):
        tied = 0
        for i in range(min(WORD, len(arms) - first)):
            bits = leaders[np.uint64(first + i)]
            tied |= int(bits & (bits - 1) != 0) << i
        while tied:
            run = np.uint64(first + lowest_bit(tied))
            tied &= tied - 1
            bits, here = leaders[run], count_bits(leaders[run] & ~_EARLIER)
            n_tied[run] = here + (n_tied[run] if bits & _EARLIER else 0)
            skip = int(uniform(derive(derive(keys[run], decision), start)) * n_tied[run])
            if skip < here:
                bits &= bits - (skip > 0)  # most ties are of two or three, which need no branch
                bits &= bits - (skip > 1)
                for _ in range(skip - 2):
                    bits &= bits - 1
                arms[run] = start + lowest_bit(bits)
