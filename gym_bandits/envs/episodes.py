"""The course of an episode, the same for every world: seeds, time, observations and ``info``."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.outcomes import ARRIVALS, REDRAWN, RESET
from gym_bandits.core.streams import Purpose, Seed, derive_all, keys_for, seed_array
from gym_bandits.envs import render
from gym_bandits.envs.history import History, statistics_space
from gym_bandits.envs.world import World

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 30}

Info = dict[str, Any]


@cache
def parameters_of(world: str) -> tuple[str, ...]:
    """Return the keyword arguments that users may give the envs of a world."""
    own = checks.parameter_names(load_env_creator(world), but=["n_runs"])
    return *_for_users(own), "observation", "render_mode"


def _for_users(names: Iterable[str]) -> list[str]:
    """Leave out the ``default_`` arguments, by which an id sets what several others can replace."""
    return [name for name in names if not name.startswith("default_")]


class Episodes:
    """Plays a world's block of runs. What it returns has the run as its first axis.

    Args:
        n_runs: The size of the block.
        world: The world's class, as ``module:Class``.
        observation: "constant" or "statistics"; the world has a default.
        render_mode: None, "rgb_array" or "ansi".
        **kwargs: The world's own arguments.
    """

    def __init__(
        self,
        n_runs: int,
        world: str,
        observation: str | None = None,
        render_mode: str | None = None,
        **kwargs: Any,
    ) -> None:
        checks.known_parameters("the environment", _for_users(kwargs), parameters_of(world))
        make_world: Any = load_env_creator(world)
        self.world: World = make_world(n_runs, **kwargs)
        if observation is None:
            observation = self.world.default_observation
        checks.one_of("observation", observation, ["constant", "statistics"])
        checks.one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.render_mode = render_mode
        self._statistics = observation == "statistics"
        self.keeps_history = self._statistics or render_mode is not None
        self.observation_space: gym.Space[Any] = (
            statistics_space(self.world) if self._statistics else gym.spaces.Box(0, 1, (1,))
        )
        self.t = self.world.n_steps  # no episode is under way
        self._constant = np.ones((n_runs, 1), dtype=np.float32)
        self._keys = keys_for(seed_array(None, n_runs), Purpose.NOISE)
        self._episode = 0
        self._history: History | None = None

    def reset(self, seed: Seed) -> Info:
        """Start the first episode of ``seed``'s stream or, given None, the stream's next one."""
        world = self.world
        if seed is not None:
            self._keys, self._episode = keys_for(seed_array(seed, world.n_runs), Purpose.NOISE), 0
        world.begin(derive_all(self._keys, self._episode))
        self._episode += 1
        self.t = 0
        self._history = History(world) if self.keeps_history else None
        info = {RESET: np.ones(world.n_runs, dtype=bool), **self._redrawn()}
        if world.reports_arrivals:
            shape = (world.n_runs, world.n_arms)
            nothing = np.zeros(shape, dtype=np.int64), np.zeros(shape), np.zeros(shape)
            info.update(zip(ARRIVALS, nothing, strict=True))
        return info

    def step(self, actions: Any) -> tuple[Floats, Info]:
        """Play one step. A bad action raises ValueError and changes nothing."""
        if self.t == self.world.n_steps:
            raise gym.error.ResetNeeded("no episode is under way: call reset() before step()")
        actions = self.world.checked(actions)
        rewards, arrivals = self.world.step(self.t, actions)
        # A loop hands agents the steps' infos only, so the first step repeats the news.
        info = self._redrawn() if self.t == 0 else {}
        if arrivals is not None:
            info.update(zip(ARRIVALS, arrivals, strict=True))
        if self._history is not None:
            self._history.add(actions, rewards, arrivals)
        self.t += 1
        return rewards, info

    def _redrawn(self) -> Info:
        return {REDRAWN: np.ones(self.world.n_runs, dtype=bool)} if self.world.redraw else {}

    def observe(self) -> NDArray[np.float32]:
        """Return new arrays of the runs' observations."""
        if self._statistics and self._history is not None:
            return self._history.observe(1 - self.t / self.world.n_steps)
        return self._constant.copy()

    def means(self) -> Floats:
        """Return a read-only copy of the expected rewards, ``(n_runs, n_arms)``."""
        means = self.world.means.T.copy()
        means.flags.writeable = False
        return means

    def render(self, run: int) -> Any:
        """Return one run's picture in the render mode, or None without one."""
        if self.render_mode is None:
            return None
        seen = self._history or History(self.world)
        means = np.where(seen.counts[:, run] > 0, seen.means[:, run], np.nan)
        state = seen.pulls[:, run], means, self.t if self._history else 0, self.world.n_steps
        if self.render_mode == "ansi":
            return render.as_text(self.world.names, *state)
        return render.as_image(*state)
