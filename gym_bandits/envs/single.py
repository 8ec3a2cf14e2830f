"""The single env: a block of one."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.core.step import one_arm, play_step
from gym_bandits.envs.episodes import METADATA, Episodes, OfWorld
from gym_bandits.envs.info import Info, infos_by_run

Seen = NDArray[np.float32]
Transition = tuple[Seen, float, bool, bool, Info]


class SingleEnv(OfWorld, gym.Env[Seen, Any]):
    """What ``gym.make`` returns for every id. It takes the arguments of ``Episodes``."""

    metadata = METADATA

    def __init__(self, **kwargs: Any) -> None:
        episodes = Episodes(1, **kwargs)
        self.observation_space = episodes.observation_space()
        self.action_space = episodes.action_space()
        self._take(episodes)

    @property
    def means(self) -> Floats:
        """The arms' expected rewards."""
        return self._episodes.means()[0]

    def action_masks(self) -> Bools:
        """Return whether the next step offers each arm. It offers all without ``availability``."""
        return self._episodes.action_masks()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Seen, Info]:
        """Start an episode. The seed picks the noise; the bandit stays unless it is redrawn."""
        info = self._episodes.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._episodes.observe()[0], infos_by_run(info, 1)[0]

    def step(self, action: Any) -> Transition:
        """Play one step. The horizon terminates the episode; nothing truncates it."""
        episodes = self._episodes
        last, stages, actions, result, arms, offers, done, reward, seen, new_info = self._shortcuts
        if 0 < (t := episodes.t) < last:
            if type(action) is not int or action not in offers:
                action = self._checked(action)
            arms[0] = action
            play_step(stages, t, actions, result)
            if done[0]:
                episodes.t = episodes.n_steps
                return (
                    seen(),
                    reward(),
                    True,
                    False,
                    infos_by_run(episodes.reporter.step_info(t), 1)[0],
                )
            episodes.t = t + 1
            return seen(), reward(), False, False, new_info()
        if not episodes.problem.is_batched:
            action = one_arm("action", action, self.n_arms)
        rewards, info = episodes.step([action])
        is_last = episodes.t == episodes.n_steps
        return episodes.observe()[0], rewards.item(), is_last, False, infos_by_run(info, 1)[0]

    def _checked(self, action: Any) -> int:
        arm = one_arm("action", action, self.n_arms)
        if self.world.problem.has_masks and not self.world.action_masks[arm, 0]:  # type: ignore[index]
            self.world.set_actions([arm])  # refuses it
        return arm

    @cached_property
    def _shortcuts(self) -> tuple[Any, ...]:
        """What the steps in the middle of an episode need, looked up once."""
        episodes, actions, result = self._episodes, self.world.actions, self.world.result
        if episodes.problem.is_batched:
            return (0,) * 10
        readers = (
            result.rewards.item,
            episodes.observation.rows[0].copy,
            episodes.reporter.quick_info(),
        )
        always_offered = frozenset(() if episodes.problem.has_masks else range(self.n_arms))
        arms = actions.arms.data, always_offered, result.done.data
        return episodes.n_steps - 1, episodes.stages, actions, result, *arms, *readers

    def render(self) -> Any:
        """Show each arm's pulls and observed mean."""
        return self._episodes.render(0)
