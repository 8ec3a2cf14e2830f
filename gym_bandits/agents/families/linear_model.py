"""A ridge regression for each arm, or one for all."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from gym_bandits.agents.base.memory import end_step
from gym_bandits.agents.families.contextual import ContextualAgent
from gym_bandits.agents.families.index import IndexAgent
from gym_bandits.agents.families.linear_steps import SKIPPED, add_outcomes, solve
from gym_bandits.core.arrays import Floats
from gym_bandits.core.problem import Problem
from gym_bandits.kernels import Actions, Array, Cache, Flag, Number, Outcomes, State, View
from gym_bandits.stats.factors import packed, padded

MAX_MODEL = 2 * 10**7  # models × features²
_BY_RUN: dict[str, Any] = {"run_first": True, "low": -1e300, "high": 1e300}


def _first_weights(agent: "LinearAgent") -> Floats:
    return agent.prior_intercept * (np.arange(agent._size) == agent.n_features) * agent.intercept


def _no_context(agent: "LinearAgent") -> Floats:
    x = np.zeros(agent._size)
    x[0], x[agent.n_features : agent.n_weights] = np.nan, 1.0
    return x


class _Weights(Array):
    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self
        weights = super().__get__(instance, owner)[..., : instance.n_weights]
        return weights[..., 0, :] if instance.shared else weights


class _Widths(Cache):
    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is not None and instance.state._squares.min() == SKIPPED:
            IndexAgent.indices(instance)  # which skips none
        return super().__get__(instance, owner)


class LinearAgent(ContextualAgent, IndexAgent):
    """Takes an arm's expected reward to be linear in the observation, or in its own row of it.

    With A = ridge·I + Σxxᵀ, a model keeps A⁻¹ and the ``weights`` w that minimise its squared
    errors. For a context x, the ``predictions`` are w·x and the ``widths`` are √(xᵀA⁻¹x). Features
    that are 0 are skipped. With ``intercept``, x ends in a 1.

    Args:
        ridge: The penalty on the weights, λ.
        intercept: Whether each model has a constant of its own.
        prior_intercept: The value towards which that constant is shrunk.
    """

    python_cost = 20
    fixed = (*ContextualAgent.fixed, "ridge", "intercept", "prior_intercept")

    _: KW_ONLY
    ridge: Number = Number(1.0, 1e-9)
    intercept: Flag = Flag(True)
    prior_intercept: Number = Number(0.0, units="reward")
    weights = _Weights("n_models", "_size", start=_first_weights, **_BY_RUN)
    factors = Array(
        "n_models", "_n_entries", start=lambda a: packed(np.eye(a.n_weights)), **_BY_RUN
    )
    variances = Array(
        "n_models", "_size", start=lambda a: 1 / a.ridge, run_first=True, low=0, high=1e9
    )
    predictions = Cache("n_arms")
    widths = _Widths("n_arms")
    # The context for which all models were last solved, or NaN, and what that gave.
    _solved = Cache("_size", start=_no_context, run_first=True)
    _z = Cache("n_models", "_size", run_first=True)
    _squares = Cache("n_arms")

    @property
    def n_weights(self) -> int:
        """The weights of an arm's model: one per feature, and the intercept."""
        return self.n_features + self.intercept

    @property
    def _size(self) -> int:
        return padded(self.n_weights)

    @property
    def _n_entries(self) -> int:
        return self._size * (self._size + 4) // 2

    @property
    def most_runs(self) -> int:
        """The rules take one run at a time, so a block should fit in the processor's cache."""
        if self.shared:  # the world draws all the rows across runs, which needs more of them
            return max(110_000 // (self.cells_per_run() + self.context_width), 16)
        return max(110_000 // self.cells_per_run(), 4)

    @classmethod
    def facts_of(cls, problem: Problem) -> dict[str, Any]:
        """The intercept is left out where the env needs none."""
        return super().facts_of(problem) | ({} if problem.needs_intercept else {"intercept": False})

    def configure(self) -> dict[str, Any]:
        """Refuse a model that is too large."""
        if self.n_models * self.n_features**2 > MAX_MODEL:
            raise ValueError(
                f"arms × features² must be at most {MAX_MODEL:,}, got {self.n_arms:,} arms and "
                f"{self.n_features:,} features"
            )
        return {}

    def _base_fields(self) -> dict[str, Any]:
        lists = {"_places": np.zeros(self._size // 4 + 1, np.uint32)}
        rows = _no_context(self)[None].repeat(self.n_arms * self.shared, axis=0)
        return super()._base_fields() | lists | {"_gain": np.zeros(self._size), "_rows": rows}

    def indices(self, obs: Any = None) -> Floats:
        """Return each arm's index for an observation."""
        with self._lock:
            return self._for_each(obs, None, LinearAgent._indices)

    def _indices(self, obs: Any, _: Any) -> Floats:
        self._look(obs)
        return IndexAgent.indices(self)

    def predict(self, obs: Any = None) -> tuple[Floats, Floats]:
        """Return each arm's estimated reward for an observation, and its width √(xᵀA⁻¹x)."""

        def both(agent: LinearAgent, obs: Any, _: Any) -> tuple[Floats, Floats]:
            agent._indices(obs, None)
            return agent.predictions, agent.widths

        with self._lock:
            predictions, widths = self._for_each(obs, None, both)
        return predictions, widths

    @staticmethod
    def choose(state: State, view: View, actions: Actions) -> None:
        """Choose by the index for each run's context."""
        state.rules.draw_indices(state, view)
        solve(state, view, not state._is_users)
        IndexAgent.choose(state, view, actions)

    @staticmethod
    def fill_indices(state: State, view: View, actions: Actions) -> None:
        """Put every index for the context in ``actions.split``."""
        state.rules.draw_indices(state, view)
        solve(state, view, False)
        IndexAgent.fill_indices(state, view, actions)

    @staticmethod
    def draw_indices(state: State, view: View) -> None:
        """Draw whatever is random in the indices."""

    @staticmethod
    def fit(state: State, arm: int, run: int, count: float, total: float) -> tuple[float, float]:
        """Return the multiples of A⁻¹x and of xxᵀ that some outcomes add to a model's w and A."""
        residual = total - count * state.predictions[arm, run]
        return residual / (1 + count * state._squares[arm, run]), count

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Fold each outcome and its context into the model of its arm."""
        IndexAgent.learn(state, outcomes)
        add_outcomes(state, outcomes)
        end_step(state)
