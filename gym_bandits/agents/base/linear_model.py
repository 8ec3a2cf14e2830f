"""A ridge regression for each arm, kept as a Cholesky factor in double precision."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gym_bandits.agents.base.decision import Decision
from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.agents.base.memory import Remembering, end_step, slot_of
from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined
from gym_bandits.core.problem import Problem
from gym_bandits.kernels import Actions, Array, Cache, Flag, Integer, Number, Outcomes, State, View

MAX_FEATURES = 2000
MAX_MODEL = 2 * 10**7  # arms × features²
_UNSEEN, _SHOWN, _ACTED_ON = range(3)  # what has been done with the present step's context


def _first_factor(agent: "LinearAgent") -> Floats:
    lower = np.tril_indices(agent.n_weights)
    return math.sqrt(agent.ridge) * (lower[0] == lower[1])[:, None]


def _first_targets(agent: "LinearAgent") -> Floats:
    is_intercept = np.arange(agent.n_weights) == agent.n_features
    return math.sqrt(agent.ridge) * agent.prior_intercept * is_intercept[:, None]


class LinearAgent(Remembering, IndexAgent):
    """Takes an arm's expected reward to be linear in the observation.

    With A = ridge·I + Σxxᵀ and b = Σrx, an arm keeps L, where LLᵀ = A, and c = L⁻¹b. For a context
    x and z = L⁻¹x, its ``predictions`` are z·c and its ``widths`` are |z|. Givens rotations update
    both, which stays accurate where the inverse of A would not, as with a column of Unix times.

    With ``intercept``, x ends in a 1. An outcome is credited to the observation that ``act`` was
    given for its decision.
    """

    observation = "context"
    python_cost = 20
    unfit_for_batches = "it needs the context of each outcome"
    fixed = ("n_features", "ridge", "intercept", "prior_intercept")

    n_features = Integer(1, 1, MAX_FEATURES)
    ridge = Number(1.0, 1e-9)
    intercept = Flag(True)
    prior_intercept = Number(0.0, units="reward")
    factors = Array("n_arms", "_triangle", start=_first_factor, low=-1e300, high=1e300)  # by rows
    targets = Array("n_arms", "n_weights", start=_first_targets, low=-1e300, high=1e300)
    context_use = Array(dtype=np.int64, low=_UNSEEN, high=_ACTED_ON)
    predictions = Cache("n_arms")
    widths = Cache("n_arms")
    _z = Cache("n_weights")
    _cosines = Cache("n_weights")
    _rest = Cache()

    @property
    def n_weights(self) -> int:
        """The weights of an arm's model: one per feature, and the intercept."""
        return self.n_features + self.intercept

    @property
    def _triangle(self) -> int:
        return self.n_weights * (self.n_weights + 1) // 2

    @property
    def memory_width(self) -> int:
        """A decision's context is kept."""
        return self.n_features

    @classmethod
    def facts_of(cls, problem: Problem) -> dict[str, Any]:
        """The intercept is left out where the env needs none."""
        return super().facts_of(problem) | ({} if problem.needs_intercept else {"intercept": False})

    def configure(self) -> dict[str, Any]:
        """Refuse a model that is too large."""
        if self.n_arms * self.n_features**2 > MAX_MODEL:
            raise ValueError(
                f"arms × features² must be at most {MAX_MODEL:,}, got {self.n_arms:,} arms and "
                f"{self.n_features:,} features"
            )
        return {}

    def act(self, obs: Any = None, action_mask: Any = None) -> Any:
        """Return an arm for each run's observation."""
        with self._lock:
            arms = super().act(obs, action_mask)
            self.state.context_use.fill(_ACTED_ON)
            return arms

    def probabilities(self, obs: Any = None, action_mask: Any = None) -> Floats:
        """Return the chance that ``act`` picks each arm for an observation."""
        with self._lock:
            self._look(obs)
            chances = super().probabilities(None, action_mask)
            if self.state.context_use[0] != _ACTED_ON:  # for a user who draws the arm themselves
                self._keep_context()
                self.state.context_use.fill(_SHOWN)
            return chances

    def indices(self, obs: Any = None) -> Floats:
        """Return each arm's index for an observation."""
        with self._lock:
            self._look(obs)
            return super().indices()

    def predict(self, obs: Any = None) -> tuple[Floats, Floats]:
        """Return each arm's estimated reward for an observation, and its width √(xᵀA⁻¹x)."""
        with self._lock:
            self.indices(obs)
            return self.predictions, self.widths

    def record(self, arm: Any, reward: Any, obs: Any = None) -> None:
        """Learn one outcome for each run outside any env: of a ``Decision``, or with ``obs``."""
        with self._lock, self._outside_steps():
            self._look(arm.context if obs is None and isinstance(arm, Decision) else obs)
            self._keep_context()
            super().record(arm, reward)

    def _keep_context(self) -> None:
        self.state.memory[slot_of(self.state, 0)] = self._view.contexts

    @contextmanager
    def _outside_steps(self) -> Iterator[None]:
        use = self.state.context_use.copy()
        try:
            with super()._outside_steps():
                yield
        finally:
            self.state.context_use[:] = use

    def _learn_step(self, outcomes: Outcomes) -> None:
        state = self.state
        is_unknown = state.context_use[0] == _UNSEEN and outcomes.n
        if is_unknown and (self.n_features > 1 or np.any(state.memory[slot_of(state, 0)] != 1)):
            raise ValueError(
                f"{self.name} has been given no observation since its last update, so it cannot "
                "tell whose outcome this is. Where several decisions await theirs, use "
                "decision = agent.decide(obs) and agent.record(decision, reward)"
            )
        self._learn(outcomes)
        state.context_use.fill(_UNSEEN)

    def _forget(self, runs: Any) -> None:
        use = self.state.context_use.copy()
        super()._forget(runs)
        self.state.context_use[:] = use

    def record_counts(self, counts: Any, sums: Any, squared_deviations: Any = None) -> None:
        """Learn many outcomes at once, which only an agent without a context can."""
        if self.n_features > 1:
            raise ValueError(
                f"{self.name} needs each outcome's context: use record(arm, reward, obs)"
            )
        super().record_counts(counts, sums, squared_deviations)

    def check_state(self) -> None:
        """Refuse a factor that has no inverse."""
        super().check_state()
        if not np.all(self.state.factors[:, _first_factor(self)[:, 0] > 0] > 0):
            raise ValueError("the saved factors are impossible")

    @staticmethod
    def choose(state: State, view: View, actions: Actions) -> None:
        """Choose by the index for each run's context, and keep that context."""
        slot = slot_of(state, 0)
        for i in range(state.n_features):
            for run in range(state.n_runs):
                state.memory[slot, i, run] = view.contexts[i, run]
        LinearAgent.solve(state, view)
        IndexAgent.choose(state, view, actions)

    @staticmethod
    def fill_indices(state: State, view: View, actions: Actions) -> None:
        """Put every index for the context in ``actions.split``."""
        LinearAgent.solve(state, view)
        IndexAgent.fill_indices(state, view, actions)

    @staticmethod
    def solve(state: State, view: View) -> None:
        """Work out every arm's prediction and width, by forward substitution."""
        z, rest, factors = state._z, state._rest, state.factors
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                state.predictions[arm, run] = state.widths[arm, run] = 0.0
            for i in range(len(z)):
                row = np.uint64(i * (i + 1) // 2)
                for run in range(state.n_runs):
                    rest[run] = view.contexts[i, run] if i < state.n_features else 1.0
                for j in range(i):
                    for run in range(state.n_runs):
                        rest[run] -= factors[arm, row + np.uint64(j), run] * z[j, run]
                for run in range(state.n_runs):
                    z[i, run] = rest[run] / factors[arm, row + np.uint64(i), run]
                for run in range(state.n_runs):
                    state.predictions[arm, run] += z[i, run] * state.targets[arm, i, run]
                    state.widths[arm, run] += z[i, run] * z[i, run]
            for run in range(state.n_runs):
                state.widths[arm, run] = math.sqrt(state.widths[arm, run])

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Fold each outcome and its context into its arm's model."""
        IndexAgent.learn(state, outcomes)
        for first in range(0, outcomes.n, state.n_runs):
            _rotate_in(state, outcomes, np.uint64(first), min(state.n_runs, outcomes.n - first))
        end_step(state)


@inlined
def _rotate_in(state: State, outcomes: Outcomes, first: Any, n: int) -> None:
    """Rotate ``n`` rows (x, r) into (L, c). Row i of L takes the rotations of the rows above it."""
    sines, cosines, rest, factors = state._z, state._cosines, state._rest, state.factors
    arms, runs, weights = outcomes.arms[first:], outcomes.runs[first:], outcomes.scratch[first:]
    ages, totals = outcomes.ages[first:], outcomes.sums[first:]
    for g in range(n):
        weights[g] = math.sqrt(outcomes.counts[first + np.uint64(g)])
    latest = slot_of(state, 0)
    for i in range(len(sines)):
        row = np.uint64(i * (i + 1) // 2)
        for g in range(n):
            slot = slot_of(state, ages[g]) if ages[g] else latest
            rest[g] = weights[g] * (state.memory[slot, i, runs[g]] if i < state.n_features else 1.0)
        for j in range(i):
            for g in range(n):
                entry = factors[arms[g], row + np.uint64(j), runs[g]]
                factors[arms[g], row + np.uint64(j), runs[g]] = (
                    cosines[j, g] * entry + sines[j, g] * rest[g]
                )
                rest[g] = cosines[j, g] * rest[g] - sines[j, g] * entry
        for g in range(n):
            diagonal = factors[arms[g], row + np.uint64(i), runs[g]]
            length = math.sqrt(diagonal * diagonal + rest[g] * rest[g])
            factors[arms[g], row + np.uint64(i), runs[g]] = length
            cosines[i, g], sines[i, g] = diagonal / length, rest[g] / length
    for g in range(n):
        rest[g] = totals[g] / weights[g]
    for j in range(len(sines)):
        for g in range(n):
            entry = state.targets[arms[g], j, runs[g]]
            state.targets[arms[g], j, runs[g]] = cosines[j, g] * entry + sines[j, g] * rest[g]
            rest[g] = cosines[j, g] * rest[g] - sines[j, g] * entry
