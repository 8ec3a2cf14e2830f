"""An env id with its arguments, from which any run's world can be made."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Ints
from gym_bandits.envs.episodes import Episodes, parameters_of, world_class
from gym_bandits.worlds import World

_PILOT_RUNS, _PILOT_STEPS = 20, 50


class EnvConfig:
    """Checks an id and its arguments.

    Attributes:
        env_id: The id.
        given: The arguments that were given.
        observation: The observation that they ask for, if any.
    """

    def __init__(self, env_id: str, env_kwargs: Mapping[str, Any] | None = None) -> None:
        ours = {name: spec.kwargs for name, spec in gym.registry.items() if "world" in spec.kwargs}
        self.env_id = checks.one_of("the env id", str(env_id).removeprefix("gym_bandits:"), ours)
        self.given = dict(env_kwargs or {})
        # The class itself goes to workers, since they cannot import one from the main script.
        cls = world_class(ours[self.env_id]["world"])
        allowed = parameters_of(cls)
        checks.known_parameters(self.env_id, self.given, allowed)
        self._kwargs = {**ours[self.env_id], **self.given, "world": cls}
        self.observation = self._kwargs.get("observation")
        picked = any(self._kwargs.get(name) is not None for name in ("means", "instance"))
        self._draws_instances = not self.world.redraw and "instance" in allowed and not picked

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "world"}

    @cached_property
    def world(self) -> World:
        """One run's world, which answers questions about the env."""
        return Episodes(1, **self._kwargs).world

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The range of outcomes: as the world declares it, or as a short pilot finds it."""
        if (declared := self.world.reward_range) is not None:
            return declared
        world, means = self.new_world(np.arange(_PILOT_RUNS)), [np.zeros(0)]
        world.reset(0)
        outcomes, shape = world.result.outcomes, (_PILOT_RUNS, world.n_arms)
        for t in range(min(world.n_steps, _PILOT_STEPS)):
            arms = (np.arange(_PILOT_RUNS) + t * _PILOT_RUNS + t) % world.n_arms
            world.set_actions(np.ones(shape) if world.batched else arms)
            world.compiled_step(world.state, t, world.actions, world.result)
            means.append(outcomes.sums[: outcomes.n] / outcomes.counts[: outcomes.n])
        seen = np.concatenate(means)
        return (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 1.0)

    def kwargs(self, instances: Ints | None) -> dict[str, Any]:
        """Return the arguments of the env of some runs."""
        return {**self._kwargs, "instance": instances} if self._draws_instances else self._kwargs

    def new_world(self, instances: Ints) -> World:
        """Return the world of the runs with these instances."""
        return Episodes(len(instances), **self.kwargs(instances)).world
