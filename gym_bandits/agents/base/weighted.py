"""Agents that draw an arm by weight."""

from abc import abstractmethod

import numpy as np

from gym_bandits.agents.base.agent import Agent
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Actions, Cache, State, View, derive, uniform


class WeightedAgent(Agent):
    """Draws an arm with probability proportional to its weight."""

    _totals = Cache()

    @staticmethod
    @abstractmethod
    def weight(state: State, arm: int, run: int) -> float:
        """Return an arm's weight, which is at least 0."""

    @staticmethod
    def choose(state: State, view: View, actions: Actions) -> None:
        """Draw each run's arm."""
        _add_up(state)
        left, arms, keys = state._totals, actions.arms, state.choice_keys
        decision = state.decisions
        for run in range(state.n_runs):
            left[run] *= uniform(derive(keys[run], decision))
            arms[run] = 0
        for arm in range(state.n_arms - 1):
            for run in range(state.n_runs):
                left[run] -= state.rules.weight(state, arm, run)
                arms[run] += left[run] > 0

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Divide the weights by their sum."""
        _add_up(state)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                actions.split[arm, run] = state.rules.weight(state, arm, run) / state._totals[run]

    @staticmethod
    def fill_allowed(state: State, view: View, actions: Actions) -> None:
        """Give each arm its weight."""
        _add_up(state)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                actions.split[arm, run] = state.rules.weight(state, arm, run)


@inlined
def _add_up(state: State) -> None:
    totals, n_valid, any_negative = state._totals, 0, False
    for run in range(state.n_runs):
        totals[run] = 0.0
    for arm in range(state.n_arms):
        for run in range(state.n_runs):
            weight = state.rules.weight(state, arm, run)
            totals[run] += weight
            any_negative |= weight < 0
    for run in range(state.n_runs):
        n_valid += (totals[run] > 0) & (totals[run] < np.inf)
    if n_valid < state.n_runs or any_negative:
        raise ValueError("the arms' weights must be at least 0, and have a finite sum above 0")
