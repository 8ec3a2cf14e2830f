"""What a world must supply to become a pair of Gymnasium envs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.pulls import arm_array

Arrivals = tuple[Ints, Floats, Floats]
"""Counts, sums and squared deviations of the outcomes that arrived, each ``(n_runs, n_arms)``."""


class World(ABC):
    """The rules and the truth of a block of independent runs that move in step.

    Attributes:
        means: The expected rewards, ``(n_arms, n_runs)``.
        regret: What the last step lost against the best arm, in expected reward, ``(n_runs,)``.
        optimal: How many of the last step's pulls went to a best arm, ``(n_runs,)``.
        horizon: The pulls in an episode.
        n_steps: The steps in an episode.
        binary: Whether every reward of a pull is 0 or 1.
        redraw: Whether each episode has new means.
        note: What reports must say of where its numbers come from.
    """

    default_observation: ClassVar[str] = "constant"
    reports_arrivals: ClassVar[bool] = False  # whether `step` returns arrivals
    batched: ClassVar[bool] = False  # whether an action is a split, not an arm
    unit: ClassVar[str] = "pull"

    means: Floats
    binary = True
    redraw = False
    note = ""

    def __init__(self, n_runs: int, n_arms: int, horizon: int) -> None:
        checks.fits("arms × runs", n_arms, n_runs)
        self.n_runs, self.n_arms = n_runs, n_arms
        self.horizon = self.n_steps = horizon
        self.names = tuple(f"arm {arm}" for arm in range(n_arms))
        self.regret, self.optimal = np.zeros(n_runs), np.zeros(n_runs)

    @abstractmethod
    def begin(self, keys: Ints) -> None:
        """Start an episode whose randomness comes from one key a run."""

    @abstractmethod
    def step(self, t: int, actions: Any) -> tuple[Floats, Arrivals | None]:
        """Play step ``t`` (from 0), set ``regret`` and ``optimal``, and return the rewards.

        Arrivals are None when each reward is the outcome of the arm just pulled.
        """

    def action_space(self) -> spaces.Space[Any]:
        """Return one run's action space."""
        return spaces.Discrete(self.n_arms)

    def checked(self, actions: Any) -> Any:
        """Return an action for each run as ``step`` takes them, or raise ValueError."""
        return arm_array("action", actions, self.n_arms, self.n_runs)

    def pulls_after(self, steps: Ints) -> Ints:
        """Return how many pulls a run has made after so many steps."""
        return steps

    def values_per_run(self) -> int:
        """Return roughly how many numbers a run keeps, which bounds the size of a block."""
        return self.n_arms

    def shortcut(self) -> Callable[[int, int], float] | None:
        """Return ``reward(t, arm)`` for a block of one, if it can skip the arrays of ``step``."""
        return None
