"""A design in a scenario, as a job for the runner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gym_bandits.agents.allocation import TrialAllocation
from gym_bandits.core.arrays import Floats
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import TOTALS, Job, Played, jobs_for
from gym_bandits.stats.estimate import ratio
from gym_bandits.worlds.design import OWN_RULES, Design
from gym_bandits.worlds.looks import SUPERIORITY
from gym_bandits.worlds.sequential import SequentialTrial

ENV_ID = "ClinicalTrial-Sequential-v0"


@dataclass(frozen=True)
class Scenario:
    """What is true in a simulated trial.

    Attributes:
        means: Each arm's rate or mean.
        sigma: The standard deviation of a normal outcome, one or one per arm.
        drift: How far all means move together, linearly up to the largest size. They have the
            values of ``means`` halfway.
    """

    means: Sequence[float]
    sigma: Any = None
    drift: float = 0.0

    def with_equal_arms(self, design: Design, direction: int = 0) -> "Scenario":
        """Return it with all arms at the control's mean, or else at the average one.

        With a ``direction`` of ±1 they drift around that: rates by up to 0.25, and means by σ/2.
        """
        has_control = design.control is not None
        mean = (
            self.means[design.arms.index(str(design.control))]
            if has_control
            else np.mean(self.means)
        )
        if self.sigma is None:
            drift = direction * min(0.25, 2 * mean, 2 * (1 - mean))
        else:
            drift = direction * 0.5 * np.mean(self.sigma)
        return Scenario((float(f"{mean:.12g}"),) * len(self.means), self.sigma, float(drift))


@dataclass(frozen=True)
class _Measures:
    """How each trial ended, and the errors of its final estimates."""

    passes = 1

    def width(self, n_arms: int) -> int:
        return n_arms + 9

    def __call__(self, played: Played) -> dict[str, Floats]:
        world: SequentialTrial = played.world
        (patients, sums), selected, first = world.totals, world.selected, world.first_control
        size, runs = patients.sum(axis=1), np.arange(world.n_runs)
        # Under drift, the truth is an arm's mean over the time that the trial ran.
        elapsed = (size[:, None] - 1) / max(world.horizon - 1, 1)
        errors = ratio(sums, patients) - np.asarray(world.means) - world.drift * (elapsed - 1) / 2
        is_beaten = world.controls != first
        effect = errors[runs, selected] - errors[:, first]
        measures = {
            "size": size,
            "status": world.status,
            "selected": selected,
            "patients": patients,
            "total_outcome": sums.sum(axis=1),
            "control_beaten": is_beaten,
            "false_claim": is_beaten | (world.status == SUPERIORITY),
            "estimate_error": errors[runs, selected],
            "effect_error": np.where((first >= 0) & (selected != first), effect, np.nan),
        }
        return {name: np.asarray(values, dtype=float) for name, values in measures.items()}


def design_job(design: Design, scenario: Scenario, n_runs: int, seed: int) -> Job:
    """Return the job that simulates a design whose thresholds are known."""
    env = EnvConfig(ENV_ID, {"design": design, **vars(scenario)})
    options = dict(design.allocation)
    agent = rule = options.pop("rule")
    if rule in OWN_RULES:
        agent = partial(TrialAllocation, **{"power": 0, **options})
    job = jobs_for(env, {"allocation": agent}, n_runs, seed, TOTALS, _Measures())["allocation"]
    # The design names this agent in full, so its finished blocks can be kept.
    return replace(job, agent=replace(job.agent, dependencies={})) if rule in OWN_RULES else job
