"""Agents that must remember something of a decision until its outcome arrives."""

from typing import Any

import numpy as np

from gym_bandits.agents.agent import Agent
from gym_bandits.core import checks
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Array, State


class Remembering(Agent):
    """Keeps ``memory[slot, i, run]`` for its latest decisions: as many as the env's delay needs.

    A subclass says in ``memory_width`` how many numbers it keeps of each.
    """

    needs_each_outcome = True

    memory = Array(1, "memory_width", start=1, grows=True, low=-1e300, high=1e300)

    @property
    def memory_width(self) -> int:
        """The numbers that are kept of a decision."""
        raise NotImplementedError

    def make_room(self, delay: int, has_groups: bool) -> None:
        """Lengthen the memory, and keep what it holds."""
        held = self.state.memory
        if delay >= len(held):
            checks.fits("delay × features × runs", delay + 1, *held.shape[1:])
            longer = np.zeros((delay + 1, *held.shape[1:]))
            decisions = self.state.decisions - 1 - np.arange(len(held))
            longer[decisions % len(longer)] = held[decisions % len(held)]
            self.state.memory = longer

    def _forget(self, runs: Any) -> None:
        held = self.state.memory.copy()  # a redrawn bandit is announced after its first decision
        super()._forget(runs)
        self.state.memory[...] = held

    def check_state(self) -> None:
        """Refuse a memory of another shape."""
        super().check_state()
        if self.state.memory.shape[1:-1] != (self.memory_width,) or not len(self.state.memory):
            raise ValueError("the saved memory is impossible")


@inlined
def slot_of(state: State, age: int) -> int:
    """Return where a decision is kept. Age 0 is the latest one, and −1 the one being made."""
    return np.uint64((state.decisions - 1 - np.int64(age)) % len(state.memory))  # type: ignore[return-value]
