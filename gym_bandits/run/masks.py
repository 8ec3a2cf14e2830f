"""Finds another env's action masks, by any of the usual conventions."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym

from gym_bandits.core.step import MASK
from gym_bandits.envs.single import SingleEnv

MaskReader = Callable[[Any, Any, Any], Any]
"""Returns the next step's mask, given an env with its latest observation and ``info``."""


def mask_reader(env: gym.Env[Any, Any]) -> MaskReader | None:
    """Return how to read an env's masks, or None if it has none. This resets the env."""
    observation, info = env.reset(seed=0)
    method = env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None
    owner = getattr(method, "__self__", None)
    if callable(method) and not isinstance(owner, SingleEnv):
        return _from_method
    if isinstance(info, Mapping) and MASK in info:
        return _from_info
    if isinstance(observation, Mapping) and MASK in observation:
        return _from_observation
    # Ours has the method even if it always offers every arm.
    return _from_method if isinstance(owner, SingleEnv) and owner.world.problem.has_masks else None


def _from_method(env: Any, observation: Any, info: Any) -> Any:
    return env.get_wrapper_attr("action_masks")()


def _from_info(env: Any, observation: Any, info: Any) -> Any:
    if MASK not in info:
        raise ValueError(f"the env's info had an {MASK} at its first reset, but has none now")
    return info[MASK]


def _from_observation(env: Any, observation: Any, info: Any) -> Any:
    return observation[MASK]
