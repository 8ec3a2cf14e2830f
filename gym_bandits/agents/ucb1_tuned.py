"""UCB1-Tuned."""

import math

import numpy as np

from gym_bandits.agents.base.forgetting import Forgetting
from gym_bandits.agents.base.ucb import UpperBoundAgent
from gym_bandits.core.arrays import Floats
from gym_bandits.core.totals import add_to_deviations, with_ones
from gym_bandits.kernels import Array, Number, Outcomes, State


class UCB1Tuned(Forgetting, UpperBoundAgent, name="ucb1-tuned"):
    """Each arm once, then the best mean + √(ln t / n · min(¼, variance + √(2 ln t / n))).

    Auer, Cesa-Bianchi and Fischer (2002), whose formula is for rewards in [0, 1].

    Args:
        n_arms: The number of arms.
        reward_width: The width of the rewards' range, by which they are divided.
        window: Only the last so many steps count.
        discount: Counts and sums are multiplied by this at every step.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
        names: The arms' names.
    """

    reward_width = Number(1.0, 1e-15, units="difference")
    deviations = Array("n_arms", low=0, high=1e300)

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the upper confidence bound."""
        width = state.widths[arm, run]
        reach = state.root_log[run] * width  # √(ln t / n)
        square = state.reward_width * state.reward_width
        variance = state.deviations[arm, run] * (width * width) + math.sqrt(2) * square * reach
        bound = state.means[arm, run] + reach * math.sqrt(min(0.25 * square, variance))
        return bound if width < math.inf else math.inf

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Update the squared deviations too."""
        add_to_deviations(state, outcomes)
        UpperBoundAgent.learn(state, outcomes)

    @staticmethod
    def fade(state: State) -> None:
        """Discount the squared deviations too."""
        Forgetting.fade(state)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                faded = state.deviations[arm, run] * state.discount
                state.deviations[arm, run] = faded if state.counts[arm, run] else 0.0

    @staticmethod
    def drop(
        state: State, arm: int, run: int, count: float, total: float, deviations: float
    ) -> None:
        """Undo the merging of the group's squared deviations too."""
        Forgetting.drop(state, arm, run, count, total, deviations)
        left, shift = state.counts[arm, run], total - count * state.means[arm, run]
        rest = (
            state.deviations[arm, run]
            - deviations
            - shift * shift * left / (count * (left + count))
        )
        state.deviations[arm, run] = max(rest, 0.0) if left > 1 else 0.0

    def _turn_into_ones(self, late: Floats) -> None:
        state = self.state
        state.deviations[:] = with_ones(state.deviations, state.counts, state.sums, late)
        super()._turn_into_ones(late)

    @property
    def variances(self) -> Floats:
        """Each arm's mean squared deviation so far."""
        return self.deviations / np.where(self.counts > 0, self.counts, 1)
