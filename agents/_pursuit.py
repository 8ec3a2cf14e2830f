"""Pursuit."""

from typing import Any, ClassVar

import numpy as np

from agents._agent import SAMPLES
from agents._index import highest
from agents._weighted import WeightedAgent
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.outcomes import Outcomes
from gym_bandits.core.streams import derive


class Pursuit(WeightedAgent, name="pursuit"):
    """Probabilities that chase the best mean: p += β (1[best] − p) after each outcome.

    The rule of Thathachar and Sastry, as Kuleshov and Precup (2014) give it, from p = 1/K. Outcomes
    that arrive together all enter the means first, and then each moves p towards the same arm.

    Args:
        n_arms: The number of arms.
        beta: The step size.
        initial_value: An arm's mean before its first outcome.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    unfit_for_batches = "it steps once an outcome, so one batch makes it greedy"
    grid: ClassVar = {"beta": (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 1)}

    def __init__(
        self, n_arms: int, beta: float = 0.05, initial_value: float = 1.0, **common: Any
    ) -> None:
        self.beta = checks.number("beta", beta, 0, 1)
        self.initial_value = checks.number("initial_value", initial_value)
        super().__init__(n_arms, **common)

    def _start(self) -> None:
        super()._start()
        self._policy = np.full(self._shape, 1 / self.n_arms)
        self._seen = np.zeros(self._shape[1])

    def _learn(self, outcomes: Outcomes) -> None:
        super()._learn(outcomes)
        best = np.empty(self._shape[1], dtype=np.int64)
        highest.best(best, _tie_keys(self._keys[SAMPLES], self._seen), self._decisions, self._means)
        _pursue(outcomes.runs, outcomes.counts, self.beta, best, self._policy, self._seen)

    def _weights(self) -> Floats:
        return self._policy


@kernel
def _tie_keys(keys: Ints, seen: Floats) -> Ints:
    """Give each outcome its own tie-break, also when no decision lies between two."""
    derived = np.empty_like(keys)
    for run in range(len(keys)):
        derived[run] = derive(keys[run], int(seen[run]))
    return derived


@kernel
def _pursue(
    runs: Indices, n: Floats, beta: float, best: Ints, policy: Floats, seen: Floats
) -> None:
    n_arms, n_runs = policy.shape
    arrived, kept = np.zeros(n_runs), np.empty(n_runs)
    for i in range(len(runs)):
        arrived[runs[i]] += n[i]
    for run in range(n_runs):
        seen[run] += arrived[run]
        kept[run] = (1 - beta) ** int(arrived[run])
    for arm in range(n_arms):
        for run in range(n_runs):
            p = policy[arm, run] * kept[run]
            policy[arm, run] = p if p > 1e-200 else 0.0  # subnormal numbers are slow
    for run in range(n_runs):
        policy[np.uint64(best[run]), run] += 1 - kept[run]
