"""What each run has seen so far: the "statistics" observation, and what is rendered."""

import math
from functools import cached_property

from gym_bandits.core.declared import Declared
from gym_bandits.core.helpers import inlined
from gym_bandits.core.rules import Rule, compile_rule
from gym_bandits.core.totals import add_to_deviations, add_to_means
from gym_bandits.kernels import Actions, Array, State, Step, View
from gym_bandits.worlds.world import World

OBSERVATIONS = ("constant", "statistics", "context")
ARM_FEATURES = ("estimate", "uncertainty", "observed", "pending")
BOUND = 1e18  # far beyond the largest mean allowed, so the space says nothing of the truth


class History(Declared):
    """Per-arm totals of one episode. It holds nothing of the truth.

    Attributes:
        view: ``ARM_FEATURES`` for each arm in turn, then the share of the steps that is left.
    """

    name = "the history"

    pulls = Array("n_arms")
    counts = Array("n_arms")
    sums = Array("n_arms")
    means = Array("n_arms")
    deviations = Array("n_arms")

    def __init__(self, world: World) -> None:
        self.n_arms, self._world = world.n_arms, world
        self._set_parameters({})
        self._build_state(
            world.n_runs,
            n_arms=world.n_arms,
            horizon=world.horizon,
            n_steps=world.n_steps,
            binary=int(world.binary),
            batched=int(world.batched),
        )
        self.view = View(world.n_runs, len(ARM_FEATURES) * world.n_arms + 1)
        compile_rule("describe", self.state, 0, self.view)(self.state, 0, self.view)

    @cached_property
    def compiled_observe(self) -> Rule:
        """The rule ``observe``, compiled."""
        world = self._world
        return compile_rule("observe", self.state, 0, world.actions, world.result, self.view)

    @staticmethod
    def observe(state: State, t: int, actions: Actions, result: Step, view: View) -> None:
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
        History.describe(state, t + 1, view)

    @staticmethod
    def describe(state: State, t: int, view: View) -> None:
        """Write the observation that comes before step ``t``."""
        observations = view.observations
        for run in range(state.n_runs):
            for arm in range(state.n_arms):
                n = state.counts[arm, run]
                if state.binary:  # the Beta posterior from a flat prior
                    estimate = posterior_mean(state.sums[arm, run], n)
                    uncertainty = math.sqrt(estimate * (1 - estimate) / (n + 3))
                else:  # the sample mean, and its error with one made-up deviation of 1
                    estimate = state.means[arm, run]
                    uncertainty = math.sqrt(state.deviations[arm, run] + 1) / (n + 1)
                observations[run, 4 * arm] = min(max(estimate, -BOUND), BOUND)
                observations[run, 4 * arm + 1] = min(uncertainty, BOUND)
                observations[run, 4 * arm + 2] = n / state.horizon
                observations[run, 4 * arm + 3] = (state.pulls[arm, run] - n) / state.horizon
            observations[run, 4 * state.n_arms] = 1 - t / state.n_steps


@inlined
def posterior_mean(successes: float, count: float) -> float:
    """Return a success rate's posterior mean, from a flat prior."""
    return (successes + 1) / (count + 2)
