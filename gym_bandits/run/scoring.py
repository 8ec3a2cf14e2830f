"""Keeps the score of a block of runs, in memory that does not grow with the horizon."""

from functools import cached_property

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.declared import Declared
from gym_bandits.core.helpers import reduction
from gym_bandits.core.rules import Rule, compile_rule
from gym_bandits.kernels import Array, State, Step
from gym_bandits.run.results import CURVES, Result
from gym_bandits.worlds import World


class Tally(Declared):
    """Totals for each run, and moments over the runs at up to ``curve_points`` steps."""

    name = "the tally"

    totals = Array(3)  # of regret, optimal pulls and reward
    marked = Array(3)  # the totals at the last point

    def __init__(self, world: World, curve_points: int) -> None:
        self._world = world
        n_points = min(curve_points, world.n_steps)
        self._set_parameters({})
        self._build_state(
            world.n_runs,
            marks=-(-np.arange(1, n_points + 1) * world.n_steps // n_points),
            every_step=int(n_points == world.n_steps),
            moments=np.zeros((n_points, len(CURVES), 2)),
            point=np.array(0),
        )

    @cached_property
    def compiled_score(self) -> Rule:
        """The rule ``score``, compiled."""
        return compile_rule("score", self.state, 0, self._world.result)

    @staticmethod
    def score(state: State, t: int, result: Step) -> None:
        """Take in step ``t``."""
        regret, optimal, rewards = result.regret, result.optimal, result.rewards
        totals, marked = state.totals, state.marked
        for run in range(state.n_runs):
            totals[0, run] += regret[run]
            totals[1, run] += optimal[run]
            totals[2, run] += rewards[run]
        if t + 1 < state.marks[state.point]:
            return
        if not state.every_step:
            for i in range(3):
                for run in range(state.n_runs):
                    marked[i, run] = totals[i, run] - marked[i, run]
            regret, optimal, rewards = marked[0], marked[1], marked[2]
        _fill_moments(regret, optimal, rewards, totals[0], totals[2], state.moments[state.point])
        state.point += 1
        if not state.every_step:
            for i in range(3):
                for run in range(state.n_runs):
                    marked[i, run] = totals[i, run]

    def result(self, extra: dict[str, Floats]) -> Result:
        """Return the finished block, with further arrays for ``per_run``."""
        regret, optimal, reward = self.state.totals
        pulls = self._world.pulls_after(self.state.marks)
        between = np.diff(pulls, prepend=0).astype(float)[:, None, None]
        moments = self.state.moments.copy()
        moments[:, :3] /= between ** np.array([1, 2])
        per_run = {
            "total_regret": regret,
            "total_reward": reward,
            "optimal_share": optimal / self._world.horizon,
        }
        return Result({**per_run, **extra}, pulls, moments)


@reduction
def _fill_moments(a: Floats, b: Floats, c: Floats, d: Floats, e: Floats, point: Floats) -> None:
    """Find the mean and the squared deviations of five series in one pass.

    Each is measured from its first value, which keeps precision.
    """
    a1 = a2 = b1 = b2 = c1 = c2 = d1 = d2 = e1 = e2 = 0.0
    for run in range(len(a)):
        a1, a2 = _add(a1, a2, a[run] - a[0])
        b1, b2 = _add(b1, b2, b[run] - b[0])
        c1, c2 = _add(c1, c2, c[run] - c[0])
        d1, d2 = _add(d1, d2, d[run] - d[0])
        e1, e2 = _add(e1, e2, e[run] - e[0])
    sums = (a[0], a1, a2), (b[0], b1, b2), (c[0], c1, c2), (d[0], d1, d2), (e[0], e1, e2)
    for i in range(5):
        first, total, squares = sums[i]
        point[i, 0] = first + total / len(a)
        point[i, 1] = max(squares - total * total / len(a), 0.0)


@reduction
def _add(total: float, squares: float, value: float) -> tuple[float, float]:
    return total + value, squares + value * value
