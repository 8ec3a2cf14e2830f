"""Worlds in which patients arrive over time and their outcomes come later."""

from typing import ClassVar

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.envs.world import Arrivals, World


class DelayedWorld(World):
    """Each step assigns a patient, and then waits for the next one to arrive.

    A step's reward is the successes that become known in that wait. The last step waits for all.

    Attributes:
        days: When each patient arrives, ``(n_patients, n_runs)``.
        arms: Each patient's arm, in the same shape.
        outcomes: Each patient's outcome, 0 or 1, in the same shape.
    """

    default_observation: ClassVar[str] = "statistics"
    reports_arrivals = True
    unit = "patient"

    days: Floats
    outcomes: Floats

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
        shape = (self.n_arms, self.n_runs)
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
        self, n_runs: int, n_arms: int, days: Floats, outcomes: Floats, delay_days: float
    ) -> None:
        super().__init__(n_runs, n_arms, len(days), delay_days)
        self.days, self.outcomes = days, outcomes


@kernel
def _collect_due(
    t: int,
    delay: float,
    days: Floats,
    arms: Ints,
    outcomes: Floats,
    known: Ints,
    rewards: Floats,
    counts: Ints,
    sums: Floats,
    deviations: Floats,
) -> None:
    n_patients, n_runs = days.shape
    for run in range(n_runs):
        now = days[t + 1, run] if t + 1 < n_patients else np.inf
        patient = known[run]
        while patient <= np.uint64(t) and days[patient, run] + delay <= now:
            arm, outcome = np.uint64(arms[patient, run]), outcomes[patient, run]
            counts[arm, run] += 1
            sums[arm, run] += outcome
            rewards[run] += outcome
            patient += np.uint64(1)
        known[run] = patient
    for k in range(len(counts)):
        for run in range(n_runs):
            n = np.float64(np.int32(counts[k, run]))
            deviations[k, run] = sums[k, run] * (n - sums[k, run]) / max(n, 1.0)
