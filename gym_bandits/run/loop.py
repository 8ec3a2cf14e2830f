"""The one loop. It runs as Python or compiled, with identical results."""

import time
from functools import cache
from typing import Any, NamedTuple

from numba import types

from gym_bandits.core.jit import Function, kernel
from gym_bandits.core.progress import Advance, ignore
from gym_bandits.core.rules import ANY_RULE, ANY_STRUCT, Rule, address_of, compile_for
from gym_bandits.core.step import Actions, Step, View
from gym_bandits.run.scoring import Tally
from gym_bandits.worlds import World
from gym_bandits.worlds.history import History

_WORTH_COMPILING = 10**5  # decisions; a step in Python costs about as much as ten
_SECONDS_PER_CALL = 0.05  # between calls, Ctrl-C is noticed and progress is reported


class Player(NamedTuple):
    """An agent's side of the loop, for one block.

    Attributes:
        choose: ``choose(state, view, actions)`` fills in the actions.
        learn: ``learn(state, outcomes)`` takes in what a step revealed.
        state: Their first argument.
        observation: "constant", "statistics" or "context".
        outcomes: What ``learn`` is given, if not the step's groups of outcomes.
    """

    choose: Function
    learn: Function
    state: Any
    observation: str
    outcomes: Any = None


def _play_steps(
    choose: Function,
    step: Function,
    score: Function,
    learn: Function,
    observe: Function,
    agent: Any,
    world: Any,
    tally: Any,
    history: Any,
    view: View,
    actions: Actions,
    result: Step,
    outcomes: Any,
    is_scored: bool,
    is_observed: bool,
    start: int,
    stop: int,
) -> None:
    for t in range(start, stop):
        choose(agent, view, actions)
        step(world, t, actions, result)
        if is_scored:
            score(tally, t, result)
        learn(agent, outcomes)
        if is_observed:
            observe(history, t, actions, result, view)


@cache
def _compiled() -> Rule:
    """It only hands pointers on, so one compilation serves every agent and world."""
    arguments = [ANY_RULE] * 5 + [ANY_STRUCT] * 8 + [types.boolean] * 2 + [types.int64] * 2
    return compile_for(kernel(_play_steps, nogil=True), *arguments)


def play(
    world: World,
    player: Player,
    tally: Tally | None = None,
    advance: Advance = ignore,
    compiled: bool | None = None,
) -> None:
    """Play the episode that a world has just started.

    Args:
        world: The block of runs.
        player: The agent.
        tally: Keeps the score, if it is given.
        advance: Is told, again and again, what further share of the episode has been played.
        compiled: Whether to compile the loop, if the agent's rules are compiled. By default it is
            where the block is large enough to gain.
    """
    history = History(world) if player.observation == "statistics" else None
    view = world.view if history is None else history.view
    step, unused = world.compiled_step, world.state  # they stand in for what is left out
    score = step if tally is None else tally.compiled_score
    observe = step if history is None else history.compiled_observe
    rules = player.choose, step, score, player.learn, observe
    states = (
        player.state,
        world.state,
        *(part.state if part else unused for part in (tally, history)),
    )
    shared = view, world.actions, world.result, player.outcomes or world.result.outcomes
    if compiled is None:
        compiled = world.n_steps * (world.n_runs + 10) >= _WORTH_COMPILING
    addresses = [address_of(rule) for rule in rules] if compiled else [None]
    loop: Function = _play_steps if None in addresses else _compiled()
    stages = rules if None in addresses else addresses
    arguments = *stages, *states, *shared, tally is not None, history is not None
    start, size = 0, 1
    while start < world.n_steps:
        stop, began = min(start + size, world.n_steps), time.perf_counter()
        loop(*arguments, start, stop)
        advance((stop - start) / world.n_steps)
        seconds = max(time.perf_counter() - began, 1e-9)
        start, size = stop, max(int(size * min(_SECONDS_PER_CALL / seconds, 16)), 1)
