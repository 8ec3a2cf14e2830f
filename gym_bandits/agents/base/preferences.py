"""Agents that draw from the softmax of preferences, all of which may move in a step."""

import numpy as np

from gym_bandits.agents.base.weighted import WeightedAgent
from gym_bandits.kernels import Array, Cache, State, exp


class PreferenceAgent(WeightedAgent):
    """Draws arms from softmax(preferences). ``learn`` must end by calling ``normalise``."""

    unfit_for_batches = "it steps once per outcome, so one batch locks it onto an arm"
    ways_to_forget = ()
    takes_masks = False

    preferences = Array("n_arms", low=-1e300, high=1e300)
    _policy = Cache("n_arms")
    _tops = Cache()

    @staticmethod
    def weight(state: State, arm: int, run: int) -> float:
        """Return the arm's probability."""
        return state._policy[arm, run]

    @staticmethod
    def rebuild(state: State) -> None:
        """Derive the probabilities too."""
        WeightedAgent.rebuild(state)
        PreferenceAgent.normalise(state)

    @staticmethod
    def normalise(state: State) -> None:
        """Derive the probabilities from the preferences."""
        tops, totals, policy = state._tops, state._totals, state._policy
        for run in range(state.n_runs):
            tops[run], totals[run] = -np.inf, 0.0
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                tops[run] = max(tops[run], state.preferences[arm, run])
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                policy[arm, run] = exp(max(state.preferences[arm, run] - tops[run], -500.0))
                totals[run] += policy[arm, run]
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                policy[arm, run] /= totals[run]
