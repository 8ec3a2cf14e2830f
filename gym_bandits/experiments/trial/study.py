"""``simulate_trial``: how many more patients would a design help, and at what cost in power?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.experiments.config import StudyConfig, from_json
from gym_bandits.experiments.study import Study
from gym_bandits.experiments.trial.measures import TrialMeasures, day_marks
from gym_bandits.experiments.trial.verdict import cannot_rerun
from gym_bandits.run.adapters import OwnLoop
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import TOTALS, Job, jobs_for
from gym_bandits.run.registry import FIXED, Agents, with_fixed_split
from gym_bandits.run.results import Results
from gym_bandits.run.runner import Execution, run
from gym_bandits.stats.estimate import Estimate
from gym_bandits.worlds import detox
from gym_bandits.worlds.cohort import Cohort
from gym_bandits.worlds.trial import MAX_PATIENTS, Trial

PAPER_DESIGNS = (
    FIXED,
    "epsilon-greedy:epsilon=0.05",
    "softmax:temperature=0.1",
    "pursuit",
    "reinforcement-comparison",
    "ucb1",
    "ucb1-tuned",
)
TRUE, EQUAL, DRIFTING = "true rates", "equal arms", "equal arms with drift"


def default_designs(n_arms: int) -> list[str]:
    """Return the fair coin, the paper's six, Thompson sampling, and floored designs."""
    low, high = (f"floor={share / n_arms:.3g}" for share in (0.2, 0.4))
    return [*PAPER_DESIGNS, f"ucb1:{high}", "thompson", f"thompson:{low}", f"thompson:{high}"]


def trial_env(cohort: str = "inpatient", **kwargs: Any) -> EnvConfig:
    """Return the trial env of a built-in cohort. Arguments that are None are left out."""
    given = {name: value for name, value in kwargs.items() if value is not None}
    return EnvConfig(f"ClinicalTrial-{cohort.title()}-v0", given)


@dataclass(frozen=True, kw_only=True)
class RecordsSummary:
    """A cohort's totals by arm. It holds no patient's record."""

    arms: tuple[str, ...]
    patients: tuple[int, ...]
    successes: tuple[int, ...]
    missing: tuple[int, ...]
    note: str
    digest: str
    outcome: str = ""


@dataclass(frozen=True, kw_only=True)
class TrialSetup:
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
        records=from_json(RecordsSummary, cohort and cohort.summary()),
        days=tuple(day_marks(cohort).tolist()) if cohort else (),
        pooled_rate=pooled_rate,
    )


@dataclass(frozen=True, kw_only=True)
class TrialConfig(StudyConfig):
    """What ``simulate_trial`` was asked for."""

    trials: dict[str, TrialSetup]
    designs: tuple[str, ...]
    drift: float
    sweep: tuple[int, ...]
    reruns: int


class TrialStudy(Study[TrialConfig]):
    """Designs on one or more trials, under the true rates and with equal arms."""

    kind, config_type = "trial", TrialConfig

    def results(self, trial: str | None = None, scenario: str | int = TRUE) -> Results:
        """Return the designs' results in one scenario, or at one size of the sweep.

        Args:
            trial: "inpatient" or "outpatient" where both were run.
            scenario: "true rates", "equal arms", "equal arms with drift", or a number of patients.
        """
        trials = self.config.trials
        is_only = trial is None and len(trials) == 1
        name = next(iter(trials)) if is_only else checks.one_of("trial", trial, trials)
        checks.one_of("scenario", scenario, [TRUE, EQUAL, DRIFTING, *self.config.sweep])
        own_size = scenario == trials[name].n_patients
        return self.parts[f"{name}: {TRUE if own_size else scenario}"]

    def power(self, design: str, trial: str | None = None) -> Estimate:
        """Return how often the re-randomization test finds that the arms differ."""
        return self.results(trial)[design].estimate("rejects")

    def gain(self, design: str, trial: str | None = None) -> Estimate:
        """Return a design's successes beyond the fair coin's, paired by run."""
        results = self.results(trial)
        return results[design].minus(results[FIXED], "total_reward")


