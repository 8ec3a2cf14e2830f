"""Contextual agents with a linear model for each arm."""

from gym_bandits.agents.linear_model import LinearAgent
from gym_bandits.agents.rules import with_exploration
from gym_bandits.core.streams import fill_normals
from gym_bandits.kernels import Actions, Cache, Number, State, View
from gym_bandits.stats.chance_best import fill_chances_normal


class LinUCB(LinearAgent, name="lin-ucb"):
    """The best predicted reward + α √(xᵀA⁻¹x), with a ridge regression for each arm.

    Li, Chu, Langford and Schapire (2010), with disjoint models.

    Args:
        n_arms: The number of arms.
        n_features: The length of an observation. A study sets it to the env's.
        alpha: The factor on the width.
        ridge: The penalty on the weights, λ.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    alpha = Number(1.0, 0, grid=(0, 0.1, 0.25, 0.5, 1, 2, 4), units="difference")

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the upper confidence bound."""
        return state.predictions[arm, run] + state.alpha * state.widths[arm, run]


class LinThompson(LinearAgent, name="lin-thompson"):
    """The best draw from each arm's posterior reward, with a ridge regression for each arm.

    Agrawal and Goyal (2013). With disjoint models, one normal draw per arm has the same
    distribution as a draw of its whole weight vector.

    Args:
        n_arms: The number of arms.
        n_features: The length of an observation. A study sets it to the env's.
        scale: The factor on the posterior's width: about the noise's standard deviation.
        ridge: The penalty on the weights, λ.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    scale = Number(0.25, 1e-15, grid=(0.03, 0.06, 0.125, 0.25, 0.5, 1, 2), units="difference")
    _normals = Cache("n_arms")

    @staticmethod
    def prepare(state: State) -> None:
        """Draw a standard normal for every arm."""
        for arm in range(state.n_arms):
            fill_normals(
                state.sample_keys, state.decisions * state.n_arms + arm, state._normals[arm]
            )

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the arm's draw."""
        spread = state.scale * state.widths[arm, run]
        return state.predictions[arm, run] + spread * state._normals[arm, run]

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Integrate each arm's chance of being the best."""
        LinearAgent.solve(state, view)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):  # a context of zeros has no width
                state._normals[arm, run] = max(state.scale * state.widths[arm, run], 1e-150)
        fill_chances_normal(state.predictions, state._normals, actions.split)


class LinEpsilonGreedy(LinearAgent, name="lin-epsilon-greedy"):
    """The best predicted reward with probability 1 − ε, with a ridge regression for each arm.

    Args:
        n_arms: The number of arms.
        n_features: The length of an observation. A study sets it to the env's.
        epsilon: The share of decisions made at random.
        ridge: The penalty on the weights, λ.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    epsilon = Number(0.05, 0, 1, grid=(0, 0.01, 0.02, 0.05, 0.1, 0.2))

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the predicted reward."""
        return state.predictions[arm, run]

    @staticmethod
    def exploration(state: State) -> float:
        """Return the floor's share of decisions, and ε of the rest."""
        return with_exploration(state, state.epsilon)
