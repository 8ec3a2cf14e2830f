"""Agents that learn from the context of each decision: one for all arms, or a row for each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from gym_bandits.agents.base.agent import Agent
from gym_bandits.agents.base.decision import Decision, as_decision
from gym_bandits.agents.base.feedback import context_array
from gym_bandits.agents.base.memory import Remembering, slot_of
from gym_bandits.agents.base.resizing import with_slots
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined
from gym_bandits.core.names import mask_by_arm
from gym_bandits.core.problem import Problem
from gym_bandits.core.step import arm_array, fill_mask
from gym_bandits.core.struct import Constant, replace_field
from gym_bandits.kernels import Actions, Array, Flag, Integer, Outcomes, State, View

MAX_FEATURES = 2000
_UNSEEN, _SHOWN, _ACTED_ON = range(3)  # what has been done with the present step's context


class _Rows(NamedTuple):
    """Candidates that have been checked, as ``[run, candidate, feature]``."""

    values: Floats


class ContextualAgent(Remembering):
    """Credits an outcome to the observation that ``act`` was given for its decision.

    Args:
        n_features: The length of an observation, or of its rows. A study sets it to the env's.
        shared: Whether one model serves all arms. An observation then has a row of features for
            each arm, or for each of any number of candidates. A study sets it.
    """

    observation = "context"
    unfit_for_batches = "it needs the context of each outcome"
    fixed: ClassVar[tuple[str, ...]] = ("n_features", "shared")
    keyword_only = ("shared", "floor")

    n_features: Integer = Integer(1, 1, MAX_FEATURES)
    _: KW_ONLY
    shared: Flag = Flag(False)
    context_use = Array(dtype=np.int64, low=_UNSEEN, high=_ACTED_ON)

    @property
    def n_models(self) -> int:
        """One for each arm, or one for all."""
        return 1 if self.shared else self.n_arms

    @property
    def context_width(self) -> int:
        """A shared model sees a row for each arm."""
        return self.n_features * (self.n_arms if self.shared else 1)

    @property
    def memory_width(self) -> int:
        """A decision's context is kept; under a shared model, the chosen row and its number."""
        return self.n_features + self.shared

    @classmethod
    def facts_of(cls, problem: Problem) -> dict[str, Any]:
        """Where arms have features, the model is shared."""
        return super().facts_of(problem) | ({"shared": True} if problem.arm_features else {})

    def _base_fields(self) -> dict[str, Any]:
        return super()._base_fields() | {"is_shared": Constant(self.shared)}

    def act(self, obs: Any = None, action_mask: Any = None) -> Any:
        """Return an arm for each run's observation."""
        with self._lock:
            arms = self._among(obs, action_mask, Agent.act)
            self.state.context_use.fill(_ACTED_ON)
            self._shown[0] = self._seen[0]
            return arms

    def probabilities(self, obs: Any = None, action_mask: Any = None) -> Floats:
        """Return the chance that ``act`` picks each arm for an observation."""
        with self._lock:
            chances = self._for_each(obs, action_mask, ContextualAgent._chances)
            if self.state.context_use[0] != _ACTED_ON:  # for a user who draws the arm themselves
                self._keep_context()
                self.state.context_use.fill(_SHOWN)
            return chances

    def _chances(self, obs: Any, action_mask: Any) -> Floats:
        self._look(obs)
        return Agent.probabilities(self, None, action_mask)

    def decide(self, obs: Any = None, action_mask: Any = None, key: Any = None) -> Decision:
        """Choose as ``act`` does. Under a shared model, the ``context`` is the chosen row."""
        if not self.shared:
            return super().decide(obs, action_mask, key)
        with self._lock:
            decision = self._among(obs, action_mask, partial(Agent.decide, key=key))
            rows, mask = self._seen[0], decision.action_mask
            row = rows[np.arange(len(rows)), self._numbers(decision.arm, rows.shape[1])]
        if mask is not None and not self.names:  # it may have been padded
            mask = None if action_mask is None else np.asarray(mask)[..., : rows.shape[1]]
            mask = mask.tolist() if mask is not None and self.n_runs is None else mask
        return decision._replace(context=row if self.n_runs else row[0].tolist(), action_mask=mask)

    def update(self, arm: Any, reward: Any, info: Any, done: Any = None) -> None:
        """Learn from one step of an env, as every agent does."""
        if not self.shared:
            Agent.update(self, arm, reward, info, done)
            return
        with self._lock:
            rows, kept = self._shown[0], self.state.memory[slot_of(self.state, 0)]
            arms = self._numbers(arm, checks.MAX_ARMS if rows is None else rows.shape[1])
            if self.state.context_use[0] != _UNSEEN and arms.tolist() != kept[-1].tolist():
                if rows is None:
                    raise ValueError("the agent was saved after act, and kept only the chosen row")
                kept[:-1], kept[-1] = rows[np.arange(len(rows)), arms].T, arms
            Agent.update(self, self._counted(arms), reward, info, done)

    def record(self, arm: Any, reward: Any, obs: Any = None) -> None:
        """Learn one outcome for each run outside any env: of a ``Decision``, or with ``obs``.

        Under a shared model, ``obs`` has all the candidates' rows, or only the chosen one.
        """
        with self._lock, self._outside_steps():
            decision = as_decision(arm, self._n_runs)
            obs = decision.context if obs is None and decision is not None else obs
            if not self.shared:
                self._look(obs)
                self._keep_context()
                super().record(arm, reward)
                return
            has_rows = np.ndim(obs) == (2 if self._n_runs is None else 3)
            n = self._rows(obs).shape[1] if has_rows else checks.MAX_ARMS
            arms = self._numbers(self._arm_of(arm), n)
            if has_rows:
                chosen = self._rows(obs)[np.arange(len(arms)), arms]
                obs = chosen if self._n_runs else chosen[0]
            row = context_array(obs, self.n_features, self._n_runs)
            self.state.memory[slot_of(self.state, 0), :-1] = row
            self._learn(self._feedback.of_pulls(self._counted(arms), reward))

    def record_counts(self, counts: Any, sums: Any, squared_deviations: Any = None) -> None:
        """Learn many outcomes at once, which only an agent without a context can."""
        if self.n_features > 1 or self.shared:
            raise ValueError(
                f"{self.name} needs each outcome's context: use record(arm, reward, obs)"
            )
        super().record_counts(counts, sums, squared_deviations)

    # A shared model's candidates.

    @cached_property
    def _seen(self) -> list[Any]:
        """Holds the candidates of the last call, as ``[run, candidate, feature]``."""
        return [None]

    @cached_property
    def _shown(self) -> list[Any]:
        """Holds those of the present step."""
        return [None]

    @cached_property
    def _twins(self) -> dict[int, tuple[Any, Any]]:
        """Agents with other numbers of arms, each with the parameters that it was made for."""
        return {}

    def _rows(self, obs: Any) -> Floats:
        """Return checked candidates as ``[run, candidate, feature]``."""
        if type(obs) is _Rows:
            return obs.values
        runs = () if self._n_runs is None else (self._n_runs,)
        shape = (given := np.asarray(obs)).shape
        if len(shape) != len(runs) + 2 or (*shape[:-2], shape[-1]) != (*runs, self.n_features):
            wanted = ", ".join(map(str, [*runs, "candidates", self.n_features]))
            raise ValueError(
                f"the agent has shared=True and n_features={self.n_features}, so the observation "
                f"must have shape ({wanted}); got {shape or checks.shown(obs)}"
            )
        n = checks.whole("the number of candidates", shape[-2], 1, checks.MAX_ARMS)
        if self.names and n != self.n_arms:
            raise ValueError(f"the agent has {self.n_arms} names, so it needs a row for each")
        flat = context_array(given.reshape(*runs, -1), n * self.n_features, self._n_runs)
        return flat.T.reshape(-1, n, self.n_features).copy()

    def _among(self, obs: Any, action_mask: Any, method: Callable[..., Any]) -> Any:
        """Call a method on this agent or, for another number of candidates, on a padded twin."""
        if not self.shared:
            return method(self, obs, action_mask)
        rows = self._rows(obs)
        if (n := rows.shape[1]) == self.n_arms:
            found = method(self, _Rows(rows) if method is Agent.act else obs, action_mask)
        else:
            twin = self._twin(1 << max(n - 1, 1).bit_length())
            allowed = np.zeros((twin.n_arms, len(rows)), dtype=bool)
            given = np.ones(n, bool) if action_mask is None else mask_by_arm(action_mask, (), n)
            fill_mask(allowed[:n], given)
            padded = np.zeros((len(rows), twin.n_arms, self.n_features))
            padded[:, :n] = rows
            found = method(twin, padded if self._n_runs else padded[0], allowed.T)
            self.state.decisions = twin.state.decisions
        self._seen[0] = rows
        return found

    def _for_each(self, obs: Any, action_mask: Any, method: Callable[..., Any]) -> Any:
        """Call a method that returns a number for each arm, and leave the padding out."""
        values = np.asarray(self._among(obs, action_mask, method))
        return values[..., : self._seen[0].shape[1]] if self.shared else values

    def _twin(self, n_arms: int) -> Self:
        """Return an agent with so many arms, which shares this one's model and random keys."""
        twin, parameters = self._twins.get(n_arms, (None, None))
        if parameters != self.parameters:
            twin = with_slots(self, n_arms)
            self._twins[n_arms] = twin, dict(self.parameters)
        for name in twin._common:
            if getattr(twin.state, name) is not getattr(self.state, name):
                replace_field(twin.state, name, getattr(self.state, name))
        twin.state.decisions, twin._is_loaded = self.state.decisions, self._is_loaded
        return twin

    @cached_property
    def _common(self) -> list[str]:
        """The fields that do not depend on the number of arms."""
        arrays = self.declared(Array).items()
        own = [name for name, array in arrays if array.saved and "n_arms" not in array.axes]
        return [*own, "_seeds", "_choice_keys", "_floor_keys", "_sample_keys"]

    def _numbers(self, arm: Any, n_candidates: int) -> Any:
        """Return each run's arm as its number among so many candidates."""
        arm = self._feedback.arms_of(arm) if self.names else arm
        arms = [arm] if self._n_runs is None else arm
        return np.asarray(arm_array("arm", arms, n_candidates, self.state.n_runs))

    def _counted(self, arms: Any) -> Any:
        """Return the arms whose ``counts`` grow. Further candidates count with the last."""
        arms = np.minimum(arms, self.n_arms - 1)
        return arms.item() if self._n_runs is None else arms

    def _look(self, obs: Any) -> None:
        if self.shared:
            self._show((rows := self._rows(obs)).reshape(len(rows), -1).T)
        else:
            super()._look(obs)

    # The memory of the present step.

    def _keep_context(self) -> None:
        if self.shared:  # `update` will take its arm's row
            self.state.memory[slot_of(self.state, 0), -1], self._shown[0] = -1, self._seen[0]
        else:
            self.state.memory[slot_of(self.state, 0)] = self._view.contexts

    @contextmanager
    def _outside_steps(self) -> Iterator[None]:
        use, shown = self.state.context_use.copy(), self._shown[0]
        try:
            with super()._outside_steps():
                yield
        finally:
            self.state.context_use[:], self._shown[0] = use, shown

    def _learn_step(self, outcomes: Outcomes) -> None:
        state = self.state
        is_unknown = state.context_use[0] == _UNSEEN and outcomes.n
        if is_unknown and (self.memory_width > 1 or np.any(state.memory[slot_of(state, 0)] != 1)):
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

    @staticmethod
    def pick_arms(state: State, view: View, actions: Actions) -> None:
        """Choose each run's arm, and keep what it will learn from."""
        Remembering.pick_arms(state, view, actions)
        kept, n_features = state.memory[slot_of(state, 0)], state.n_features
        if state.is_shared:
            for run in range(state.n_runs):
                first = actions.arms[run] * n_features
                for i in range(n_features):
                    kept[i, run] = view.contexts[first + i, run]
                kept[n_features, run] = actions.arms[run]
        else:
            for i in range(n_features):
                for run in range(state.n_runs):
                    kept[i, run] = view.contexts[i, run]


@inlined
def model_of(state: State, arm: Any) -> Any:
    """Return the number of the model that serves an arm."""
    return np.uint32(0) if state.is_shared else np.uint32(arm)
