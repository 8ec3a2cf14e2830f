"""Linear Thompson sampling."""

from typing import Any

from gym_bandits.agents.base.rules import draw_number
from gym_bandits.agents.families.linear_model import LinearAgent
from gym_bandits.agents.families.linear_steps import solve
from gym_bandits.core.arrays import Floats
from gym_bandits.core.streams import fill_normals
from gym_bandits.kernels import Actions, Cache, Number, State, View, derive
from gym_bandits.stats.chance_best import PYTHON_SECONDS_PER_CHANCE, fill_chances
from gym_bandits.stats.factors import draw_deviation


class LinThompson(LinearAgent, name="lin-thompson"):
    """The best draw from each arm's posterior reward, with a ridge regression for each arm.

    Agrawal and Goyal (2013). With disjoint models, one normal draw per arm has the same
    distribution as a draw of its whole weight vector. A shared model draws one weight vector for
    all arms, and cannot tell its probabilities.

    Args:
        scale: The factor on the posterior's width: about the noise's standard deviation.
    """

    python_seconds_per_chance = PYTHON_SECONDS_PER_CHANCE

    integrated = ("index", "prepare", "draw_indices")

    scale: Number = Number(
        0.25, 1e-15, grid=(0.03, 0.06, 0.125, 0.25, 0.5, 1, 2), units="difference"
    )
    _normals = Cache("n_arms")

    @property
    def knows_its_chances(self) -> bool:
        """The draws of a shared model are correlated, so no integral gives their chances."""
        return super().knows_its_chances and not self.shared

    def probabilities(self, obs: Any = None, action_mask: Any = None) -> Floats:
        """Return the chance that ``act`` picks each arm for an observation."""
        if self.shared and not self.knows_its_chances:
            raise ValueError(
                f"with shared=True, {self.name} cannot tell its probabilities. lin-epsilon-greedy "
                "and square-cb can, and explore at random too"
            )
        return super().probabilities(obs, action_mask)

    @staticmethod
    def draw_indices(state: State, view: View) -> None:
        """Draw a standard normal for each arm, or a shared model's deviation for each row."""
        for arm in range(0 if state.is_shared else state.n_arms):
            number = draw_number(state) * state.n_arms + arm
            fill_normals(state._sample_keys, number, state._normals[arm])
        for run in range(state.n_runs if state.is_shared else 0):
            key, drawn = derive(state._sample_keys[run], draw_number(state)), state._gain
            draw_deviation(state.factors[run, 0], state.variances[run, 0], key, drawn)
            constant = drawn[state.n_features] if state.intercept else 0.0
            for arm in range(state.n_arms):
                total, first = constant, arm * state.n_features
                for i in range(state.n_features):
                    total += drawn[i] * view.contexts[first + i, run]
                state._normals[arm, run] = total

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the arm's draw."""
        spread = state.scale * (1.0 if state.is_shared else state.widths[arm, run])
        return state.predictions[arm, run] + spread * state._normals[arm, run]

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Integrate each arm's chance of being the best."""
        solve(state, view, False)
        for arm in range(state.n_arms):
            for run in range(state.n_runs):  # a context of zeros has no width
                state._normals[arm, run] = max(state.scale * state.widths[arm, run], 1e-150)
        fill_chances(False, state.predictions, state._normals, view.allowed, actions.split)
