"""Plays a few steps of a small block like a user's world, to find mistakes in its rules."""

from typing import Any

import numpy as np

from gym_bandits.core.step import play_step
from gym_bandits.core.user_rules import RuleError, check_returns_number, names_in, trial_size

_STEPS = 4


def try_rules(original: Any, parameters: dict[str, Any]) -> None:
    """Raise what the rules raise, or ``RuleError`` if they break what the world says of itself."""
    cls, name = type(original), type(original).__name__
    if "done" in names_in(cls) and not (original.stops_early or hasattr(original.state, "done")):
        raise RuleError(f"{name} sets result.done, so it needs stops_early = True")
    world, twin = (cls(trial_size(original.n_arms), **parameters) for _ in range(2))
    world.reset(0)
    twin.reset(0)
    if not np.array_equal(world.state.means, twin.state.means, equal_nan=True):
        raise RuleError(
            f"{name} gives other means for the same seed, so no run could be repeated. Draw them "
            "from the keys that `start` is given"
        )
    check_returns_number(world.reward, twin.state, np.int64(1), twin.state.means[0, 0], 0, 0)
    twin.take_turns(np.arange(twin.n_runs))
    with np.errstate(all="ignore"):
        if twin.step(twin.state, 0, twin.actions, twin.result) is not None:
            raise RuleError(f"{name}.step returns a value, but must write into its `result`")
    result = world.result
    for t in range(min(world.problem.n_steps, _STEPS)):
        world.take_turns(-t - np.arange(1, world.n_runs + 1))  # the last arm comes first
        result.regret[:] = np.inf
        play_step(world.stages, t, world.actions, result)
        if np.isinf(result.regret).all():
            raise RuleError(f"{name}.step must fill result.regret, with NaN if it is not known")
        if world.binary and np.any(result.rewards % 1):
            raise RuleError(f"{name} has binary = True, but paid {np.max(result.rewards % 1):g}")
