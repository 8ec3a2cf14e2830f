"""Finds mistakes in a user's world: in a few steps of a small block, and then in every step."""

from typing import Any

import numpy as np

from gym_bandits.core.arrays import Indices
from gym_bandits.core.helpers import in_range, inlined
from gym_bandits.core.step import check_outcomes, is_index, play_step
from gym_bandits.core.user_rules import RuleError, check_returns_number, trial_size
from gym_bandits.kernels import Actions, Outcomes, State, Step

_STEPS = 4


@inlined
@in_range
def check_arms(state: State, arms: Indices) -> None:
    """Raise IndexError if a user's rule has written an arm that does not exist."""
    n_valid = 0
    for run in range(len(arms)):
        n_valid += is_index(arms[run], state.n_arms)
    if n_valid < len(arms):
        raise IndexError("the world's rule step has written an arm that does not exist")


@inlined
@in_range
def _check_single(outcomes: Outcomes) -> None:
    """Raise IndexError unless each run still has its one outcome, which agents take on trust."""
    n_valid = 0
    for run in range(outcomes.n):
        n_valid += (outcomes.runs[run] == run) & (outcomes.counts[run] == 1)
    if n_valid < outcomes.n:
        raise IndexError("the world's rule step has changed an outcome's run or count")


@in_range
def guarded_step(state: State, t: int, actions: Actions, result: Step) -> None:
    """Play a user's ``step``. It may change the arms, but agents are credited with their own."""
    arms, chosen, has_stopped = actions.arms, state._chosen, False
    for run in range(state.n_runs):
        chosen[run] = arms[run]
    for run in range(state.n_runs):
        result.rewards[run] = result.regret[run] = result.optimal[run] = 0.0
    state.rules.step(state, t, actions, result)
    check_arms(state, arms)
    check_arms(state, chosen)
    for run in range(state.n_runs):
        arms[run] = chosen[run]
        has_stopped |= result.done[run]
    if has_stopped and not state._may_stop:
        raise RuleError("the world sets result.done, so it needs stops_early = True")
    check_outcomes(state, result.outcomes)
    if result.outcomes.is_one_per_run:
        _check_single(result.outcomes)


def try_rules(original: Any, parameters: dict[str, Any]) -> None:
    """Raise what the rules raise, or ``RuleError`` if they break what the world says of itself."""
    cls, name = type(original), type(original).__name__
    world, twin = (cls(trial_size(original.n_arms), **parameters) for _ in range(2))
    world.reset(0)
    twin.reset(0)
    if not np.array_equal(world.state.means, twin.state.means, equal_nan=True):
        raise RuleError(
            f"{name} gives other means for the same seed, so no run could be repeated. Draw them "
            "from the keys that `start` is given"
        )
    if "means" in vars(world) and not world.state.means.any():
        raise RuleError(f"{name} sets self.means, which no rule reads: fill self.state.means")
    check_returns_number(world.reward, twin.state, np.int64(1), twin.state.means[0, 0], 0, 0)
    twin.take_turns(np.arange(twin.n_runs))
    twin.result.regret[:] = np.inf
    with np.errstate(all="ignore"):
        if twin.step(twin.state, 0, twin.actions, twin.result) is not None:
            raise RuleError(f"{name}.step returns a value, but must write into its `result`")
    if np.isinf(twin.result.regret).all():
        raise RuleError(f"{name}.step must fill result.regret, with NaN if it is not known")
    if world.action_masks is not None and not _measures_from_best(world, twin):
        raise RuleError(
            f"{name} cannot take availability: its rule step must measure regret from "
            "state.best[run], which is the best mean offered"
        )
    result = world.result
    for t in range(min(world.problem.n_steps, _STEPS)):
        world.take_turns(-t - np.arange(1, world.n_runs + 1))  # the last arm comes first
        play_step(world.stages, t, world.actions, result)
        if world.binary and np.any(result.rewards % 1):
            raise RuleError(f"{name} has binary = True, but paid {np.max(result.rewards % 1):g}")


def _measures_from_best(world: Any, twin: Any) -> bool:
    """Return whether a first step's regret is unknown, or else follows ``state.best``."""
    for each, rise in ((world, 0.0), (twin, 1.0)):
        each.reset(0)
        each.take_turns(np.arange(each.n_runs))
        each.state.best[:] += rise * (1 + abs(each.state.best))
        with np.errstate(all="ignore"):
            each.step(each.state, 0, each.actions, each.result)
    follows = not np.array_equal(world.result.regret, twin.result.regret)
    world.reset(0)
    return follows
