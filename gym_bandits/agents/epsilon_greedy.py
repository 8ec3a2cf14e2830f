"""ε-greedy."""

from gym_bandits.agents.base.forgetting import Tracking
from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.agents.base.rules import with_exploration
from gym_bandits.kernels import Number, State


class EpsilonGreedy(Tracking, IndexAgent, name="epsilon-greedy"):
    """The best mean with probability 1 − ε, else any of the K arms.

    As in Kuleshov and Precup (2014): ε is fixed, and an arm's first reward replaces its initial
    value.

    Args:
        n_arms: The number of arms.
        epsilon: The share of decisions made at random.
        initial_value: An arm's mean before its first outcome.
        window: Only the last so many steps count.
        discount: Counts and sums are multiplied by this at every step.
        step_size: The mean moves by this share of each error. Give at most one of these three.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    epsilon = Number(0.1, 0, 1, grid=(0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4))
    initial_value = Number(1.0, units="reward")

    @staticmethod
    def exploration(state: State) -> float:
        """Return the floor's share of decisions, and ε of the rest."""
        return with_exploration(state, state.epsilon)
