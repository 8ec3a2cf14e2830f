"""What is read off each simulated trial."""

from dataclasses import dataclass

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.experiments.trial.verdict import LEVEL, rerandomize
from gym_bandits.run.jobs import Played
from gym_bandits.stats.contingency import chi_squared_p
from gym_bandits.stats.estimate import ratio
from gym_bandits.stats.picks import picks_best
from gym_bandits.worlds.trials.cohort import Cohort
from gym_bandits.worlds.trials.patients import Trial

MEAN = "mean "  # the prefix of a record's measure among a result's arrays
_POINTS = 100  # of a curve


def patient_marks(n_patients: int) -> Ints:
    """Return the numbers of patients at which ``successes_so_far`` is read."""
    return np.unique(np.linspace(1, n_patients, _POINTS).round().astype(np.int64))


def day_marks(cohort: Cohort) -> Floats:
    """Return the days at which ``retention`` is read."""
    last = 0 if cohort.days is None else np.ceil(np.nanmax(cohort.days))
    return np.unique(np.linspace(0, last, _POINTS).round())


@dataclass(frozen=True)
class TrialMeasures:
    """The tables, verdicts and estimates of a block of trials.

    Attributes:
        reruns: The reruns of the re-randomization test; 0 leaves the test out.
        details: Whether to follow successes over time, and to count the reruns that tie.
        records: Whether to draw records, for retention, adverse effects and scores.
        level: That of both tests.
    """

    reruns: int = 0
    details: bool = False
    records: bool = False
    level: float = LEVEL

    @property
    def passes(self) -> float:
        """Equal arms stop early, so they take fewer reruns than this."""
        return 1 + self.reruns * (1 if self.details else 0.4)

    def width(self, n_arms: int) -> int:
        """Return roughly the most numbers that it keeps of a run."""
        return 3 * n_arms + 5 + (self.details + self.records) * (_POINTS + 10)

    def __call__(self, played: Played) -> dict[str, Floats]:
        """Return arrays by name, with the run as their first axis."""
        world: Trial = played.world
        patients, successes = world.patients, world.successes
        rates, truth = ratio(successes, patients), world.true_means - world.drift / 2
        best = truth == truth.max(axis=1, keepdims=True)
        lead = np.where(best, 0, patients).max(axis=1) - np.where(best, patients, 0).max(axis=1)
        measures = {
            "patients": patients,
            "successes": successes,
            "bias": rates - truth,
            "top_is_best": picks_best(rates, truth),
            "worse_leads": 10 * lead >= world.horizon,
            "chi_squared_rejects": chi_squared_p(patients, successes) <= self.level,
        }
        if self.reruns:
            measures |= rerandomize(played, self.reruns, self.level, self.details)
        if self.details:
            marks = patient_marks(world.horizon)
            measures["successes_so_far"] = world.outcomes.cumsum(axis=0)[marks - 1].T
        if self.records and world.records is not None and world.records.has_details:
            measures |= _of_records(world.records, world.drawn_records().T.copy())
        return {name: values.astype(float) for name, values in measures.items()}


def _of_records(cohort: Cohort, rows: Ints) -> dict[str, Floats]:
    """Summarise each trial's records, given as ``(n_runs, n_patients)`` rows of the cohort."""
    measures = {}
    for name, values in cohort.measures.items():
        drawn = values[rows]
        measures[MEAN + name] = ratio(np.nansum(drawn, axis=1), (~np.isnan(drawn)).sum(axis=1))
    if cohort.days is None:
        return measures
    days = cohort.days[rows]
    # No stay is censored, so the Kaplan–Meier estimate is the share still in treatment.
    retained = np.stack([(days >= day).sum(axis=1) for day in day_marks(cohort)], axis=1)
    measures["retention"] = ratio(retained, retained[:, :1])
    if cohort.daily_adverse is not None:
        effects = np.stack([day[rows].sum(axis=1) for day in cohort.daily_adverse.T], axis=1)
        measures["adverse_effects"] = ratio(effects, retained[:, 1:])
    return measures
