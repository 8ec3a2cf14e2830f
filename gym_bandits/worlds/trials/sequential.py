"""A trial with interim looks, which drops arms and stops early by the rules of a ``Design``."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.core.step import TRIAL_FEATURES
from gym_bandits.core.struct import variable
from gym_bandits.kernels import Actions, Array, Number, Parameter, State, Step
from gym_bandits.stats.grid import MOST_CELLS
from gym_bandits.worlds.trials.design import Design
from gym_bandits.worlds.trials.looks import COUNT, RUNNING, SUM
from gym_bandits.worlds.trials.stretches import play_look
from gym_bandits.worlds.world import SplitWorld

_EXAMPLE = Design(
    arms=["control", "low", "high"],
    better="higher",
    looks=range(100, 1001, 100),
    lag=50,
    superiority=0.99,
)


def _checked_design(name: str, design: Any) -> Design:
    design = Design.of(design) if isinstance(design, Mapping) else design
    if not isinstance(design, Design):
        raise ValueError(
            f"{name} must be a Design or a dict of its fields, got {checks.shown(design)}"
        )
    if design.needs_calibration:
        raise ValueError(
            "the env needs a number for superiority: give one, or use simulate_design(...).design, "
            "which has been calibrated"
        )
    return design


class SequentialTrial(SplitWorld):
    """Each step randomises the patients up to the next look, and then analyses the trial.

    The action is a weight for each arm, of which dropped arms get none. The reward is the sum of
    the outcomes that become known, turned so that higher is better: where lower is better, a
    binary outcome pays 1 − y and a normal one −y. ``info`` has them by arm. The episode terminates
    when the design stops the trial, and that step waits for all outcomes.

    The observation has five blocks with a number per arm: whether it remains, whether it is the
    control, its chance of being the best, its outcomes as a share of the largest size, and their
    mean. The last number is the share of the looks that is left. The chances are even unless the
    design has pooled posteriors or Thompson allocation.

    Args:
        design: A ``Design`` or a dict of its fields. The default has three binary arms, 10 looks.
        means: Each arm's true rate or mean.
        sigma: The standard deviation of a normal outcome, one or one per arm.
        drift: How far all means move together, linearly from the first patient to the largest size.
            They have the values of ``means`` halfway.

    Versions:
        v0: The first.
    """

    default_observation = "context"
    stops_early = True
    python_cost = 100

    design: Any = Parameter(_EXAMPLE, _checked_design)
    means: Any = Parameter()
    sigma: Any = Parameter()
    drift = Number(0.0)
    status = Array(dtype=np.int64)
    selected = Array(dtype=np.int64)
    controls = Array(dtype=np.int64, start=lambda world: world.first_control)
    remaining = Array("n_arms", start=1)
    chances_of_best = Array("n_arms", start=lambda world: 1 / world.n_arms)
    # Patients are cut into segments, within which they share their allocation and their look.
    segments = Array("_n_segments", 3, "n_arms")
    known = Array(3, "n_arms")
    open_stretch = Array(3, "n_arms")
    closed_scores = Array(3, "n_arms", "n_arms")

    def configure(self) -> dict[str, Any]:
        """Check the scenario against the design, and lay the design out for the rules."""
        design, n_arms = self.design, len(self.design.arms)
        self.n_arms, self.names, self.binary = n_arms, design.arms, design.outcome == "binary"
        self.n_features = len(TRIAL_FEATURES) * n_arms + 1
        self.first_control = -1 if design.control is None else design.arms.index(design.control)
        means, sigmas = self._checked_scenario()
        self.sign = 1.0 if design.better == "higher" else -1.0
        rewards = self.sign * means + (self.binary and self.sign < 0)
        ends = np.union1d(design.looks, design.randomised)
        self._n_segments = len(ends)
        rules = [rule or {} for rule in (design.equivalence, design.futility)]
        is_stratified = design.statistic == "stratified"
        is_thompson = design.allocation["rule"] == "thompson"
        return {
            "means": np.repeat(rewards[:, None], self.n_runs, axis=1),
            "sigmas": sigmas,
            "unit": 1.0 if self.binary else float(sigmas.mean()),
            "centre": 0.0 if self.binary else float(rewards.mean()),  # keeps the squares precise
            "slope": self.sign * self.drift / max(design.looks[-1] - 1, 1),
            "edges": np.append(0, ends),
            "last_segments": np.searchsorted(ends, design.randomised) + 1,
            "last_known": np.searchsorted(ends, design.looks) + 1,
            "opens_stretch": np.isin(np.append(0, ends), design.randomised),
            "thresholds": design.thresholds(),
            "margins": np.array([rule.get("margin", 0.0) for rule in rules]),
            "first_only": np.array([rule.get("first_control_only", False) for rule in rules]),
            "first_control": self.first_control,
            "is_binary": int(self.binary),
            "is_stratified": int(is_stratified),
            "needs_posteriors": int(is_thompson or not is_stratified),
            "in_blocks": int(design.allocation["rule"] == "blocks"),
            "active": np.zeros(n_arms),
            "chances": np.zeros(n_arms),
            "weights": np.zeros(n_arms),
            "posteriors": np.zeros((2, n_arms)),
            "arrived": np.zeros((3, n_arms)),
            "scores": np.zeros((3, n_arms, n_arms)),
            "grid": np.zeros((3, n_arms, MOST_CELLS)),
            "n_cells": variable(),
            "cell_width": variable(0.0),
        }

    def _checked_scenario(self) -> tuple[Floats, Floats]:
        given = self.means
        if given is None and self.design is not _EXAMPLE:
            raise ValueError("means must give each arm's true rate or mean")
        means = checks.per_arm(
            "means",
            given if given is not None else [0.3, 0.3, 0.4],
            *((0, 1) if self.binary else ()),
        )
        if len(means) != self.n_arms:
            raise ValueError(f"means has {len(means)} values for {self.n_arms} arms")
        if self.binary:
            if self.sigma is not None:
                raise ValueError('sigma is for outcome="normal"; a rate fixes its own variance')
            if np.any(abs(means - 0.5) + abs(self.drift) / 2 > 0.5 + 1e-12):
                raise ValueError(
                    f"drift={self.drift:g} takes a rate in {means.tolist()} out of [0, 1]"
                )
            return means, np.zeros(self.n_arms)
        return means, checks.for_each_arm("sigma", self.sigma, self.n_arms, 1e-15)

    @property
    def horizon(self) -> int:
        """The largest number of patients."""
        return self.design.looks[-1]

    def describe(self) -> Problem:
        """A step is a look, and the observation is no context."""
        means, n_looks = self.state.means, len(self.design.looks)
        return replace(
            super().describe(),
            n_steps=n_looks,
            delay=max(n_looks - 1, 1),
            is_contextual=False,
            scale=Scale() if self.binary else Scale.of(means.min(), means.max(), self.state.unit),
            unit="patient",
        )

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """Each arm's patients with an outcome and the sum of these, as ``(n_runs, n_arms)``."""
        counts, sums = self.known[:, COUNT], self.known[:, SUM]
        rewards = sums + self.state.centre * counts
        return counts, counts - rewards if self.binary and self.sign < 0 else self.sign * rewards

    def pulls_made(self) -> Any:
        """Return each run's patients."""
        return self.state.known[COUNT].sum(axis=0)

    def pulls_after(self, steps: Ints) -> Ints:
        """Return the patients of a trial that is still running after so many looks."""
        return np.array(self.design.randomised)[steps - 1]

    def start(self, keys: Ints) -> None:
        """Write the first observation."""
        controls = np.arange(self.n_arms) == self.first_control
        first = [np.ones(self.n_arms), controls, np.full(self.n_arms, 1 / self.n_arms)]
        self.state.contexts[:] = np.concatenate([*first, np.zeros(2 * self.n_arms), [1]])[:, None]

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Randomise, reveal and analyse, in each run that has not stopped."""
        result.outcomes.n = 0
        for run in range(state.n_runs):
            result.rewards[run] = result.regret[run] = result.optimal[run] = 0.0
            if state.status[run] == RUNNING:
                play_look(state, t, run, actions, result)
            result.done[run] = state.status[run] != RUNNING
