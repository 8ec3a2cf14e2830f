"""Calls the ``act`` and ``update`` of one Python object per run."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gym_bandits.agents import Agent
from gym_bandits.core import checks
from gym_bandits.core.step import ARRIVALS, EACH, Actions, Outcomes, View, one_arm
from gym_bandits.envs.info import Info, info_of_run, step_info
from gym_bandits.run.foreign import ForeignWorld
from gym_bandits.worlds import World


class PlainBlock:
    """The agents of a block in one of our worlds.

    Where outcomes come late, a plain class gets one ``update`` per outcome, with that outcome's own
    arm and reward. So it need not read ``info``.
    """

    def __init__(self, agents: list[Any], world: World, observation: str) -> None:
        self._agents, self._world, self._observation, self._t = agents, world, observation, 0
        self._one_by_one = world.delayed and not (world.batched or isinstance(agents[0], Agent))
        self._takes_done = "done" in checks.parameter_names(agents[0].update)

    def choose(self, view: View, actions: Actions) -> None:
        """Ask every agent for its action."""
        if self._world.batched:
            self._chosen = [np.asarray(agent.probabilities()) for agent in self._agents]
            self._world.set_actions(self._chosen)
            return
        self._chosen, observations, n_arms = [], self._observations(view), self._world.n_arms
        for run, agent in enumerate(self._agents):
            self._chosen.append(arm := agent.act(observations[run]))
            actions.arms[run] = one_arm("action", arm, n_arms)

    def learn(self, outcomes: Outcomes) -> None:
        """Tell every agent what its step revealed."""
        self._t += 1
        feedback = self._steps()
        if self._one_by_one:
            feedback = self._single_outcomes(outcomes, list(feedback))
        for run, arm, reward, info, done in feedback:
            if self._takes_done:
                self._agents[run].update(arm, reward, info, done=done)
            else:
                self._agents[run].update(arm, reward, info)

    def _observations(self, view: View) -> Sequence[Any] | np.ndarray:
        shows_context = self._observation == "context" and self._world.n_features
        return (view.contexts.T if shows_context else view.observations).copy()

    def _steps(self) -> Iterator[tuple[int, Any, float, Info, bool]]:
        world = self._world
        info = {} if self._one_by_one else step_info(world, self._t == 1)
        for run, reward in enumerate(world.result.rewards.tolist()):
            own = info_of_run(info, run) if info else {}
            yield run, self._chosen[run], reward, own, self._t == world.n_steps

    def _single_outcomes(
        self, outcomes: Outcomes, steps: list[Any]
    ) -> Iterator[tuple[int, Any, float, Info, bool]]:
        by_run: dict[int, list[tuple[int, int, float]]] = {}
        has_ages, given = (
            self._world.single_outcomes is not None,
            self._world.single_outcomes or outcomes,
        )
        columns = given.runs, given.ages, given.arms, given.counts, given.sums
        for run, age, arm, count, total in zip(
            *(c[: given.n].tolist() for c in columns), strict=True
        ):
            # Only outcomes that are 0 or 1 come in groups.
            rewards = [total] if count == 1 else [float(i < total) for i in range(int(count))]
            by_run.setdefault(run, []).extend((age, arm, reward) for reward in rewards)
        for run, arrived in by_run.items():
            if len(arrived) > 1 and not has_ages:  # their order must favour no arm
                random.Random(self._t).shuffle(arrived)
            for i, (age, arm, reward) in enumerate(arrived, start=1):
                counts = (np.arange(self._world.n_arms) == arm).astype(np.int64)
                tables = counts, reward * counts, np.zeros(len(counts))
                info = dict(zip(ARRIVALS, tables, strict=True))
                if has_ages:
                    info[EACH] = np.array([[age, arm, reward]])
                yield run, arm, reward, info, steps[run][4] and i == len(arrived)


class ForeignBlock(PlainBlock):
    """The agents of a block, given the observations and infos of the envs themselves."""

    _world: ForeignWorld

    def _observations(self, view: View) -> Sequence[Any] | np.ndarray:
        is_own = self._observation == "context"
        return self._world.observations if is_own else super()._observations(view)

    def _steps(self) -> Iterator[tuple[int, Any, float, Info, bool]]:
        for run, (_, reward, terminated, truncated, info) in enumerate(self._world.transitions):
            yield run, self._chosen[run], reward, info, terminated or truncated
