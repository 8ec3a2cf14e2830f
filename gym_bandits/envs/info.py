"""``info``: how a world's steps are told to agents that use Gymnasium's interface."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gym_bandits.core.declared import Declared
from gym_bandits.core.step import ARRIVALS, EACH, OURS, PENDING, REDRAWN, RESET, Stages
from gym_bandits.kernels import Actions, Outcomes, State, Step
from gym_bandits.worlds import World

Info = dict[str, Any]


class Reporter(Declared):
    """Writes the ``info`` of a world's block. Its ``stages`` must follow the world's."""

    name = "the reporter"

    def __init__(self, world: World) -> None:
        self._world, self._problem = world, world.problem
        self._has_pending = world.late is not None and world.late.each is None
        shape = world.n_runs, world.n_arms if world.problem.reports_arrivals else 0
        self._set_parameters({})
        self._build_state(
            world.n_runs,
            n_arms=world.n_arms,
            counts=np.zeros(shape, np.int64),
            sums=np.zeros(shape),
            deviations=np.zeros(shape),
            delay=world.problem.delay,
            each=world.single_outcomes or Outcomes.with_room(0, 0),
            rows=np.zeros((world.n_runs, 1, 3)),
        )

    @cached_property
    def stages(self) -> Stages:
        """What must be done in a step before ``step_info`` is asked."""
        world = self._world
        return (
            (self.as_stage(world.actions, world.result),) if self._problem.reports_arrivals else ()
        )

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Lay the outcomes out by run and arm, and in ``rows`` a run's only one."""
        outcomes, each, rows = result.outcomes, state.each, state.rows
        for run in range(state.n_runs):
            rows[run, 0, 0], rows[run, 0, 1], rows[run, 0, 2] = state.delay, -1.0, 0.0
            for arm in range(state.n_arms):
                state.counts[run, arm], state.sums[run, arm], state.deviations[run, arm] = (
                    0,
                    0.0,
                    0.0,
                )
        for i in range(outcomes.n):
            run, arm = outcomes.runs[i], outcomes.arms[i]
            state.counts[run, arm], state.sums[run, arm] = outcomes.counts[i], outcomes.sums[i]
            state.deviations[run, arm] = outcomes.deviations[i]
        for i in range(each.n):
            run = each.runs[i]
            rows[run, 0, 0], rows[run, 0, 1], rows[run, 0, 2] = (
                each.ages[i],
                each.arms[i],
                each.sums[i],
            )

    def reset_info(self) -> Info:
        """Return the ``info`` of a block whose episode has just started."""
        info = self._flag(RESET) | self._flag(OURS) | self._redrawn()
        if self._problem.reports_arrivals:
            info.update(zip(ARRIVALS, map(np.zeros_like, self._tables), strict=True))
        if self._has_pending:
            info[PENDING] = np.zeros(self._world.n_runs, np.int64)
        return info

    def step_info(self, t: int) -> Info:
        """Return the ``info`` of step ``t``, which the block has just played."""
        # A loop hands agents the steps' infos only, so the first step repeats the news.
        info, world = {} if t else self._redrawn(), self._world
        if self._problem.reports_arrivals:
            info.update(zip(ARRIVALS, map(np.copy, self._tables), strict=True), **self._flag(OURS))
        if self._has_pending and world.late is not None:
            info[PENDING] = world.late.pending
        if (each := world.single_outcomes) is not None:
            has_several = t + 1 == self._problem.n_steps or self._problem.stops_early
            info[EACH] = (
                each.rows(world.n_runs, self._problem.delay)
                if has_several
                else self.state.rows.copy()
            )
        return info

    def quick_info(self) -> Callable[[], Info]:
        """Return what quickly gives run 0's ``info``, for any step but the first and the last."""
        if not self._problem.reports_arrivals:
            return dict
        counts, sums, deviations = (table[0].copy for table in self._tables)
        key, last = EACH, self.state.rows[0].copy
        if self._has_pending and self._world.late is not None:
            key, last = PENDING, self._world.late.state.pending.item
        a, b, c = ARRIVALS
        return lambda: {a: counts(), b: sums(), c: deviations(), OURS: True, key: last()}

    @property
    def _tables(self) -> tuple[np.ndarray, ...]:
        return self.state.counts, self.state.sums, self.state.deviations

    def _redrawn(self) -> Info:
        return self._flag(REDRAWN) if self._problem.redraw else {}

    def _flag(self, key: str) -> Info:
        return {key: np.ones(self._world.n_runs, dtype=bool)}


def infos_by_run(info: Info, n_runs: int) -> list[Info]:
    """Return each run's part of a block's new ``info``, as a single env gives it."""
    infos: list[Info] = [{} for _ in range(n_runs)]
    for key, values in info.items():
        if not key.startswith("_"):
            for own, value in zip(
                infos, values if values.ndim > 1 else values.tolist(), strict=True
            ):
                own[key] = value
    return infos
