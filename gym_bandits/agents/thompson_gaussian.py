"""Thompson sampling for rewards of any size."""

import math

from gym_bandits.agents.base.forgetting import Forgetting
from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.core.arrays import Floats
from gym_bandits.core.declarations import PerArm, of_arm
from gym_bandits.core.maths import squared
from gym_bandits.core.streams import fill_normals
from gym_bandits.kernels import Actions, Cache, Number, State, View
from gym_bandits.stats.chance_best import PYTHON_SECONDS_PER_CHANCE, fill_chances


class ThompsonGaussian(Forgetting, IndexAgent, name="thompson-gaussian"):
    """Each arm with its posterior chance of being the best, for normal rewards of known σ.

    Args:
        n_arms: The number of arms.
        sigma: The rewards' standard deviation, taken as known. A study sets it to the env's.
        prior_mean: The mean of the normal prior on an arm's mean, for all arms or for each.
        prior_sigma: Its standard deviation, in the same way.
        window: Only the last so many steps count.
        discount: Counts and sums are multiplied by this at every step.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
        names: The arms' names.
    """

    python_seconds_per_chance = PYTHON_SECONDS_PER_CHANCE

    sigma = Number(
        1.0, 1e-15, grid=(0.003, 0.01, 0.03, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 2), units="noise"
    )
    prior_mean = PerArm(0.0, units="reward")
    prior_sigma = PerArm(1.0, 1e-15, units="difference")
    _centres = Cache("n_arms")
    _spreads = Cache("n_arms")
    _normals = Cache("n_arms")

    @staticmethod
    def refresh(state: State, arm: int, run: int) -> None:
        """Derive the arm's posterior."""
        prior_count = squared(state.sigma / of_arm(state.prior_sigma, arm))
        share = 1 / (state.counts[arm, run] + prior_count)
        state._centres[arm, run] = (
            state.sums[arm, run] + prior_count * of_arm(state.prior_mean, arm)
        ) * share
        state._spreads[arm, run] = state.sigma * math.sqrt(share)

    @staticmethod
    def prepare(state: State) -> None:
        """Draw a standard normal for every arm."""
        for arm in range(state.n_arms):
            draw = state.decisions * state.n_arms + arm
            fill_normals(state.sample_keys, draw, state._normals[arm])

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the arm's draw."""
        return state._centres[arm, run] + state._spreads[arm, run] * state._normals[arm, run]

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Integrate each arm's chance of being the best."""
        fill_chances(False, state._centres, state._spreads, view.allowed, actions.split)

    def posterior(self) -> tuple[Floats, Floats]:
        """Return the mean and the standard deviation of each arm's posterior."""
        return self._centres, self._spreads
