"""The envs of a trial study, and what a report must say of them."""

from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.experiments.config import Model, from_json
from gym_bandits.experiments.trial.measures import day_marks
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.worlds.trials import detox
from gym_bandits.worlds.trials.cohort import Cohort
from gym_bandits.worlds.trials.patients import Trial

TRUE, EQUAL, DRIFTING = "true rates", "equal arms", "equal arms with drift"
EQUAL_POWER = "equal power"


def trial_env(cohort: str = "inpatient", **kwargs: Any) -> EnvConfig:
    """Return the trial env of a built-in cohort. Arguments that are None are left out."""
    given = {name: value for name, value in kwargs.items() if value is not None}
    return EnvConfig(f"ClinicalTrial-{cohort.title()}-v0", given)


class RecordsSummary(Model, frozen=True, kw_only=True):
    """A cohort's totals by arm. It holds no patient's record."""

    arms: tuple[str, ...]
    patients: tuple[int, ...]
    successes: tuple[int, ...]
    missing: tuple[int, ...]
    note: str
    digest: str
    outcome: str = ""
    missing_as: str = "failure"

    @property
    def rates(self) -> Floats:
        """Each arm's share of successes, among the patients who count."""
        left_out = np.array(self.missing) * (self.missing_as == "excluded")
        return self.successes / (self.patients - left_out)


class TrialSetup(Model, frozen=True, kw_only=True):
    """What a report must say of one trial.

    Attributes:
        days: The days at which retention is read.
        pooled_rate: The rate of every arm where they are equal.
    """

    arms: tuple[str, ...]
    rates: tuple[float, ...]
    n_patients: int
    accrual_days: float
    delay_days: float
    records: RecordsSummary | None
    days: tuple[float, ...]
    pooled_rate: float | None = None


def describe_trial(
    env: EnvConfig, with_records: bool, pooled_rate: float | None = None
) -> TrialSetup:
    """Return the setup of a trial env."""
    world: Any = env.world
    cohort = world.records if with_records else None
    return TrialSetup(
        arms=cohort.names if cohort else tuple(f"arm {k + 1}" for k in range(world.n_arms)),
        rates=tuple(world.true_means[0].tolist()),
        n_patients=world.horizon,
        accrual_days=world.accrual_days,
        delay_days=world.delay_days,
        records=cohort and from_json(RecordsSummary, cohort.summary()),
        days=tuple(day_marks(cohort).tolist()) if cohort else (),
        pooled_rate=pooled_rate,
    )


def trial_envs(records: Cohort | str | None, given: dict[str, Any]) -> dict[str, EnvConfig]:
    """Return the env of each trial that records or rates stand for, by name."""
    if isinstance(records, str):
        env = trial_env(checks.one_of("the cohort", records, detox.COHORTS), **given)
        if env.world.n_arms != len(detox.ARMS):
            raise ValueError(f"the {records} cohort has 2 arms, so it takes 2 success rates")
        return {records: env}
    if records is None and given["success_rates"] is None:
        return {name: trial_env(name, **given) for name in detox.COHORTS}
    return {"trial": trial_env(records=records, **given)}


def scenarios_of(
    world: Trial, own_rates: bool, drift: float, sizes: list[int]
) -> dict[str | int, EnvConfig]:
    """Return the envs with equal arms, and those of the sweep. They need no records."""
    rates = world.true_means[0]
    records = world.records
    pooled = records.success[records.counted].mean() if own_rates and records else rates.mean()
    start = np.clip(pooled - drift / 2, max(-drift, 0), min(1 - drift, 1))
    sweep: dict[str | int, EnvConfig] = {
        size: similar_trial(world, rates, size) for size in sizes if size != world.horizon
    }
    return {
        EQUAL: similar_trial(world, pooled),
        DRIFTING: similar_trial(world, start, drift=drift),
        **sweep,
    }


def similar_trial(world: Trial, rates: Any, n_patients: int = 0, drift: float = 0) -> EnvConfig:
    """Return a trial with other rates or another size, whose patients arrive at the same pace."""
    return trial_env(
        success_rates=np.broadcast_to(rates, world.n_arms).tolist(),
        n_patients=n_patients or world.horizon,
        accrual_days=world.accrual_days * (n_patients or world.horizon) / world.horizon,
        delay_days=world.delay_days,
        drift=drift,
    )
