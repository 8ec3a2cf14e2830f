"""Keeps the score of a block of runs, in memory that does not grow with the horizon."""

from collections.abc import Callable

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.jit import kernel, reduction
from gym_bandits.envs.world import World
from gym_bandits.experiments.results import CURVES, Result

_TICK = 4096  # steps between reports of progress


class Tally:
    """Totals for each run, and moments over the runs at up to ``curve_points`` steps.

    Now and then it tells ``advance`` what share of the episode has been played since.
    """

    def __init__(self, world: World, curve_points: int, advance: Callable[[float], None]) -> None:
        self._world, self._advance = world, advance
        n_points = min(curve_points, world.n_steps)
        self._marks = -(-np.arange(1, n_points + 1) * world.n_steps // n_points)
        self._every_step = n_points == world.n_steps
        self._totals, self._marked = np.zeros((2, 3, world.n_runs))
        self._moments = np.zeros((n_points, len(CURVES), 2))
        self._steps = self._point = 0

    def add(self, rewards: Floats) -> None:
        """Take in the step that the world has just played."""
        world, totals = self._world, self._totals
        if self._every_step:
            _add_and_mark(world.regret, world.optimal, rewards, totals, self._moments, self._steps)
        else:
            _add(world.regret, world.optimal, rewards, totals)
            if self._steps + 1 == self._marks.item(self._point):
                _mark(*(totals - self._marked), totals, self._moments[self._point])
                self._marked[:] = totals
                self._point += 1
        self._steps += 1
        if not self._steps % _TICK:
            self._advance(_TICK / world.n_steps)

    def result(self, extra: dict[str, Floats]) -> Result:
        """Return the finished block, with further arrays for ``per_run``."""
        if self._steps != self._world.n_steps:
            raise ValueError(f"the agent played {self._steps} of {self._world.n_steps} steps")
        self._advance(self._steps % _TICK / self._steps)
        regret, optimal, reward = self._totals
        pulls = self._world.pulls_after(self._marks)
        between = np.diff(pulls, prepend=0).astype(float)[:, None, None]
        moments = self._moments.copy()
        moments[:, :3] /= between ** np.array([1, 2])
        per_run = {
            "total_regret": regret,
            "total_reward": reward,
            "optimal_share": optimal / self._world.horizon,
        }
        return Result({**per_run, **extra}, pulls, moments)


@kernel
def _add(regret: Floats, optimal: Floats, rewards: Floats, totals: Floats) -> None:
    for run in range(len(rewards)):
        totals[0, run] += regret[run]
        totals[1, run] += optimal[run]
        totals[2, run] += rewards[run]


@reduction
def _moments(values: Floats) -> tuple[float, float]:
    """The mean and the squared deviations, measured from the first value to keep precision."""
    total = squares = 0.0
    for run in range(len(values)):
        shifted = values[run] - values[0]
        total += shifted
        squares += shifted * shifted
    return values[0] + total / len(values), max(squares - total * total / len(values), 0.0)


@kernel
def _mark(regret: Floats, optimal: Floats, rewards: Floats, totals: Floats, point: Floats) -> None:
    point[0, 0], point[0, 1] = _moments(regret)
    point[1, 0], point[1, 1] = _moments(optimal)
    point[2, 0], point[2, 1] = _moments(rewards)
    point[3, 0], point[3, 1] = _moments(totals[0])
    point[4, 0], point[4, 1] = _moments(totals[2])


@kernel
def _add_and_mark(
    regret: Floats, optimal: Floats, rewards: Floats, totals: Floats, moments: Floats, point: int
) -> None:
    _add(regret, optimal, rewards, totals)
    _mark(regret, optimal, rewards, totals, moments[point])
