"""The single env: a block of one."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.arrays import Floats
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

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Seen, Info]:
        """Start an episode. The seed picks the noise; the bandit stays unless it is redrawn."""
        info = self._episodes.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return self._episodes.observe()[0], infos_by_run(info, 1)[0]

    def step(self, action: Any) -> Transition:
        """Play one step. The horizon terminates the episode; nothing truncates it."""
        episodes = self._episodes
        last, stages, actions, result, arms, reward, observation, new_info = self._shortcuts
        if 0 < (t := episodes.t) < last:
            is_arm = type(action) is int and 0 <= action < self.n_arms
            arms[0] = action if is_arm else one_arm("action", action, self.n_arms)
            play_step(stages, t, actions, result)
            episodes.t = t + 1
            return observation(), reward(), False, False, new_info()
        if not episodes.problem.is_batched:
            action = one_arm("action", action, self.n_arms)
        rewards, info = episodes.step([action])
        is_last = episodes.t == episodes.n_steps
        return episodes.observe()[0], rewards.item(), is_last, False, infos_by_run(info, 1)[0]

    @cached_property
    def _shortcuts(self) -> tuple[Any, ...]:
        """What the steps in the middle of an episode need, looked up once."""
        episodes, actions, result = self._episodes, self.world.actions, self.world.result
        if episodes.problem.is_batched or episodes.problem.stops_early:
            return (0,) * 8
        readers = (
            result.rewards.item,
            episodes.observation.rows[0].copy,
            episodes.reporter.quick_info(),
        )
        return episodes.n_steps - 1, episodes.stages, actions, result, actions.arms.data, *readers

    def render(self) -> Any:
        """Show each arm's pulls and observed mean."""
        return self._episodes.render(0)