def simulate_trial(
    records: Cohort | str | None = None,
    success_rates: Sequence[float] | None = None,
    designs: Agents | None = None,
    *,
    n_patients: int = 360,
    accrual_days: float = 210,
    delay_days: float | None = None,
    drift: float = 0.25,
    sweep: Sequence[int] = (),
    reruns: int = 199,
    n_runs: int = 500,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> TrialStudy:
    """Simulate designs under the true rates, and with equal arms without and with drift.

    Args:
        records: Your own, from ``gym_bandits.data.read_records``, or "inpatient" or "outpatient".
            With neither records nor rates, both of those reconstructed cohorts are run.
        success_rates: The arms' rates, alone or in place of the records' own.
        designs: Agents, as for ``compare``. The fair coin, "uniform", is always among them.
        n_patients: The patients in a trial.
        accrual_days: The days over which they arrive.
        delay_days: The days until an outcome is known: required with your own records, else 14.
        drift: How far the equal arms drift in the second check of false positives.
        sweep: Other numbers of patients to find the power at. They arrive at the same pace.
        reruns: The reruns of the re-randomization test.
        n_runs: The simulated trials of each design in each scenario.
        seed: Picks the runs.
        **execution: See ``Execution``.
    """
    reruns = checks.whole("reruns", reruns, 19, 99_999)
    drift = checks.number("drift", drift, -1, 1)
    sizes = sorted({checks.whole("a size in the sweep", n, 2, MAX_PATIENTS) for n in sweep})
    if sizes:
        sizes = sorted({*sizes, checks.whole("n_patients", n_patients, 1, MAX_PATIENTS)})
    given = {
        "n_patients": n_patients,
        "accrual_days": accrual_days,
        "delay_days": delay_days,
        "success_rates": success_rates,
    }
    with_records = records is not None or success_rates is None
    plan, trials = {}, {}
    for name, env in _trial_envs(records, given).items():
        world: Any = env.world
        agents = with_fixed_split(default_designs(world.n_arms) if designs is None else designs)
        scenarios = _scenarios(world, success_rates is None, drift, sizes)
        for scenario, its in {TRUE: env, **scenarios}.items():
            full = scenario == TRUE
            measure = TrialMeasures(reruns, full, full and with_records)
            jobs = jobs_for(its, agents, n_runs, seed, TOTALS, measure)
            plan[f"{name}: {scenario}"] = _rerunnable(jobs)
        pooled_rate = scenarios[EQUAL].world.true_means.item(0)
        trials[name] = describe_trial(env, with_records, pooled_rate)
    config = TrialConfig(
        trials=trials,
        designs=tuple(agents),
        drift=drift,
        sweep=tuple(sizes),
        reruns=reruns,
        n_runs=int(n_runs),
        seed=int(seed),
    )
    return TrialStudy(config, run(config, plan, execution))


def _trial_envs(records: Cohort | str | None, given: dict[str, Any]) -> dict[str, EnvConfig]:
    if isinstance(records, str):
        env = trial_env(checks.one_of("the cohort", records, detox.COHORTS), **given)
        if env.world.n_arms != len(detox.ARMS):
            raise ValueError(f"the {records} cohort has 2 arms, so it takes 2 success rates")
        return {records: env}
    if records is None and given["success_rates"] is None:
        return {name: trial_env(name, **given) for name in detox.COHORTS}
    return {"trial": trial_env(records=records, **given)}


def _scenarios(
    world: Trial, own_rates: bool, drift: float, sizes: list[int]
) -> dict[str | int, EnvConfig]:
    """Return the envs with equal arms, and those of the sweep. They need no records."""

    def variant(rates: Any, n_patients: int = world.horizon, drift: float = 0) -> EnvConfig:
        return trial_env(
            success_rates=np.broadcast_to(rates, world.n_arms).tolist(),
            n_patients=n_patients,
            accrual_days=world.accrual_days * n_patients / world.horizon,
            delay_days=world.delay_days,
            drift=drift,
        )

    rates = world.true_means[0]
    pooled = world.records.success.mean() if own_rates and world.records else rates.mean()
    start = np.clip(pooled - drift / 2, max(-drift, 0), min(1 - drift, 1))
    sweep: dict[str | int, EnvConfig] = {
        size: variant(rates, size) for size in sizes if size != world.horizon
    }
    return {EQUAL: variant(pooled), DRIFTING: variant(start, drift=drift), **sweep}


def _rerunnable(jobs: dict[str, Job]) -> dict[str, Job]:
    for label, job in jobs.items():
        if isinstance(job.agent, OwnLoop):
            raise cannot_rerun(label)
    return jobs
