"""``info``: how a world's steps are told to agents that use Gymnasium's interface."""

from typing import Any

import numpy as np

from gym_bandits.core.step import ARRIVALS, EACH, OURS, PENDING, REDRAWN, RESET
from gym_bandits.worlds import World

Info = dict[str, Any]


def reset_info(world: World) -> Info:
    """Return the ``info`` of a block whose episode has just started."""
    info = _flag(world, RESET) | _flag(world, OURS) | _redrawn(world)
    if world.reports_arrivals:
        shape = (world.n_runs, world.n_arms)
        nothing = np.zeros(shape, dtype=np.int64), np.zeros(shape), np.zeros(shape)
        info.update(zip(ARRIVALS, nothing, strict=True))
    if world.pending is not None:
        info[PENDING] = np.zeros_like(world.pending)
    return info


def step_info(world: World, is_first: bool) -> Info:
    """Return the ``info`` of the step that a block has just played."""
    # A loop hands agents the steps' infos only, so the first step repeats the news.
    info = _redrawn(world) if is_first else {}
    if world.reports_arrivals:
        tables = world.result.outcomes.tables(world.n_runs, world.n_arms)
        info.update(zip(ARRIVALS, tables, strict=True), **_flag(world, OURS))
    if world.pending is not None:
        info[PENDING] = world.pending.copy()
    if world.single_outcomes is not None:
        info[EACH] = world.single_outcomes.rows(world.n_runs, world.lag)
    return info


def info_of_run(info: Info, run: int) -> Info:
    """Return one run's part of a block's ``info``, as a single env gives it."""
    return {
        key: values[run].copy() if values.ndim > 1 else values.item(run)
        for key, values in info.items()
        if not key.startswith("_")
    }


def _redrawn(world: World) -> Info:
    return _flag(world, REDRAWN) if world.redraw else {}


def _flag(world: World, key: str) -> Info:
    return {key: np.ones(world.n_runs, dtype=bool)}
