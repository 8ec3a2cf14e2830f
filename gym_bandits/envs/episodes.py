"""The course of an episode, the same for every world: time, spaces and observations."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator
from numpy.typing import NDArray

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.core.declared import Picklable
from gym_bandits.core.step import Stages, play_step
from gym_bandits.core.streams import Seed
from gym_bandits.envs import render
from gym_bandits.envs.info import Info, Reporter
from gym_bandits.envs.spaces import ObservationBox
from gym_bandits.worlds import World
from gym_bandits.worlds.observations import ArmStatistics, observe

METADATA: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 30}
ENV_ARGUMENTS = ("observation", "render_mode")  # that every env takes, besides its world's
_PICKS = ("instance", "means", "weights", "schedule", "success_rates")  # each fixes the bandit


def world_class(world: str | type[World]) -> type[World]:
    """Return a world's class, given as that or as ``module:Class``."""
    cls = load_env_creator(world) if isinstance(world, str) else world
    if not (isinstance(cls, type) and issubclass(cls, World)):
        raise ValueError(f"a world must be a subclass of gym_bandits.worlds.World, got {world!r}")
    return cls


def parameters_of(world: str | type[World]) -> tuple[str, ...]:
    """Return the keyword arguments that users may give the envs of a world."""
    return *world_class(world).arguments(), *ENV_ARGUMENTS


def redrawing(env_id: str, kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """Return an id's arguments with ``redraw`` turned on, if it has that parameter."""
    spec = gym.registry.get(env_id.rpartition(":")[2]) if isinstance(env_id, str) else None
    if spec is None or (world := spec.kwargs.get("world")) is None:
        raise ValueError(f"training takes one of this package's ids, got {checks.shown(env_id)}")
    picks = _PICKS[:1] if kwargs.get("shuffle") else _PICKS
    if picked := [name for name in picks if kwargs.get(name) is not None]:
        raise ValueError(f"training draws a new bandit for each episode, so leave {picked[0]} out")
    return {**kwargs, **({"redraw": True} if "redraw" in parameters_of(world) else {})}


class OfWorld(Picklable):
    """What the single and the vector env share.

    Attributes:
        world: The rules and the truth.
        n_arms: The number of arms.
        horizon: The pulls in an episode.
    """

    world: World

    def _take(self, episodes: "Episodes") -> None:
        self._episodes, self.render_mode = episodes, episodes.render_mode
        self.n_arms, self.horizon = episodes.world.n_arms, episodes.world.horizon
        self.world = episodes.world

    def __setattr__(self, name: str, value: Any) -> None:
        world = getattr(self, "world", None)
        if world is not None and (
            name in ("n_arms", "horizon", "observation") or name in world.parameters
        ):
            raise AttributeError(f"{name} cannot change once the env is made: give it to gym.make")
        super().__setattr__(name, value)


class Episodes(Picklable):
    """Plays a world's block of runs. What it returns has the run as its first axis.

    Args:
        n_runs: The size of the block.
        world: The world's class, or its ``module:Class``.
        observation: "constant", "statistics", "history" or "context"; the world has a default.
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
        if unknown := [name for name in kwargs if name not in cls.defaults()]:
            raise TypeError(  # in Python's words, which other libraries look for
                f"{cls.name} got an unexpected keyword argument {unknown[0]!r}; it takes "
                f"{', '.join(parameters_of(cls))}"
            )
        self.world = cls(n_runs, **kwargs)
        self.problem = self.world.problem
        observation = self.problem.observation if observation is None else observation
        self.observation = observe(self.world, observation)
        checks.one_of("render_mode", render_mode, [None, *METADATA["render_modes"]])
        self.render_mode = render_mode
        self._watchers = [] if self.observation.watcher is None else [self.observation.watcher]
        if render_mode and observation != "statistics":
            self._watchers.append(ArmStatistics(self.world))
        self.t = self.n_steps = self.problem.n_steps  # no episode is under way

    @cached_property
    def reporter(self) -> Reporter:
        """What writes ``info``."""
        return Reporter(self.world)

    @cached_property
    def stages(self) -> Stages:
        """All that happens in a step."""
        world = self.world
        seen = (watcher.as_stage(world.actions, world.result) for watcher in self._watchers)
        return *world.stages, *seen, *self.reporter.stages

    def observation_space(self) -> gym.Space[Any]:
        """Return one run's observation space."""
        rows = self.observation.rows
        return ObservationBox(*self.observation.limits(), rows.shape[1:], rows.dtype.type)

    def action_space(self) -> gym.Space[Any]:
        """Return one run's action space."""
        n_arms = self.problem.n_arms
        return (
            gym.spaces.Box(-1, 1, (n_arms,))
            if self.problem.is_batched
            else gym.spaces.Discrete(n_arms)
        )

    def reset(self, seed: Seed, options: Mapping[str, Any] | None) -> Info:
        """Start the first episode of ``seed``'s stream or, given None, the stream's next one.

        It has no options. Those of wrappers are let through, but the env's arguments are refused.
        """
        for name in options or ():
            if name in parameters_of(type(self.world)):
                raise ValueError(f"{name} is not an option of reset: give it to gym.make")
        self.world.reset(seed)
        self.t = 0
        for watcher in self._watchers:
            watcher.reset()
        return self.reporter.reset_info()

    def step(self, actions: Any) -> tuple[Floats, Info]:
        """Play one step. A bad action raises ValueError and changes nothing."""
        if self.t == self.n_steps:
            raise gym.error.ResetNeeded("no episode is under way: call reset() before step()")
        world, t = self.world, self.t
        world.set_actions(actions)
        play_step(self.stages, t, world.actions, world.result)
        self.t = self.n_steps if self.problem.stops_early and world.result.done.all() else t + 1
        return world.result.rewards.copy(), self.reporter.step_info(t)

    def observe(self) -> NDArray[Any]:
        """Return new arrays of the runs' observations."""
        return self.observation.rows.copy()

    def action_masks(self) -> Bools:
        """Return whether each run's next step offers each arm, ``(n_runs, n_arms)``."""
        world = self.world
        masks = world.action_masks
        return np.ones((world.n_runs, world.n_arms), bool) if masks is None else masks.T.copy()

    def means(self) -> Floats:
        """Return a read-only copy of the expected rewards, ``(n_runs, n_arms)``."""
        means = self.world.true_means
        means.flags.writeable = False
        return means

    def render(self, run: int) -> Any:
        """Return one run's picture in the render mode, or None without one."""
        if self.render_mode is None:
            return None
        seen = self._watchers[-1].state
        means = np.where(seen.counts[:, run] > 0, seen.means[:, run], np.nan)
        t = self.t if seen.pulls[:, run].any() or self.problem.is_replay else 0
        draw = render.as_text if self.render_mode == "ansi" else render.as_image
        return draw(self.problem.arm_names, seen.pulls[:, run], means, t, self.n_steps)
