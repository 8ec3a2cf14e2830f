"""An adaptive clinical trial."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.core.rules import run_kernel
from gym_bandits.core.streams import derive_all, uniform_table
from gym_bandits.kernels import Integer, Number, Parameter, State, log
from gym_bandits.worlds.delay import count_known
from gym_bandits.worlds.drawn import DealtWorld
from gym_bandits.worlds.rewards import bernoulli, draw_means
from gym_bandits.worlds.stopping import Identifiable
from gym_bandits.worlds.trials import detox
from gym_bandits.worlds.trials.cohort import Cohort
from gym_bandits.worlds.trials.delayed import DelayedTrial

MAX_PATIENTS = 1_000_000
_ARRIVALS, _OUTCOMES, _RECORDS, _RATES = range(4)  # the sub-streams of an episode


def _checked_records(name: str, records: Any) -> Cohort:
    if not isinstance(records, Cohort):
        raise ValueError(
            f"{name} must come from gym_bandits.data.read_records, which takes a file or a "
            f"DataFrame; got {type(records).__name__}"
        )
    return records


class Trial(DelayedTrial, DealtWorld, Identifiable):
    """Patients arrive at random, each is assigned an arm, and outcomes come ``delay_days`` later.

    The action is the arriving patient's arm. The reward is the successes that become known before
    the next patient arrives; the last step terminates the episode and waits for all, so the return
    is the total of successes. ``info`` has what arrived, per arm: ``counts``, ``sums`` and
    ``squared_deviations``. The two built-in cohorts are reconstructed from aggregates.

    Args:
        n_patients: The patients in a trial.
        accrual_days: The days over which they arrive.
        delay_days: The days from assignment to outcome: 14 for the built-in cohorts, and required
            with ``records``.
        success_rates: Replace the records' rates. A list of another length makes a trial of that
            many arms, without the built-in records.
        records: Your own, from ``gym_bandits.data.read_records``.
        drift: How far all rates move together, linearly from the first patient to the last.
        redraw: Whether each episode has new rates, uniform over all that the drift allows.
        shuffle: Whether the rates are dealt to the arms at random, which then have no names or
            records.
        instance: Which deal that is: 0 unless given.
        delta: Ends an episode once the best arm is identified with this chance of error.
        threshold: That rule's threshold: "proved" or "heuristic".
        default_records: The id's cohort.

    Attributes:
        days: When each patient arrives, ``(n_patients, n_runs)``.

    Versions:
        v0: The first.
    """

    n_patients = Integer(360, 1, MAX_PATIENTS)
    accrual_days = Number(210, 1e-3, 1e9)
    delay_days = Number(None, 0)
    success_rates: Any = Parameter(None, partial(checks.per_arm, low=0, high=1))
    records: Any = Parameter(None, _checked_records)
    drift = Number(0.0, -1, 1)
    default_records: Any = Parameter("inpatient")

    def configure(self) -> dict[str, Any]:
        """Settle the arms, their rates and their records."""
        records, given = self.records, self.success_rates
        if records is not None and self.delay_days is None:
            raise ValueError("your own records need delay_days: the days until an outcome is known")
        self.check_deal()
        if self.redraw and self.shuffle:
            raise ValueError("shuffle deals the given rates, and redraw draws new ones: give one")
        if self.redraw and given is not None:
            raise ValueError("success_rates and redraw each set the rates: give only one")
        cohort = records or detox.reconstructed_cohort(self.default_records)
        rates = cohort.rates if given is None else given
        if records is not None and len(rates) != len(records.names):
            raise ValueError(
                f"success_rates has {len(rates)} arms, the records {len(records.names)}"
            )
        self.n_arms = len(rates)
        checks.fits("patients × runs", self.n_patients, self.n_runs)
        if self.delay_days is None:
            self.delay_days = detox.DELAY_DAYS
        self.records = cohort if len(cohort.names) == self.n_arms and not self.shuffle else None
        if self.records is not None:
            self.names = cohort.names
        self._check_range(rates)
        first_rates = rates[self.deal(self.instance_keys())]
        return {"first_rates": first_rates, "means": first_rates.copy()}

    @property
    def horizon(self) -> int:
        """The number of patients."""
        return self.n_patients

    def describe(self) -> Problem:
        """The rates change only if they drift. The records' note holds for their own rates."""
        has_own_rates = self.success_rates is None and not (self.redraw or self.shuffle)
        return replace(
            super().describe(),
            changing=bool(self.drift) or type(self).update_means is not Trial.update_means,
            has_flat_prior=self.redraw,
            note=self.records.note if has_own_rates else "",
        )

    def start(self, keys: Ints) -> None:
        """Draw the arrival days, and under ``redraw`` the rates."""
        state, keys = self.state, self.state.noise_keys
        state.noise_keys = derive_all(keys, _OUTCOMES)
        self._record_keys = derive_all(keys, _RECORDS)
        self.days = _arrival_days(derive_all(keys, _ARRIVALS), self.n_patients, self.accrual_days)
        self.late.follow(count_known(self.days, self.delay_days))
        if self.redraw:
            drawn = draw_means("uniform", derive_all(keys, _RATES), self.n_arms)
            state.first_rates = drawn * (1 - abs(self.drift)) - min(self.drift, 0)
        state.means[:] = state.first_rates

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Move every rate by its share of the drift."""
        shift = state.drift * t / max(state.horizon - 1, 1)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                state.means[arm, run] = state.first_rates[arm, run] + shift

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw whether the patient is a success."""
        return bernoulli(key, mean)

    def _check_range(self, rates: Floats) -> None:
        lowest, highest = rates + min(self.drift, 0), rates + max(self.drift, 0)
        if self.redraw:
            lowest, highest = np.zeros(self.n_arms), np.ones(self.n_arms)
        if (outside := (lowest < -1e-12) | (highest > 1 + 1e-12)).any():
            arm = outside.argmax()
            name = self.names[arm] if self.names else f"arm {arm}"
            raise ValueError(
                f"drift={self.drift:g} takes the success rate of {name} from "
                f"{rates[arm]:.3g} to {rates[arm] + self.drift:.3g}, outside [0, 1]"
            )
        if self.records is not None and self.records.has_details:
            self.records.check_can_draw(lowest, highest)

    def drawn_records(self) -> Ints:
        """Return each patient's row of ``records`` after an episode, ``(n_patients, n_runs)``.

        It is drawn, with replacement, among the records with the patient's arm and outcome. At the
        records' own rates, that is the same as drawing among all of the arm's.
        """
        if self.records is None:
            raise ValueError("this trial has success rates but no records")
        uniforms = uniform_table(self._record_keys, self.horizon)
        return self.records.draw(self.arms.astype(np.int64), self.outcomes, uniforms)


def _arrival_days(keys: Ints, n_patients: int, accrual_days: float) -> Floats:
    """Sorted uniform days without a sort: running sums of exponential gaps, scaled to fit."""
    days = uniform_table(keys, n_patients + 1)
    run_kernel(_add_up_gaps, 4 * days.size, days)
    days[:-1] *= accrual_days / days[-1]
    return days[:-1]


def _add_up_gaps(days: Floats) -> None:
    for i in range(len(days)):
        for run in range(days.shape[1]):
            days[i, run] = (days[i - 1, run] if i else 0.0) - log(days[i, run])
