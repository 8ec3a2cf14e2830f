"""The course of an episode, the same for every world: time, spaces and observations."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.streams import Seed
from gym_bandits.envs import render
from gym_bandits.envs.info import Info, reset_info, step_info
from gym_bandits.worlds import World
from gym_bandits.worlds.history import BOUND, OBSERVATIONS, History

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 30}


def world_class(world: str | type[World]) -> type[World]:
    """Return a world's class, given as that or as ``module:Class``."""
    cls = load_env_creator(world) if isinstance(world, str) else world
    if not (isinstance(cls, type) and issubclass(cls, World)):
        raise ValueError(f"a world must be a subclass of gym_bandits.worlds.World, got {world!r}")
    return cls


def parameters_of(world: str | type[World]) -> tuple[str, ...]:
    """Return the keyword arguments that users may give the envs of a world."""
    return *world_class(world).arguments(), "observation", "render_mode"


class Episodes:
    """Plays a world's block of runs. What it returns has the run as its first axis.

    Args:
        n_runs: The size of the block.
        world: The world's class, or its ``module:Class``.
        observation: "constant", "statistics" or "context"; the world has a default.
        render_mode: None, "rgb_array" or "ansi".
        **kwargs: The world's own arguments.
    """

    def __init__(
        self,
        n_runs: int,
        world: str | type[World],
        observation: str | None = None,
        render_mode: str | None = None,
        **kwargs: Any,
    ) -> None:
        cls = world_class(world)
        checks.known_parameters(cls.name, kwargs.keys() - cls.defaults(), parameters_of(cls))
        self.world = cls(n_runs, **kwargs)
        observation = cls.default_observation if observation is None else observation
        self._statistics = checks.one_of("observation", observation, OBSERVATIONS) == "statistics"
        self.shows_context = observation == "context" and self.world.n_features > 0
        self.render_mode = render_mode
        checks.one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.keeps_history = self._statistics or render_mode is not None
        self.t = self.n_steps = self.world.n_steps  # no episode is under way
        self._constant = np.ones((n_runs, 1), dtype=np.float32)
        self._history: History | None = None

    def observation_space(self) -> gym.Space[Any]:
        """Return one run's observation space."""
        if self.shows_context:
            return gym.spaces.Box(-BOUND, BOUND, self.world.state.contexts.shape[:1], np.float64)
        if not self._statistics:
            return gym.spaces.Box(0, 1, (1,))
        low, high = (0.0, 1.0) if self.world.binary else (-BOUND, BOUND)
        lows = np.array([low, 0, 0, 0] * self.world.n_arms + [0], dtype=np.float32)
        highs = np.array([high, high, 1, 1] * self.world.n_arms + [1], dtype=np.float32)
        return gym.spaces.Box(lows, highs)

    def action_space(self) -> gym.Space[Any]:
        """Return one run's action space."""
        n_arms = self.world.n_arms
        return (
            gym.spaces.Box(-1, 1, (n_arms,)) if self.world.batched else gym.spaces.Discrete(n_arms)
        )

    def reset(self, seed: Seed) -> Info:
        """Start the first episode of ``seed``'s stream or, given None, the stream's next one."""
        self.world.reset(seed)
        self.t = 0
        self._history = History(self.world) if self.keeps_history else None
        return reset_info(self.world)

    def step(self, actions: Any) -> tuple[Floats, Info]:
        """Play one step. A bad action raises ValueError and changes nothing."""
        if self.t == self.n_steps:
            raise gym.error.ResetNeeded("no episode is under way: call reset() before step()")
        self.world.set_actions(actions)
        world, history, t = self.world, self._history, self.t
        world.compiled_step(world.state, t, world.actions, world.result)
        if history is not None:
            history.compiled_observe(history.state, t, world.actions, world.result, history.view)
        self.t = self.n_steps if world.stops_early and world.finished().all() else t + 1
        return world.result.rewards.copy(), step_info(world, t == 0)

    def observe(self) -> NDArray[Any]:
        """Return new arrays of the runs' observations."""
        if self.shows_context:
            return self.world.state.contexts.T.copy()
        if self._statistics and self._history is not None:
            return self._history.view.observations.copy()
        return self._constant.copy()

    def means(self) -> Floats:
        """Return a read-only copy of the expected rewards, ``(n_runs, n_arms)``."""
        means = self.world.true_means
        means.flags.writeable = False
        return means

    def render(self, run: int) -> Any:
        """Return one run's picture in the render mode, or None without one."""
        if self.render_mode is None:
            return None
        seen = (self._history or History(self.world)).state
        means = np.where(seen.counts[:, run] > 0, seen.means[:, run], np.nan)
        state = seen.pulls[:, run], means, self.t if self._history else 0, self.n_steps
        if self.render_mode == "ansi":
            return render.as_text(self.world.arm_names, *state)
        return render.as_image(self.world.arm_names, *state)
