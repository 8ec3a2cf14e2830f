"""The public interface of every agent: its rules behind input checks."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from gym_bandits.agents.base.block import AgentBlock
from gym_bandits.agents.base.classes import AGENTS, register
from gym_bandits.agents.base.feedback import Feedback, context_array, reward_error
from gym_bandits.agents.base.rules import RewardError
from gym_bandits.agents.base.saving import from_json, to_json
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.files import save_file
from gym_bandits.core.rules import Rule, compile_rule
from gym_bandits.core.step import REDRAWN
from gym_bandits.core.streams import Seed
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
    receiving_rule = "receive"
    n_features: Any = 1  # of the context, if that is its observation
    observation: str | None = None  # the observation that its rules read, if they read one
    _ended: Any = False  # the runs whose episode ended in the last step, if `done` was given

    def __init_subclass__(cls, name: str | None = None) -> None:
        super().__init_subclass__()
        if name is not None:
            register(cls, name)

    def reset(self, seed: Seed = None) -> None:
        """Forget everything. A seed restarts the random stream; without one it carries on."""
        if seed is not None:
            self._seed(seed)
        self._ended = False
        self._forget(slice(None))

    def act(self, obs: Any = None) -> Any:
        """Return an arm for each run. Classic agents ignore the observation."""
        if self.observation is not None:
            self._look(obs)
        self._decide(self.state, self._view, self._actions)
        arms = self._actions.arms
        return arms.item() if self._n_runs is None else arms.astype(np.int64)

    def probabilities(self, obs: Any = None) -> Floats:
        """Return the chance that ``act`` picks each arm. It uses none of the agent's randomness."""
        if self.observation is not None and obs is not None:
            self._look(obs)
        return self._table("decide_split")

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
        feedback = self._feedback
        if not info and (done is None or self._n_runs is None):
            self._learn(feedback.of_pulls(arm, reward))
            return
        if self.unfit_for_batches and feedback.is_split(arm):
            raise ValueError(f"{self.name} cannot split a batch: {self.unfit_for_batches}")
        ends = None if done is None or self._n_runs is None else feedback.ends(done)
        skipped = None if ends is None else self._ended & ~ends & (np.asarray(reward) == 0)
        outcomes, delay = feedback.of_step(arm, reward, info, skipped), 0
        if self.needs_each_outcome and (each := feedback.of_each(info)) is not None:
            outcomes, delay = each
        elif self.needs_each_outcome and (pending := feedback.pending(info)) is not None:
            delay = 2 ** int(pending.max()).bit_length() - 1  # doubling keeps the copying linear
        self.make_room(delay, not outcomes.is_one_per_run)
        if REDRAWN in info and (redrawn := feedback.mask(info, REDRAWN)).any():
            if error := self.reward_error(outcomes):
                raise error
            self._forget(redrawn)
        self._learn(outcomes)
        if ends is not None:  # under same-step autoreset, the next step is a real one
            self._ended = ends & ("final_obs" not in info)

    def recommend(self) -> Any:
        """Return each run's tried arm with the highest mean: the arm to keep if play ended now."""
        arms = best_tried(self.state.counts, self.state.means, self.state.seeds)
        return arms.item() if self._n_runs is None else arms

    def record(self, arm: Any, reward: Any) -> None:
        """Learn one outcome for each run, outside any env."""
        self._learn(self._feedback.of_pulls(arm, reward))

    def record_counts(self, counts: Any, sums: Any, squared_deviations: Any = None) -> None:
        """Learn many outcomes at once, outside any env. They add to those already recorded.

        Args:
            counts: Each arm's new outcomes, such as visitors.
            sums: Their sum, such as conversions.
            squared_deviations: Their squared deviations from their mean. Without these, each
                outcome is taken to be 0 or 1.
        """
        outcomes = self._feedback.of_totals(counts, sums, squared_deviations)
        self.make_room(0, True)
        self._learn(outcomes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the agent as versioned JSON, atomically."""
        if AGENTS.get(self.name) is not type(self):
            raise ValueError(
                f"{type(self).__name__} has no name of its own, so it could not be loaded: "
                f'declare it as class {type(self).__name__}(..., name="...")'
            )
        if extra := [name for name in self.__getstate__() if name not in _ATTRIBUTES]:
            raise ValueError(
                f"{self.name} keeps {', '.join(extra)} outside its declared parameters and arrays, "
                "so saving would lose that: declare it as a Number or an Array"
            )
        save_file(Path(path), to_json(self).encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved agent, which goes on exactly as the original would have."""
        agent = from_json(Path(path).read_bytes(), AGENTS, Agent.__init__)
        if not isinstance(agent, cls):
            raise ValueError(f"{path} holds {agent.name}, not {cls.name}")
        agent.check_state()
        agent._rebuild()
        return agent

    def reward_error(self, outcomes: Outcomes) -> ValueError | None:
        """Return the error for the first outcome that this agent cannot take, if there is one."""
        return reward_error(
            self.name, self.state.lowest_reward, self.state.highest_reward, outcomes
        )

    # The loop brings its own buffers, so these are made at first use.

    @cached_property
    def _view(self) -> View:
        return View(self.state.n_runs)

    @cached_property
    def _actions(self) -> Actions:
        return Actions(self.state.n_runs)

    @cached_property
    def _feedback(self) -> Feedback:
        return Feedback(self._n_arms, self._n_runs)

    @cached_property
    def _decide(self) -> Rule:
        return compile_rule("decide", self.state, self._view, self._actions)

    @cached_property
    def _receive(self) -> Rule:
        return compile_rule(self.receiving_rule, self.state, self._feedback.pulls)

    def _learn(self, outcomes: Outcomes) -> None:
        try:
            self._receive(self.state, outcomes)
        except RewardError as error:
            raise self.reward_error(outcomes) or error from None

    def _table(self, rule: str) -> Floats:
        """Return what a rule puts in ``actions.split``."""
        actions = Actions(self.state.n_runs, self._n_arms)
        compile_rule(rule, self.state, self._view, actions)(self.state, self._view, actions)
        return self.by_run(actions.split)

    def _look(self, obs: Any) -> None:
        if self.observation == "context":
            self._view.contexts = context_array(obs, self.n_features, self._n_runs)
            return
        width = 1 if self.observation == "constant" else 4 * self._n_arms + 1
        if np.shape(obs)[-1:] != (width,):
            raise ValueError(f'{self.name} needs an env with observation="{self.observation}"')
        self._view.observations = np.array(obs, np.float32).reshape(self.state.n_runs, width)


_ATTRIBUTES = {"_n_arms", "_n_runs", "_ended", "parameters", "state"}
