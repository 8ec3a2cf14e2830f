"""The single env: a block of one."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.arrays import Floats
from gym_bandits.core.step import one_arm
from gym_bandits.envs.episodes import METADATA, Episodes
from gym_bandits.envs.info import Info, info_of_run

Observation = NDArray[np.float32]
Transition = tuple[Observation, float, bool, bool, Info]


class SingleEnv(gym.Env[Observation, Any]):
    """What ``gym.make`` returns for every id. It takes the arguments of ``Episodes``.

    Attributes:
        world: The rules and the truth.
    """

    metadata = METADATA

    def __init__(self, **kwargs: Any) -> None:
        self._episodes = Episodes(1, **kwargs)
        self.world = self._episodes.world
        self.render_mode = self._episodes.render_mode
        self.observation_space = self._episodes.observation_space()
        self.action_space = self._episodes.action_space()
        self.n_arms, self.horizon = self.world.n_arms, self.world.horizon
        episodes, world = self._episodes, self.world
        self._is_plain = not (
            episodes.keeps_history or episodes.shows_context or world.reports_arrivals
        )
        self._constant = self._episodes.observe()[0]

    @property
    def means(self) -> Floats:
        """The arms' expected rewards."""
        return self._episodes.means()[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Start an episode. The seed picks the noise; the bandit stays unless it is redrawn."""
        info = self._episodes.reset(seed)
        super().reset(seed=None if seed is None else int(seed))
        return self._episodes.observe()[0], info_of_run(info, 0)

    def step(self, action: Any) -> Transition:
        """Play one step. The horizon terminates the episode; nothing truncates it."""
        episodes, world = self._episodes, self.world
        if self._is_plain and 0 < (t := episodes.t) < episodes.n_steps:  # nothing to put in `info`
            actions, result = world.actions, world.result
            actions.arms[0] = one_arm("action", action, self.n_arms)
            world.compiled_step(world.state, t, actions, result)
            episodes.t = t = t + 1
            return self._constant.copy(), result.rewards.item(), t == episodes.n_steps, False, {}
        if not world.batched:
            action = one_arm("action", action, self.n_arms)
        rewards, info = episodes.step([action])
        is_last = episodes.t == episodes.n_steps
        return episodes.observe()[0], rewards.item(), is_last, False, info_of_run(info, 0)

    def render(self) -> Any:
        """Show each arm's pulls and observed mean."""
        return self._episodes.render(0)
