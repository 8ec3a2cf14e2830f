"""The paper's trial, at the success rates that its tables imply."""

from gym_bandits.experiments.paper.printed import printed_rows
from gym_bandits.experiments.trial.measures import TrialMeasures
from gym_bandits.experiments.trial.setup import trial_env
from gym_bandits.experiments.trial.study import PAPER_DESIGNS
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import TOTALS, Job, jobs_for
from gym_bandits.run.specs import parse_spec
from gym_bandits.worlds.trials import detox

# Ling et al. report 59 and 8 in-patient successes, and 46 and 4 out-patient ones.
IMPLIED_SUCCESSES = {"inpatient": (53, 6), "outpatient": (45.4, 4)}
DESIGNS = {parse_spec(spec)[0]: spec for spec in PAPER_DESIGNS}


def envs() -> dict[str, EnvConfig]:
    """Return each cohort's env. Its records are rebuilt, so that retention stays as published."""
    found = {}
    for name, successes in IMPLIED_SUCCESSES.items():
        records = detox.reconstructed_cohort(name, tuple(map(round, successes)))
        rates = successes / records.count(True)
        found[name] = trial_env(records=records, success_rates=rates, delay_days=detox.DELAY_DAYS)
    return found


def plan(n_runs: int, seed: int) -> dict[str, dict[str, Job]]:
    """Return the jobs of both cohorts."""
    measure = TrialMeasures(details=True, records=True)
    return {
        name: jobs_for(env, DESIGNS, n_runs, seed, TOTALS, measure) for name, env in envs().items()
    }


def printed_tables(cohort: str) -> dict[str, dict[str, float]]:
    """Return the paper's Tables 2 to 7 for one cohort, by agent and measure."""
    rows = [row for row in printed_rows("trial.csv") if row.pop("cohort") == cohort]
    return {row.pop("agent"): {key: float(text) for key, text in row.items()} for row in rows}
