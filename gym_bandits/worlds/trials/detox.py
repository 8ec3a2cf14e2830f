"""The detoxification trial's two cohorts, reconstructed from aggregates. No record is a real one.

Buprenorphine-naloxone (bupnal) against clonidine over 13 days: Ling et al. (2005), Addiction
100:1090. Enrolment and successes are theirs. The mean scores are derived from the tables of
Kuleshov and Precup (2014), and the daily figures are read off their plots, so are approximate.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.worlds.trials.cohort import Cohort

DELAY_DAYS = 14
ARMS = ("bupnal", "clonidine")
RECONSTRUCTED = (
    "The records are reconstructed, not real. Enrolment and successes follow Ling et al. (2005); "
    "retention, adverse effects and mean scores are derived, approximately, from Kuleshov and "
    "Precup's figures and tables. We assume that only patients who stay all 13 days succeed, that "
    "a day's adverse effects fall evenly on those still in treatment, and that each patient has "
    "their arm's mean ARSW and VAS."
)


class _Arm(NamedTuple):
    enrolled: int
    successes: int
    arsw: float  # withdrawal; lower is better
    vas: float  # craving; lower is better
    retained: tuple[int, ...]  # on each day
    adverse: tuple[float, ...]  # effects for each retained patient, on each day


COHORTS = {
    "inpatient": (
        _Arm(
            enrolled=77,
            successes=59,
            arsw=20.0,
            vas=26.8,
            retained=(77, 76, 75, 71, 71, 70, 70, 68, 67, 67, 66, 66, 65),
            adverse=(2.04, 1.99, 1.96, 1.2, 1.0, 1.01, 1.0, 1.0, 1.0, 1.0, 1.01, 1.01, 1.0),
        ),
        _Arm(
            enrolled=36,
            successes=8,
            arsw=51.9,
            vas=51.1,
            retained=(34, 32, 30, 24, 19, 18, 17, 15, 14, 12, 12, 11, 11),
            adverse=(2.18, 2.98, 1.86, 1.68, 1.87, 1.48, 1.49, 1.71, 1.9, 1.92, 1.3, 0.16, 1.0),
        ),
    ),
    "outpatient": (
        _Arm(
            enrolled=157,
            successes=46,
            arsw=26.9,
            vas=32.7,
            retained=(157, 150, 145, 140, 139, 137, 133, 131, 128, 125, 120, 115, 113),
            adverse=(1.03, 0.93, 0.05, 0.02, 0.0, 0.01, 0.0, 0.02, 0.01, 0.0, 0.0, 0.0, 0.0),
        ),
        _Arm(
            enrolled=74,
            successes=4,
            arsw=34.3,
            vas=47.3,
            retained=(72, 60, 52, 46, 46, 45, 42, 40, 34, 29, 26, 25, 23),
            adverse=(1.58, 1.63, 1.11, 0.12, 0.0, 0.4, 0.68, 0.19, 0.36, 0.0, 0.0, 0.0, 0.0),
        ),
    ),
}


@cache
def reconstructed_cohort(name: str, successes: tuple[int, ...] | None = None) -> Cohort:
    """Build "inpatient" or "outpatient" records, with the published successes unless given."""
    arms = COHORTS[name]
    sizes = [arm.enrolled for arm in arms]
    # An arm's patients are ranked by their stay, longest first, so the successes come first.
    ranks = [np.arange(size) for size in sizes]
    wins = successes or [arm.successes for arm in arms]
    days = [(np.arange(arm.enrolled)[:, None] < arm.retained).sum(axis=1) for arm in arms]
    return Cohort(
        names=ARMS,
        arm=np.repeat(np.arange(len(arms)), sizes),
        success=np.concatenate([rank < n for rank, n in zip(ranks, wins, strict=True)]),
        missing=np.zeros(sum(sizes), dtype=bool),
        days=np.concatenate(days).astype(float),
        daily_adverse=np.concatenate([_adverse_effects(arm) for arm in arms]),
        measures={
            "ARSW": np.repeat([arm.arsw for arm in arms], sizes),
            "VAS": np.repeat([arm.vas for arm in arms], sizes),
        },
        note=RECONSTRUCTED,
    )


def _adverse_effects(arm: _Arm) -> Floats:
    """Deal each day's effects out evenly, in whole numbers, to those still in treatment."""
    effects = np.zeros((arm.enrolled, len(arm.retained)))
    for day, (retained, rate) in enumerate(zip(arm.retained, arm.adverse, strict=True)):
        dealt = np.round(np.linspace(0, round(rate * retained), retained + 1))
        effects[:retained, day] = np.diff(dealt)
    return effects
