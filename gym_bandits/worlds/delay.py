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
    """

    default_observation = "statistics"
    delayed = binary = True
    unit = "patient"

    _table = Array("n_arms", dtype=np.int64)

    def configure(self) -> dict[str, Any]:
        """Make room for the patients, with a trial for each run."""
        checks.fits("patients × runs", self.horizon, self.n_runs)
        checks.fits("arms × runs", self.n_arms, self.n_runs)
        self.lag, self.pending = self.horizon - 1, np.zeros(self.n_runs, dtype=np.int64)
        return {
            "pending": self.pending,
            "arms": np.zeros((self.horizon, self.n_runs), dtype=np.uint16),
            "trials": np.arange(self.n_runs, dtype=np.uint32),
            "n_known": np.zeros((0, 0), dtype=np.uint32),
        }

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Assign patient ``t``, whose outcome must be set, and collect what falls due."""
        arms, outcomes, n = state.arms, result.outcomes, 0
        before, after = state.n_known[t], state.n_known[t + 1]
        for run in range(state.n_runs):
            arms[t, run], result.rewards[run] = actions.arms[run], 0.0
        for run in range(state.n_runs):
            trial = state.trials[run]
            first, stop = np.uint64(before[trial]), np.uint64(after[trial])
            state.pending[run] = t + 1 - np.int64(stop)
            if first == stop:
                continue
            outcomes.ages[n], outcomes.spans[n] = state.pending[run], stop - first
            if stop - first == 1:  # the commonest case needs no pass over the arms
                its_arm, won = arms[first, run], np.int64(state.outcomes[first, trial])
                state._table[its_arm, run] += 1 + _SUCCESS * won
                result.rewards[run] = won
                n = put_binary_group(outcomes, n, run, its_arm, 1.0, float(won))
                continue
            for arm in range(state.n_arms):
                cell = 0
                for patient in range(first, stop):
                    weight = 1 + _SUCCESS * state.outcomes[patient, trial]
                    cell += weight & -np.int64(arms[patient, run] == arm)
                state._table[arm, run] += cell
                count, wins = float(cell & (_SUCCESS - 1)), float(cell >> 32)
                result.rewards[run] += wins
                outcomes.ages[n], outcomes.spans[n] = state.pending[run], stop - first
                n = put_binary_group(outcomes, n, run, arm, count, wins)
        outcomes.n = n

    @property
    def patients(self) -> Floats:
        """Each arm's patients whose outcome is known, ``(n_runs, n_arms)``."""
        return (self._table % _SUCCESS).astype(float)

    @property
    def successes(self) -> Floats:
        """Their successes."""
        return (self._table // _SUCCESS).astype(float)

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


def count_known(days: Floats, delay_days: float) -> Indices:
    """Return ``n_known`` for patients who arrive on these ``(n_patients, n_trials)`` days."""
    n_known = np.zeros((len(days) + 1, days.shape[1]), dtype=np.uint32)
    _count_known(days, delay_days, n_known)
    n_known[-1] = len(days)
    return n_known


@kernel
def _count_known(days: Floats, delay_days: float, n_known: Indices) -> None:
    for t in range(1, len(days)):
        for trial in range(days.shape[1]):
            n = np.int64(n_known[t - 1, trial])
            while n < t and days[n, trial] + delay_days <= days[t, trial]:
                n += 1
            n_known[t, trial] = n
