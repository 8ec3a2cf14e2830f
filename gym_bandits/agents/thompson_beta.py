"""Thompson sampling for successes and failures."""

import numpy as np

from gym_bandits.agents.index import IndexAgent
from gym_bandits.core.arrays import Floats
from gym_bandits.core.samplers import UNSETTLED, beta_odds, gamma_constants, try_beta_odds
from gym_bandits.kernels import Actions, Cache, Number, State, View
from gym_bandits.stats.chance_best import fill_chances_beta


class ThompsonBeta(IndexAgent, name="thompson"):
    """Each arm with its posterior chance of being the best, for rewards in [0, 1].

    Thompson (1933). The posterior is Beta(prior_alpha + successes, prior_beta + failures); a reward
    between 0 and 1 counts as that fraction of a success.

    Args:
        n_arms: The number of arms.
        prior_alpha: The prior's successes.
        prior_beta: The prior's failures.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    bounded = True

    prior_alpha = Number(1.0, 0.01, 1e9)
    prior_beta = Number(1.0, 0.01, 1e9)
    _a = Cache("n_arms")
    _b = Cache("n_arms")
    _constants = Cache(4, "n_arms")
    _odds = Cache("n_arms")
    _unsettled = Cache(dtype=np.uint32)

    @staticmethod
    def refresh(state: State, arm: int, run: int) -> None:
        """Derive the arm's posterior, and the constants of its two gamma draws."""
        a = state.prior_alpha + state.sums[arm, run]
        b = state.prior_beta + (state.counts[arm, run] - state.sums[arm, run])
        state._a[arm, run], state._b[arm, run] = a, b
        (d_a, c_a), (d_b, c_b), constants = gamma_constants(a), gamma_constants(b), state._constants
        constants[0, arm, run], constants[1, arm, run] = d_a, c_a if a >= 1 else np.nan
        constants[2, arm, run], constants[3, arm, run] = d_b, c_b if b >= 1 else np.nan

    @staticmethod
    def prepare(state: State) -> None:
        """Draw every arm's odds: most in a loop that vectorises, and then the rest."""
        keys, unsettled, constants = state.sample_keys, state._unsettled, state._constants
        for arm in range(state.n_arms):
            draw, odds = state.decisions * state.n_arms + arm, state._odds[arm]
            d_a, c_a = constants[0, arm], constants[1, arm]
            d_b, c_b = constants[2, arm], constants[3, arm]
            for run in range(state.n_runs):
                odds[run] = try_beta_odds(keys[run], draw, d_a[run], c_a[run], d_b[run], c_b[run])
            n = np.uint64(0)
            for run in range(state.n_runs):
                unsettled[n] = run  # it stays only if n moves on, which needs no branch
                n += np.uint64(odds[run] == UNSETTLED)
            for i in range(n):
                run = unsettled[i]
                odds[run] = beta_odds(keys[run], draw, state._a[arm, run], state._b[arm, run])

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the arm's draw."""
        return state._odds[arm, run]

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Integrate each arm's chance of being the best."""
        fill_chances_beta(state._a, state._b, actions.split)

    def posterior(self) -> tuple[Floats, Floats]:
        """Return the two parameters of each arm's Beta posterior."""
        return self._a, self._b
