"""Worlds in which patients arrive over time and their outcomes come later."""

from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.kernels import Actions, Parameter, State, Step
from gym_bandits.worlds.delay import Delay
from gym_bandits.worlds.world import ALL_OFFERED, NO_DELAY, World


class DelayedTrial(World):
    """Each step assigns a patient, and then waits for the next one to arrive.

    A step's reward is the successes that become known in that wait. The last step waits for all.
    """

    default_observation = "statistics"
    binary = True
    delay, availability = NO_DELAY, ALL_OFFERED
    late: Delay

    def describe(self) -> Problem:
        """The first patient's outcome may come after the last patient."""
        return replace(super().describe(), delay=max(self.horizon - 1, 1), unit="patient")

    def new_delay(self) -> Delay:
        """Outcomes fall due by the calendar."""
        return Delay(self.problem, self.n_runs, by_calendar=True)

    @property
    def arms(self) -> Ints:
        """Each patient's arm, ``(n_patients, n_runs)``."""
        return self.late.state.arms

    @property
    def outcomes(self) -> Bools:
        """Whether each patient is a success."""
        return self.late.state.rewards

    @property
    def patients(self) -> Floats:
        """Each arm's patients whose outcome is known, ``(n_runs, n_arms)``."""
        return self.late.counts

    @property
    def successes(self) -> Floats:
        """Their successes."""
        return self.late.sums

    def values_per_run(self) -> int:
        """A run keeps every patient."""
        return self.horizon + self.n_arms


class Rerun(DelayedTrial):
    """Finished trials again: each patient keeps their arrival and outcome, on whatever arm.

    Args:
        n_arms: The number of arms.
        n_known: ``[t, trial]``, the patients whose outcome is known before step ``t``.
        outcomes: ``[patient, trial]``.
        trials: The trial that each run repeats.
    """

    n_arms: Any = Parameter()
    n_known: Any = Parameter()
    outcomes: Any = Parameter()
    trials: Any = Parameter()

    @property
    def horizon(self) -> int:
        """The number of patients."""
        return len(self.outcomes)

    def configure(self) -> dict[str, Any]:
        """Share the finished trials' arrays."""
        return {"trials": np.array(self.trials, dtype=np.uint32), "outcomes": self.outcomes}

    def new_delay(self) -> Delay:
        """Follow the finished trials' calendars."""
        late = super().new_delay()
        late.follow(self.n_known, self.state.trials)
        return late

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Give patient ``t`` the outcome that they had."""
        outcomes = state.outcomes[t]
        for run in range(state.n_runs):
            result.rewards[run] = outcomes[state.trials[run]]
