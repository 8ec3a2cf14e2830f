"""An adaptive clinical trial."""

from collections.abc import Sequence

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.maths import log
from gym_bandits.core.streams import derive, derive_all, uniform
from gym_bandits.envs import detox
from gym_bandits.envs.cohort import Cohort
from gym_bandits.envs.delay import DelayedWorld
from gym_bandits.envs.rewards import BERNOULLI, draw_means, pay
from gym_bandits.envs.world import Arrivals

MAX_PATIENTS = 1_000_000
_ARRIVALS, _OUTCOMES, _RECORDS, _RATES = range(4)  # the sub-streams of an episode


class Trial(DelayedWorld):
    """Patients arrive at random, each is assigned an arm, and outcomes come ``delay_days`` later.

    The action is the arriving patient's arm. The reward is the successes that become known before
    the next patient arrives; the last step terminates the episode and waits for all, so the return
    is the total of successes. ``info`` has what arrived, per arm: ``counts``, ``sums`` and
    ``squared_deviations``. The two built-in cohorts are reconstructed from aggregates.

    Args:
        n_runs: The size of the block.
        n_patients: The patients in a trial.
        accrual_days: The days over which they arrive.
        delay_days: The days from assignment to outcome: 14 for the built-in cohorts, and required
            with ``records``.
        success_rates: Replace the records' rates. A list of another length makes a trial of that
            many arms, without the built-in records.
        records: Your own, from ``gym_bandits.data.read_records``.
        drift: How far all rates move together, linearly from the first patient to the last.
        redraw: Whether each episode has new rates, uniform over all that the drift allows.
        default_records: The id's cohort.

    Versions:
        v0: The first.
    """

    def __init__(
        self,
        n_runs: int,
        n_patients: int = 360,
        accrual_days: float = 210,
        delay_days: float | None = None,
        success_rates: Sequence[float] | None = None,
        records: Cohort | None = None,
        drift: float = 0.0,
        redraw: bool = False,
        default_records: str = "inpatient",
    ) -> None:
        if records is not None and not isinstance(records, Cohort):
            raise ValueError(
                "records must come from gym_bandits.data.read_records, which takes a file or a "
                f"DataFrame; got {type(records).__name__}"
            )
        if records is not None and delay_days is None:
            raise ValueError("your own records need delay_days: the days until an outcome is known")
        self.accrual_days = checks.number("accrual_days", accrual_days, 1e-3, 1e9)
        self.drift = checks.number("drift", drift, -1, 1)
        self.redraw = checks.flag("redraw", redraw)
        if self.redraw and success_rates is not None:
            raise ValueError("success_rates and redraw each set the rates: give only one")
        cohort = records or detox.reconstructed_cohort(default_records)
        rates = cohort.rates if success_rates is None else success_rates
        rates = checks.per_arm("success_rates", rates, 0, 1)
        if records is not None and len(rates) != len(records.names):
            raise ValueError(
                f"success_rates has {len(rates)} arms, the records {len(records.names)}"
            )
        super().__init__(
            n_runs,
            len(rates),
            checks.whole("n_patients", n_patients, 1, MAX_PATIENTS),
            checks.number("delay_days", detox.DELAY_DAYS if delay_days is None else delay_days, 0),
        )
        self.records = cohort if len(cohort.names) == self.n_arms else None
        if self.records is not None:
            self.names = cohort.names
        if success_rates is None and not self.redraw:
            self.note = cohort.note
        self._check_range(rates)
        self._no_sigmas = np.zeros(self.n_arms)
        self._first_rates = np.repeat(rates[:, None], n_runs, axis=1)
        self._move_to(0)

    def _check_range(self, rates: Floats) -> None:
        lowest, highest = rates + min(self.drift, 0), rates + max(self.drift, 0)
        if self.redraw:
            lowest, highest = np.zeros(self.n_arms), np.ones(self.n_arms)
        for arm in np.flatnonzero((lowest < -1e-12) | (highest > 1 + 1e-12)):
            raise ValueError(
                f"drift={self.drift:g} takes the success rate of {self.names[arm]} from "
                f"{rates[arm]:.3g} to {rates[arm] + self.drift:.3g}, outside [0, 1]"
            )
        if self.records is not None and self.records.has_details:
            self.records.check_can_draw(lowest, highest)

    def _move_to(self, patient: int) -> None:
        self.means = self._first_rates + self.drift * patient / max(self.horizon - 1, 1)
        self._best = self.means.max(axis=0)

    def begin(self, keys: Ints) -> None:
        """Draw the arrival days, and under ``redraw`` the rates."""
        super().begin(keys)
        self._outcome_keys, self._record_keys = (
            derive_all(keys, _OUTCOMES),
            derive_all(keys, _RECORDS),
        )
        self.days = _arrival_days(derive_all(keys, _ARRIVALS), self.horizon, self.accrual_days)
        self.outcomes = np.zeros((self.horizon, self.n_runs), dtype=bool)
        if self.redraw:
            drawn = draw_means("uniform", derive_all(keys, _RATES), self.n_arms)
            self._first_rates = drawn * (1 - abs(self.drift)) - min(self.drift, 0)
        self._move_to(0)

    def step(self, t: int, actions: Ints) -> tuple[Floats, Arrivals]:
        """Draw patient ``t``'s outcome at the current rate, and reveal the ones that are due."""
        truth = self.means, self._no_sigmas, self._best
        drawn = np.empty(self.n_runs)
        pay(BERNOULLI, self._outcome_keys, t, actions, *truth, self.regret, self.optimal, drawn)
        np.greater(drawn, 0, out=self.outcomes[t])
        if self.drift and t + 1 < self.horizon:
            self._move_to(t + 1)
        return super().step(t, actions)

    def drawn_records(self) -> Ints:
        """Return each patient's row of ``records`` after an episode, ``(n_patients, n_runs)``.

        It is drawn, with replacement, among the records with the patient's arm and outcome. At the
        records' own rates, that is the same as drawing among all of the arm's.
        """
        if self.records is None:
            raise ValueError("this trial has success rates but no records")
        uniforms = _uniforms(self._record_keys, self.horizon)
        return self.records.draw(self.arms.astype(np.int64), self.outcomes, uniforms)


@kernel
def _uniforms(keys: Ints, n: int) -> Floats:
    uniforms = np.empty((n, len(keys)))
    for i in range(n):
        for run in range(len(keys)):
            uniforms[i, run] = uniform(derive(keys[run], i))
    return uniforms


@kernel
def _arrival_days(keys: Ints, n_patients: int, accrual_days: float) -> Floats:
    """Sorted uniform days without a sort: running sums of exponential gaps, scaled to fit."""
    days, total = _uniforms(keys, n_patients + 1), np.zeros(len(keys))
    for i in range(n_patients + 1):
        for run in range(len(keys)):
            total[run] -= log(days[i, run])
            days[i, run] = total[run]
    for i in range(n_patients):
        for run in range(len(keys)):
            days[i, run] *= accrual_days / total[run]
    return days[:n_patients]
