"""Agents that must remember something of a decision until its outcome arrives."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gym_bandits.agents.base.agent import Agent
from gym_bandits.core import checks
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Array, State


class Remembering(Agent):
    """Keeps ``memory[slot, i, run]`` for its latest steps: as many as the env's delay needs.

    A subclass says in ``memory_width`` how many numbers it keeps of each, and its ``learn`` ends by
    calling ``end_step``. Steps are counted by updates, so acting twice in one keeps the second.
    """

    learns_in_order = True
    needs_each_outcome = True
    ways_to_forget = ()

    memory = Array(1, "memory_width", start=1, grows=True, low=-1e300, high=1e300)

    steps = Array(dtype=np.int64, low=0, high=2**62)  # the same in every run

    @property
    def memory_width(self) -> int:
        """The numbers that are kept of a decision."""
        raise NotImplementedError

    def _make_room(self, delay: int, n_groups: int) -> None:
        """Lengthen the memory, and keep what it holds."""
        super()._make_room(delay, n_groups)
        held = self.state.memory
        if delay >= len(held):
            checks.fits("delay × features × runs", delay + 1, *held.shape[1:])
            longer = np.zeros((delay + 1, *held.shape[1:]))
            steps = self.state.steps[0] - np.arange(len(held))
            longer[steps % len(longer)] = held[steps % len(held)]
            self.state.memory = longer

    @contextmanager
    def _outside_steps(self) -> Iterator[None]:
        state = self.state
        slot, steps = slot_of(state, 0), state.steps.copy()
        held = state.memory[slot].copy()
        try:
            yield
        finally:
            state.memory[slot], state.steps[:] = held, steps

    def _forget(self, runs: Any) -> None:
        # A redrawn bandit is announced after its first decision.
        held = self.state.memory.copy(), self.state.steps.copy()
        super()._forget(runs)
        self.state.memory[...], self.state.steps[...] = held

    def check_state(self) -> None:
        """Refuse a memory of another shape."""
        super().check_state()
        if (
            self.state.memory.shape[1:-1] != (self.memory_width,)
            or not len(self.state.memory)
            or np.ptp(self.state.steps)
        ):
            raise ValueError("the saved memory is impossible")


@inlined
def slot_of(state: State, age: int) -> int:
    """Return where a step's decision is kept. Age 0 is the present step."""
    return np.uint64((state.steps[0] - np.int64(age)) % len(state.memory))  # type: ignore[return-value]


@inlined
def end_step(state: State) -> None:
    """Move on to the next step."""
    for run in range(state.n_runs):
        state.steps[run] += 1
