"""The single env: a block of one."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.arrays import Floats
from gym_bandits.core.pulls import one_arm
from gym_bandits.envs.episodes import METADATA, Episodes, Info

Observation = NDArray[np.float32]
Step = tuple[Observation, float, bool, bool, Info]


def info_of_run(info: Info, run: int) -> Info:
    """Return one run's part of a block's ``info``, as a single env gives it."""
    return {
        key: values[run].copy() if values.ndim > 1 else values.item(run)
        for key, values in info.items()
        if not key.startswith("_")
    }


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
        self.observation_space = self._episodes.observation_space
        self.action_space = self.world.action_space()
        self.n_arms, self.horizon = self.world.n_arms, self.world.horizon
        self._shortcut = None if self._episodes.keeps_history else self.world.shortcut()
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

    def step(self, action: Any) -> Step:
        """Play one step. The horizon terminates the episode; nothing truncates it."""
        episodes, n_steps = self._episodes, self.world.n_steps
        if not self.world.batched:
            action = one_arm("action", action, self.n_arms)
        if self._shortcut is not None and 0 < episodes.t < n_steps:
            reward = self._shortcut(episodes.t, action)
            episodes.t += 1
            return self._constant.copy(), reward, episodes.t == n_steps, False, {}
        rewards, info = episodes.step([action])
        observation = episodes.observe()[0]
        return observation, rewards.item(), episodes.t == n_steps, False, info_of_run(info, 0)

    def render(self) -> Any:
        """Show each arm's pulls and observed mean."""
        return self._episodes.render(0)
