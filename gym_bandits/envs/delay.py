"""Worlds in which patients arrive over time and their outcomes come later."""

from typing import ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools, Floats, Indices, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.envs.world import Arrivals, World


class DelayedWorld(World):
    """Each step assigns a patient, and then waits for the next one to arrive.

    A step's reward is the successes that become known in that wait. The last step waits for all.

    Attributes:
        days: When each patient arrives, ``(n_patients, n_runs)``.
        arms: Each patient's arm, in the same shape.
        outcomes: Whether each patient is a success, in the same shape.
    """

    default_observation: ClassVar[str] = "statistics"
    reports_arrivals = True
    unit = "patient"

    days: Floats
    outcomes: Bools

    def __init__(self, n_runs: int, n_arms: int, n_patients: int, delay_days: float) -> None:
        checks.fits("patients × runs", n_patients, n_runs)
        super().__init__(n_runs, n_arms, n_patients)
        self.delay_days = delay_days

    def begin(self, keys: Ints) -> None:
        """Start with no patient assigned."""
        self.arms = np.zeros((self.horizon, self.n_runs), dtype=np.int16)
        self._known = np.zeros(self.n_runs, dtype=np.uint64)

    def step(self, t: int, actions: Ints) -> tuple[Floats, Arrivals]:
        """Assign patient ``t``, whose outcome must be set, and collect what falls due."""
        self.arms[t] = actions
        shape = (self.n_runs, self.n_arms)
        rewards = np.zeros(self.n_runs)
        arrivals = np.zeros(shape, dtype=np.int64), np.zeros(shape), np.empty(shape)
        patients = self.days, self.arms, self.outcomes
        _collect_due(t, self.delay_days, *patients, self._known, rewards, *arrivals)
        return rewards, arrivals

    def values_per_run(self) -> int:
        """A run keeps every patient."""
        return self.horizon + self.n_arms


class Replay(DelayedWorld):
    """A finished trial again: each patient keeps their arrival and outcome, on whatever arm."""

    def __init__(
        self, n_runs: int, n_arms: int, days: Floats, outcomes: Bools, delay_days: float
    ) -> None:
        super().__init__(n_runs, n_arms, len(days), delay_days)
        self.days, self.outcomes = days, outcomes


@kernel
def _collect_due(
    t: int,
    delay: float,
    days: Floats,
    arms: Ints,
    outcomes: Bools,
    known: Indices,
    rewards: Floats,
    counts: Ints,
    sums: Floats,
    deviations: Floats,
) -> None:
    for run in range(len(known)):
        now = days[t + 1, run] if t + 1 < len(days) else np.inf
        patient = known[run]
        while patient <= np.uint64(t) and days[patient, run] + delay <= now:
            arm, outcome = np.uint64(arms[patient, run]), outcomes[patient, run]
            counts[run, arm] += 1
            sums[run, arm] += outcome
            rewards[run] += outcome
            patient += np.uint64(1)
        known[run] = patient
    for i in range(counts.size):
        count, total = float(np.int32(counts.flat[i])), sums.flat[i]
        deviations.flat[i] = total * (count - total) / max(count, 1.0)
