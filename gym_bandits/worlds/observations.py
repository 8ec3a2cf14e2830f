"""The observations that a world can give: "constant", "statistics" and "context"."""

import math
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.declared import Declared
from gym_bandits.core.helpers import inlined
from gym_bandits.core.problem import observation_width
from gym_bandits.core.totals import add_to_deviations, add_to_means
from gym_bandits.kernels import Actions, Array, State, Step, View
from gym_bandits.worlds.world import World

BOUND = 1e18  # far beyond the largest mean allowed, so the space says nothing of the truth


class History(Declared):
    """Per-arm totals of one episode. It holds nothing of the truth.

    Its ``state.observations`` have ``ARM_FEATURES`` for each arm in turn, and then the share of the
    steps that is left.
    """

    name = "the history"

    pulls = Array("n_arms")
    counts = Array("n_arms")
    sums = Array("n_arms")
    means = Array("n_arms")
    deviations = Array("n_arms")

    def __init__(self, world: World) -> None:
        self.n_arms, problem = world.n_arms, world.problem
        self._set_parameters({})
        width = observation_width("statistics", world.n_arms, 0)
        self._build_state(
            world.n_runs,
            n_arms=world.n_arms,
            horizon=problem.horizon,
            n_steps=problem.n_steps,
            binary=int(problem.binary),
            batched=int(problem.is_batched),
            observations=np.zeros((world.n_runs, width), np.float32),
        )
        self.reset()

    def reset(self) -> None:
        """Start an episode, in which all runs see the same at first."""
        self.restart_arrays()
        observations = self.state.observations
        observations[:, :-1] = [*_estimate(self.state, 0, 0), 0, 0] * self.n_arms
        observations[:, -1] = 1

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Take in step ``t``, and write the next observation."""
        outcomes = result.outcomes
        add_to_deviations(state, outcomes)
        for i in range(outcomes.n):
            arm, run = outcomes.arms[i], outcomes.runs[i]
            add_to_means(state, arm, run, outcomes.counts[i], outcomes.sums[i])
            if state.batched:
                state.pulls[arm, run] += outcomes.counts[i]
        if not state.batched:
            for run in range(state.n_runs):
                state.pulls[actions.arms[run], run] += 1
        observations = state.observations
        for run in range(state.n_runs):
            for arm in range(state.n_arms):
                n = state.counts[arm, run]
                observations[run, 4 * arm], observations[run, 4 * arm + 1] = _estimate(
                    state, arm, run
                )
                observations[run, 4 * arm + 2] = n / state.horizon
                observations[run, 4 * arm + 3] = (state.pulls[arm, run] - n) / state.horizon
            observations[run, 4 * state.n_arms] = 1 - (t + 1) / state.n_steps


@inlined
def _estimate(state: State, arm: int, run: int) -> tuple[float, float]:
    """Return an arm's estimate and its uncertainty."""
    n = state.counts[arm, run]
    if state.binary:  # the Beta posterior from a flat prior
        estimate = posterior_mean(state.sums[arm, run], n)
        uncertainty = math.sqrt(estimate * (1 - estimate) / (n + 3))
    else:  # the sample mean, and its error with one made-up deviation of 1
        estimate = state.means[arm, run]
        uncertainty = math.sqrt(state.deviations[arm, run] + 1) / (n + 1)
    return min(max(estimate, -BOUND), BOUND), min(uncertainty, BOUND)


@inlined
def posterior_mean(successes: float, count: float) -> float:
    """Return a success rate's posterior mean, from a flat prior."""
    return (successes + 1) / (count + 2)


class Observation:
    """The constant observation, and what the others share.

    Attributes:
        name: What it was asked for as.
        view: What an agent's rules see.
        history: What must take in every step for it, if anything must.
    """

    name: str
    history: History | None = None

    def __init__(self, world: World) -> None:
        self.view = View(world.n_runs, contexts=world.state.contexts)

    @property
    def rows(self) -> np.ndarray:
        """Each run's observation. The array changes with every step."""
        return self.view.observations

    def limits(self) -> tuple[Any, Any]:
        """Return the lowest and the highest value, for all numbers or for each."""
        return 0, 1


class _Context(Observation):
    @property
    def rows(self) -> np.ndarray:
        return self.view.contexts.T

    def limits(self) -> tuple[Any, Any]:
        return -BOUND, BOUND


class _Statistics(Observation):
    history: History

    def __init__(self, world: World) -> None:
        self.history = History(world)
        self.view = View(world.n_runs, self.history.state.observations)

    def limits(self) -> tuple[Any, Any]:
        state = self.history.state
        low, high = (0.0, 1.0) if state.binary else (-BOUND, BOUND)
        limits = [low, 0, 0, 0] * state.n_arms + [0], [high, high, 1, 1] * state.n_arms + [1]
        return np.array(limits[0], np.float32), np.array(limits[1], np.float32)


OBSERVATIONS = {"constant": Observation, "statistics": _Statistics, "context": _Context}


def observe(world: World, name: str) -> Observation:
    """Return a world's observation by name. Without a context, "context" is the constant one."""
    kind = OBSERVATIONS[checks.one_of("observation", name, OBSERVATIONS)]
    observation = Observation(world) if kind is _Context and not world.n_features else kind(world)
    observation.name = name
    return observation
