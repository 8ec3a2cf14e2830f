"""An env id with its arguments, from which any run's env can be made."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Ints
from gym_bandits.envs.cohort import Cohort
from gym_bandits.envs.episodes import Episodes, parameters_of


def plain(value: Any) -> Any:
    """Return a value as JSON holds it."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Cohort):
        return value.summary()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if is_dataclass(value):
        return plain(vars(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [plain(item) for item in value]
    return float(value) if isinstance(value, Real) and not isinstance(value, int) else value


class Setting:
    """Checks an id and its arguments, and keeps one run's world to answer questions about it."""

    def __init__(self, env_id: str, env_kwargs: Mapping[str, Any] | None = None) -> None:
        ours = {name: spec.kwargs for name, spec in gym.registry.items() if "world" in spec.kwargs}
        self.env_id = checks.one_of("the env id", str(env_id).removeprefix("gym_bandits:"), ours)
        self.given = dict(env_kwargs or {})
        self._kwargs = {**ours[self.env_id], **self.given}
        allowed = parameters_of(ours[self.env_id]["world"])
        checks.known_parameters(self.env_id, self.given, allowed)
        self.world = Episodes(1, **self._kwargs).world
        picked = any(self._kwargs.get(name) is not None for name in ("means", "instance"))
        self.draws_instances = "instance" in allowed and not picked and not self.world.redraw

    def kwargs(self, instances: Ints | None, observation: str | None) -> dict[str, Any]:
        """Return the env's arguments for some runs. An observation that was given is kept."""
        kwargs = {"observation": observation, **self._kwargs}
        return {**kwargs, "instance": instances} if self.draws_instances else kwargs

    def describe(self) -> dict[str, Any]:
        """Return what a result must say of its env."""
        world = self.world
        return {
            "env": self.env_id,
            "env_kwargs": plain(self.given),
            "n_arms": world.n_arms,
            "horizon": world.horizon,
            "unit": world.unit,
            "note": world.note,
        }
