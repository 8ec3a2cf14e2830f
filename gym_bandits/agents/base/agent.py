"""The public interface of every agent: its rules behind input checks."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from gym_bandits.agents.base.block import AgentBlock
from gym_bandits.agents.base.classes import AGENTS, register
from gym_bandits.agents.base.decision import Decision
from gym_bandits.agents.base.feedback import Feedback, context_array, reward_error
from gym_bandits.agents.base.rules import RewardError
from gym_bandits.agents.base.saving import from_json, to_json
from gym_bandits.agents.base.trying import try_rules
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.files import save_file
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.problem import observation_width
from gym_bandits.core.rules import Rule, rule_of
from gym_bandits.core.step import MASK, REDRAWN, RESET, fill_mask
from gym_bandits.core.streams import Seed
from gym_bandits.core.user_rules import names_in
from gym_bandits.kernels import Actions, Outcomes, View
from gym_bandits.stats.picks import best_tried


class Agent(AgentBlock):
    """A bandit algorithm for one run, or for a block of independent runs.

    A subclass declares its parameters and arrays, and fills in rules. Declaring it as
    ``class Mine(IndexAgent, name="mine")`` gives it a name for specs and saved files.

    Args:
        n_arms: The number of arms.
        *values: The agent's own parameters, in the order of their declaration.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number, which gives run ``i`` the seed ``seed + i``.
        **parameters: The agent's own, and ``floor``: the least probability of any arm, at most
            1/K, so that p′ = floor + (1 − K·floor)·p.
    """

    unfit_for_batches: ClassVar[str] = ""  # why its probabilities are no sound split of a batch
    acts_on_blocks: ClassVar[bool] = False  # whether its own Python `act` takes a block of runs
    needs_each_outcome: ClassVar[bool] = False  # whether `learn` takes them singly, with their age
    restarts_arms: ClassVar[bool] = False  # whether `learn` may clear an arm's counts
    python_seconds_per_chance: ClassVar[float] = 0.0  # a rough guess, where probabilities are slow
    n_features: Any = 1  # of the context, if that is its observation
    observation: str | None = None  # the observation that its rules read, if they read one
    _ended: Any = False  # the runs whose episode ended in the last step, if `done` was given

    declarable = ("n_features", "initial_value")

    def __init_subclass__(cls, name: str | None = None) -> None:
        super().__init_subclass__()
        if name is not None:
            register(cls, name)

    def reset(self, seed: Seed = None) -> None:
        """Forget everything. A seed restarts the random stream; without one it carries on."""
        with self._lock:
            if seed is not None:
                self._seed(seed)
            self._ended = False
            self._forget(slice(None))

    def act(self, obs: Any = None, action_mask: Any = None) -> Any:
        """Return an arm for each run. Classic agents ignore the observation.

        Args:
            obs: The observation.
            action_mask: For each arm, whether it may be pulled. All may unless it is given.
        """
        self._lock.acquire()  # here and in `update`, `with` would cost a tenth of the call
        try:
            if self.observation is not None:
                self._look(obs)
            actions = self._actions
            if action_mask is None:
                self._pick.call(self.state, self._view, actions)
            else:
                self._pick_allowed.call(self.state, self._masked(action_mask), actions)
            return actions.arms.item() if self._n_runs is None else actions.arms.astype(np.int64)
        finally:
            self._lock.release()

    def probabilities(self, obs: Any = None, action_mask: Any = None) -> Floats:
        """Return the chance that ``act`` picks each arm. It uses none of the agent's randomness."""
        with self._lock:
            if self.observation is not None and obs is not None:
                self._look(obs)
            return self.by_run(self._call(self.state.rules.pick_split, action_mask).split)

    def decide(self, obs: Any = None, action_mask: Any = None) -> Decision:
        """Choose as ``act`` does, and return what ``record`` needs to learn the outcome later."""
        masked = {} if action_mask is None else {"action_mask": action_mask}
        with self._lock, self._outside_steps():
            chances, arm = self.probabilities(obs, **masked), self.act(obs, **masked)
            context = self.by_run(self._view.contexts) if self.observation == "context" else None
            mask = self.by_run(self._masked_view.allowed) if masked else None
        chance: Any = np.take_along_axis(chances, np.expand_dims(arm, -1), -1)[..., 0]
        parts = [chance if self._knows_its_chances else None, context, mask]
        if self._n_runs is None:
            parts = [None if part is None else part.tolist() for part in parts]
        return Decision(arm, *parts)

    def update(self, arm: Any, reward: Any, info: Mapping[str, Any], done: Any = None) -> None:
        """Learn from one step of an env. Bad input raises ValueError and changes nothing.

        Args:
            arm: The action that was taken.
            reward: The step's reward.
            info: The step's ``info``. Where it carries arrivals, they are learnt from in place of
                ``arm`` and ``reward``. A run that it marks as reset learns nothing, and one that
                it marks as redrawn starts afresh.
            done: ``terminated | truncated``. Give it with another package's vector env that resets
                in the step after an episode ends, so that this step is not learnt as a reward of 0.
        """
        if type(info) is not dict and not isinstance(info, Mapping):
            raise ValueError(f"info must be the step's info dict, got {checks.shown(info)}")
        self._lock.acquire()
        try:
            if self._n_runs is None and (not info or _is_ordinary(info)):
                self._learn_step(self._feedback.of_pulls(arm, reward))
            else:
                self._update(arm, reward, info, done)
        finally:
            self._lock.release()

    def _update(self, arm: Any, reward: Any, info: Mapping[str, Any], done: Any) -> None:
        feedback = self._feedback
        if self.unfit_for_batches and feedback.is_split(arm):
            raise ValueError(f"{self.name} cannot split a batch: {self.unfit_for_batches}")
        ends = None if done is None or self._n_runs is None else feedback.ends(done)
        skipped = None if ends is None else self._ended & ~ends
        outcomes, delay = feedback.of_step(arm, reward, info, skipped), 0
        if self.needs_each_outcome and (each := feedback.of_each(info)) is not None:
            outcomes, delay = each
        elif self.needs_each_outcome and (pending := feedback.pending(info)) is not None:
            delay = 2 ** int(pending.max()).bit_length() - 1  # doubling keeps the copying linear
        if delay or not outcomes.is_one_per_run:
            self._make_room(delay, self._extra_groups(outcomes))
        if REDRAWN in info and (redrawn := feedback.mask(info, REDRAWN)).any():
            if error := self.reward_error(outcomes):
                raise error
            self._forget(redrawn)
        self._learn_step(outcomes)
        if ends is not None:  # under same-step autoreset, the next step is a real one
            self._ended = ends & ("final_obs" not in info)

    def recommend(self) -> Any:
        """Return each run's tried arm with the highest mean: the arm to keep if play ended now."""
        with self._lock:
            arms = best_tried(self.state.counts, self.state.means, self.state.seeds)
        return arms.item() if self._n_runs is None else arms

    def record(self, arm: Any, reward: Any) -> None:
        """Learn one outcome for each run, outside any env. ``arm`` may be a ``Decision``."""
        with self._lock, self._outside_steps():
            self._learn(
                self._feedback.of_pulls(arm.arm if isinstance(arm, Decision) else arm, reward)
            )

    def record_counts(self, counts: Any, sums: Any, squared_deviations: Any = None) -> None:
        """Learn many outcomes at once, outside any env. They add to those already recorded.

        Args:
            counts: Each arm's new outcomes, such as visitors.
            sums: Their sum, such as conversions.
            squared_deviations: Their squared deviations from their mean. Without these, each
                outcome is taken to be 0 or 1.
        """
        with self._lock, self._outside_steps():
            outcomes = self._feedback.of_totals(counts, sums, squared_deviations)
            self._make_room(0, self._extra_groups(outcomes))
            self._learn(outcomes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the agent as versioned JSON, atomically."""
        if AGENTS.get(self.name) is not type(self):
            raise ValueError(
                f"{type(self).__name__} has no name of its own, so it could not be loaded: "
                f'declare it as class {type(self).__name__}(..., name="...")'
            )
        snapshot = copy(self)
        if extra := [name for name in vars(snapshot) if name not in _ATTRIBUTES]:
            raise ValueError(
                f"{self.name} keeps {', '.join(extra)} outside its declared parameters and arrays, "
                "so saving would lose that: declare it as a Number or an Array"
            )
        save_file(Path(path), to_json(snapshot).encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved agent, which goes on exactly as the original would have."""
        agent = from_json(Path(path).read_bytes(), AGENTS, Agent.__init__)
        if not isinstance(agent, cls):
            raise ValueError(f"{path} holds {agent.name}, not {cls.name}")
        return agent

    def reward_error(self, outcomes: Outcomes) -> ValueError | None:
        """Return the error for the first outcome that this agent cannot take, if there is one."""
        return reward_error(self, outcomes)

    def check_takes_masks(self) -> None:
        """Refuse a user's rule that chooses arms without reading the mask or calling a parent's."""
        for name in ("choose", "fill_probabilities"):
            if not is_ours(getattr(self, name)) and not {"allowed", name} & names_in(type(self)):
                raise ValueError(
                    f"{self.name} cannot take an action_mask: its rule {name} must read "
                    "view.allowed[arm, run] where view.has_mask is set"
                )

    # The loop brings its own buffers, so these are made at first use.

    @cached_property
    def _view(self) -> View:
        return View(self.state.n_runs)

    @cached_property
    def _masked_view(self) -> View:
        self.check_takes_masks()
        return View(self.state.n_runs, allowed=np.ones((self._n_arms, self.state.n_runs), bool))

    @cached_property
    def _actions(self) -> Actions:
        return Actions(self.state.n_runs)

    @cached_property
    def _feedback(self) -> Feedback:
        return Feedback(self._n_arms, self._n_runs)

    @cached_property
    def _pick(self) -> Rule:
        return rule_of(self.state.rules.pick_arms, self.state, self._view, self._actions)

    @cached_property
    def _pick_allowed(self) -> Rule:
        return rule_of(self.state.rules.pick_arms, self.state, self._masked_view, self._actions)

    @cached_property
    def _receive(self) -> Rule:
        return rule_of(self.estimator.receive, self.state, self._feedback.pulls)

    @cached_property
    def _knows_its_chances(self) -> bool:
        """Of a user's rules that draw, only the user's own ``fill_probabilities`` can know them."""
        draws = {"sample_keys", "choice_keys"} & names_in(type(self))
        return not draws or not is_ours(self.fill_probabilities)

    def _outside_steps(self) -> AbstractContextManager[None]:
        """Return a context in which choosing and learning leave a step of the env undisturbed."""
        return nullcontext()

    def _extra_groups(self, outcomes: Outcomes) -> int:
        if outcomes.is_one_per_run or not self.estimator.forgets:
            return 0
        return int(np.bincount(outcomes.runs[: outcomes.n]).max(initial=1)) - 1

    def _try_rules(self) -> None:
        try_rules(self, Agent)

    def _learn(self, outcomes: Outcomes) -> None:
        try:
            self._receive.call(self.state, outcomes)
        except RewardError as error:
            raise self.reward_error(outcomes) or error from None

    _learn_step = _learn  # what `update` calls, after a step of an env

    def _call(self, function: Any, action_mask: Any = None) -> Actions:
        """Return the actions that a rule fills in."""
        view = self._view if action_mask is None else self._masked(action_mask)
        actions = Actions(self.state.n_runs, self._n_arms)
        rule = rule_of(function, self.state, view, actions)
        rule.expect(self.python_seconds_per_chance * actions.split.size)
        rule.call(self.state, view, actions)
        return actions

    def _masked(self, action_mask: Any) -> View:
        """Return the present view, with a mask."""
        view = self._masked_view
        fill_mask(view.allowed, action_mask)
        if self.observation is not None:
            view.observations, view.contexts = self._view.observations, self._view.contexts
        return view

    def _look(self, obs: Any) -> None:
        if self.observation == "context":
            self._view.contexts = context_array(obs, self.n_features, self._n_runs)
            return
        width = observation_width(str(self.observation), self._n_arms, 0)
        if np.shape(obs)[-1:] != (width,):
            raise ValueError(f'{self.name} needs an env with observation="{self.observation}"')
        self._view.observations = np.array(obs, np.float32).reshape(self.state.n_runs, width)


def _is_ordinary(info: Mapping[str, Any]) -> bool:
    """Tell quickly that one of our single envs has nothing to report of a step."""
    return info.get(RESET) is False and (
        len(info) == 2 or len(info) - (info.get(REDRAWN) is False) - (MASK in info) == 2
    )


_ATTRIBUTES = {"_given", "_lock", "_n_arms", "_n_runs", "_ended", "parameters", "state"}
