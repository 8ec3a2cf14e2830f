"""Worlds in which patients arrive over time and their outcomes come later."""

from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.jit import kernel
from gym_bandits.core.totals import put_binary_group
from gym_bandits.kernels import Actions, Array, Parameter, State, Step
from gym_bandits.worlds.world import World

_SUCCESS = 1 << 32  # a count of patients and one of successes share a word


class DelayedWorld(World):
    """Each step assigns a patient, and then waits for the next one to arrive.

    A step's reward is the successes that become known in that wait. The last step waits for all.

    The state has each patient's arm in ``arms[patient, run]``. Several runs may share their
    patients, so two arrays are by trial, which is ``trials[run]``: ``outcomes[patient, trial]``,
    and ``n_known[t, trial]``, the patients whose outcome is known before step ``t``.

    Attributes:
        patients: Each arm's patients whose outcome is known, ``(n_runs, n_arms)``.
        successes: Their successes.
    """

    default_observation = "statistics"
    delayed = binary = True
    unit = "patient"

    patients = Array("n_arms")
    successes = Array("n_arms")

    def configure(self) -> dict[str, Any]:
        """Make room for the patients, with a trial for each run."""
        checks.fits("patients × runs", self.horizon, self.n_runs)
        checks.fits("arms × runs", self.n_arms, self.n_runs)
        return {
            "arms": np.zeros((self.horizon, self.n_runs), dtype=np.uint16),
            "trials": np.arange(self.n_runs, dtype=np.uint32),
            "n_known": np.zeros((0, 0), dtype=np.uint32),
            "arrived": np.zeros(self.n_arms, dtype=np.int64),
        }

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Assign patient ``t``, whose outcome must be set, and collect what falls due."""
        arms, arrived, n = state.arms, state.arrived, 0
        before, after = state.n_known[t], state.n_known[t + 1]
        for run in range(state.n_runs):
            arms[t, run], result.rewards[run] = actions.arms[run], 0.0
        for run in range(state.n_runs):
            trial = state.trials[run]
            if before[trial] == after[trial]:
                continue
            for patient in range(np.uint64(before[trial]), np.uint64(after[trial])):
                arrived[arms[patient, run]] += 1 + _SUCCESS * state.outcomes[patient, trial]
            for arm in range(state.n_arms):
                count, wins = float(arrived[arm] & (_SUCCESS - 1)), float(arrived[arm] >> 32)
                arrived[arm] = 0
                state.patients[arm, run] += count
                state.successes[arm, run] += wins
                result.rewards[run] += wins
                n = put_binary_group(result.outcomes, n, run, arm, count, wins)
        result.outcomes.n = n

    def values_per_run(self) -> int:
        """A run keeps every patient."""
        return self.horizon + self.n_arms


class Replay(DelayedWorld):
    """Finished trials again: each patient keeps their arrival and outcome, on whatever arm.

    Args:
        n_arms: The number of arms.
        n_known: As in the state of the finished trials.
        outcomes: The same.
        trials: The trial that each run replays.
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
        trials = np.array(self.trials, dtype=np.uint32)
        shared = {"trials": trials, "n_known": self.n_known, "outcomes": self.outcomes}
        return super().configure() | shared


@kernel
def count_known(days: Floats, delay_days: float) -> Indices:
    """Return ``n_known`` for patients who arrive on these ``(n_patients, n_trials)`` days."""
    n_patients, n_trials = days.shape
    n_known = np.zeros((n_patients + 1, n_trials), dtype=np.uint32)
    for t in range(1, n_patients):
        for trial in range(n_trials):
            n = np.int64(n_known[t - 1, trial])
            while n < t and days[n, trial] + delay_days <= days[t, trial]:
                n += 1
            n_known[t, trial] = n
    for trial in range(n_trials):
        n_known[n_patients, trial] = n_patients
    return n_known
