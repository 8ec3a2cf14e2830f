"""Finds the threshold for superiority that gives a design its type I error."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from gym_bandits.experiments.design.jobs import Scenario, design_job
from gym_bandits.run.results import Result
from gym_bandits.run.runner import Runner
from gym_bandits.run.seeds import tuning_seed
from gym_bandits.worlds.design import Design
from gym_bandits.worlds.looks import SUPERIORITY

_ROUGH_ROUNDS, _MOST_ROUNDS = 2, 12
_LOWEST, _HIGHEST = 0.05, 6.0  # of z, where the threshold is Φ(z)


def calibration_runs(design: Design) -> int:
    """Return the number of trials: 40,000, or more if that would hold under 500 errors."""
    return max(40_000, 1000 * math.ceil(0.5 / design.alpha))


def type_one_errors(design: Design, result: Result) -> np.ndarray:
    """Return which trials of equal arms claim a difference.

    Beating the first control is such a claim, however the trial then ends. The pooled statistic
    counts only trials that end in superiority, as adaptr does.
    """
    if design.statistic == "pooled":
        return result.per_run["status"] == SUPERIORITY
    return result.per_run["false_claim"] > 0


class _Search:
    """Secant steps on the normal quantile of the error, which is nearly linear in z."""

    def __init__(self, design: Design) -> None:
        self.design, self.is_done = design, False
        self.z = float(-ndtri(design.alpha / 2))
        self._tried: list[tuple[float, float]] = []
        self._slope = 1.0

    @property
    def n_runs(self) -> int:
        return calibration_runs(self.design) // (10 if len(self._tried) < _ROUGH_ROUNDS else 1)

    def take(self, error: float) -> None:
        """Take the error at ``z``, and move on."""
        alpha, n = self.design.alpha, self.n_runs
        self._tried.append((self.z, error))
        full = self._tried[_ROUGH_ROUNDS:]
        close = bool(full) and 0 <= alpha - error <= math.sqrt(alpha * (1 - alpha) / n)
        if (
            close
            or len(self._tried) == _MOST_ROUNDS
            or (full and self.z == _LOWEST and error < alpha)
        ):
            self.is_done = True
            self.z = min((z for z, its in full if its <= alpha), default=_HIGHEST)
            return
        levels = [-ndtri(np.clip(e, 0.5 / n, 0.99) / 2) for _, e in self._tried[-2:]]
        if len(levels) == 2 and abs(moved := self.z - self._tried[-2][0]) > 0.1:
            self._slope = float(np.clip((levels[1] - levels[0]) / moved, 0.3, 3))
        aim = alpha - 0.5 * math.sqrt(alpha * (1 - alpha) / calibration_runs(self.design))
        z = self.z + (-ndtri(aim / 2) - levels[-1]) / self._slope
        low = max((z for z, its in full if its > alpha), default=-math.inf)
        high = min((z for z, its in full if its <= alpha), default=math.inf)
        self.z = round(
            float(np.clip(z if low < z < high else (low + high) / 2, _LOWEST, _HIGHEST)), 5
        )


def calibrate(
    designs: Mapping[str, Design], scenario: Scenario, seed: int, runner: Runner
) -> dict[str, Design]:
    """Return the designs with their thresholds, found on runs that are never reported."""
    searches = {name: _Search(d) for name, d in designs.items() if d.needs_calibration}
    while going := {name: search for name, search in searches.items() if not search.is_done}:
        jobs = {
            name: design_job(
                s.design.calibrated(s.z),
                scenario.with_equal_arms(s.design),
                s.n_runs,
                tuning_seed(seed),
            )
            for name, s in going.items()
        }
        for name, result in runner.run({"": jobs}, "Calibrating")[""].items():
            going[name].take(float(type_one_errors(designs[name], result).mean()))
    return {**designs, **{name: s.design.calibrated(s.z) for name, s in searches.items()}}
