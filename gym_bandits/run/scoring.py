"""Keeps the score of a block of runs, in memory that does not grow with the horizon."""

from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.declared import Declared
from gym_bandits.core.helpers import reduction
from gym_bandits.core.step import arm_array, play_step
from gym_bandits.core.struct import replace_field, variable
from gym_bandits.kernels import Actions, Array, State, Step
from gym_bandits.run.curves import Curves
from gym_bandits.run.results import CURVES, Result
from gym_bandits.stats.estimate import ratio
from gym_bandits.stats.picks import best_tried
from gym_bandits.worlds import World


class Tally(Declared):
    """Totals for each run, and moments over the runs at the steps that ``curves`` marks.

    Args:
        world: The block of runs.
        curves: What is kept.
        counts: An agent's own counts by arm, if they will be the pulls. They save counting again.

    Attributes:
        decisions: The arrays in which a ``Recorder`` keeps them, if one does.
    """

    name = "the tally"

    totals = Array(3)  # of regret, optimal pulls and reward
    marked = Array(3)  # the totals at the last point

    def __init__(self, world: World, curves: Curves, counts: Floats | None = None) -> None:
        self._world, self._curves, self._counts = world, curves, counts
        n_counted = world.n_arms if curves.needs_counts and counts is None else 0
        marks, n_runs = curves.marks(world.problem.n_steps), world.n_runs
        self.decisions: dict[str, Any] = {}
        self._set_parameters({})
        self._build_state(
            n_runs,
            n_arms=world.n_arms,
            marks=np.append(marks, world.problem.n_steps + 1),
            every_step=int(len(marks) == world.problem.n_steps and world.problem.delta is None),
            moments=np.zeros((len(marks), len(CURVES), 2)),
            point=variable(),
            paths=np.zeros((2, len(marks) if curves.by_run else 0, n_runs)),
            pulls=np.zeros((n_counted, n_runs)),
            sums=np.zeros((n_counted, n_runs)),
            places=np.zeros(0, np.uint32),
        )

    def follow(self, runs: Ints) -> None:
        """Take the steps from now on from a smaller block, which has only these runs."""
        replace_field(self.state, "places", runs.astype(np.uint32))

    def finish(self) -> None:
        """Fill in the points that are left, once every run has stopped."""
        actions, result = self._world.actions, self._world.result
        self.follow(np.zeros(0, np.int64))
        result.rewards[:] = result.regret[:] = result.optimal[:] = result.outcomes.n = 0
        stages = (self.as_stage(actions, result),)
        for mark in self.state.marks[self.state.point : -1].tolist():
            play_step(stages, mark - 1, actions, result)

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Take in step ``t``."""
        regret, optimal, rewards = result.regret, result.optimal, result.rewards
        totals, marked, places = state.totals, state.marked, state.places
        for run in range(0 if len(places) else state.n_runs):
            totals[0, run] += regret[run]
            totals[1, run] += optimal[run]
            totals[2, run] += rewards[run]
        for i in range(len(places)):
            totals[0, places[i]] += regret[i]
            totals[1, places[i]] += optimal[i]
            totals[2, places[i]] += rewards[i]
        outcomes, pulls, sums = result.outcomes, state.pulls, state.sums
        for i in range(outcomes.n if len(pulls) else 0):
            place = places[outcomes.runs[i]] if len(places) else outcomes.runs[i]
            pulls[outcomes.arms[i], place] += outcomes.counts[i]
            sums[outcomes.arms[i], place] += outcomes.sums[i]
        if t + 1 < state.marks[state.point]:
            return
        for run in range(state.n_runs if state.paths.shape[1] else 0):
            state.paths[0, state.point, run] = totals[0, run]
            state.paths[1, state.point, run] = totals[2, run]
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

    def by_arm(self, world: World, recommended: Ints | None, seeds: Ints) -> dict[str, Floats]:
        """Return each run's pulls, and where they are known the means and the simple regret."""
        if not self._curves.needs_counts:
            return {}
        pulls = self.state.pulls if self._counts is None else self._counts
        kept: dict[str, Any] = {"pulls_per_arm": pulls.T.astype(np.int64)}
        if world.has_fixed_means:
            if recommended is None:
                recommended = best_tried(pulls, ratio(self.state.sums, pulls), seeds)
            kept["true_means"] = means = world.true_means
            chosen = arm_array("the recommended arm", recommended, len(pulls), len(means))
            kept["simple_regret"] = means.max(axis=1) - means[np.arange(len(means)), chosen]
        return {name: kept[name] for name in kept if self._curves.arms or name == "simple_regret"}

    def result(self, world: World, extra: dict[str, Floats]) -> Result:
        """Return the block that a world has finished, with further arrays for ``per_run``."""
        regret, optimal, reward = self.state.totals
        pulls = world.pulls_after(self.state.marks[:-1])
        moments, between = self.state.moments.copy(), pulls.astype(float)
        between[1:] -= pulls[:-1]
        if between.max() > 1:
            moments[:, :3] /= between.clip(min=1)[:, None, None] ** np.array([1, 2])
        per_run = {
            "total_regret": regret,
            "total_reward": reward,
            "optimal_share": optimal / world.pulls_made(),
        }
        if (arms := world.identified) is not None:
            means = world.true_means
            is_best = means[np.arange(len(arms)), arms] == means.max(axis=1)
            per_run["total_pulls"] = np.array(world.pulls_made(), dtype=float)
            per_run |= {"decided": 1.0 * (arms >= 0), "correct": 1.0 * ((arms >= 0) & is_best)}
        if self._curves.by_run:
            per_run.update(zip(CURVES[3:], self.state.paths.transpose(0, 2, 1), strict=True))
        return Result({**per_run, **extra, **self.decisions}, pulls, moments)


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
