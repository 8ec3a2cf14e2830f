"""Reinforcement comparison."""

from typing import Any, ClassVar

import numpy as np

from agents._boltzmann import BoltzmannAgent
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.jit import kernel
from gym_bandits.core.outcomes import Outcomes


class ReinforcementComparison(BoltzmannAgent, name="reinforcement-comparison"):
    """Softmax over preferences that rise when a reward beats the running average r̄.

    After a reward r, π[arm] += β (r − r̄) and then r̄ += α (r − r̄), as in Kuleshov and Precup
    (2014). They leave the start open; π = 0 and r̄ = 1 give their figures. Outcomes that arrive
    together are all compared with the same r̄, which then takes a step for each towards their mean.

    Args:
        n_arms: The number of arms.
        alpha: The step size of r̄.
        beta: The step size of the preferences.
        initial_value: The first r̄.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    unfit_for_batches = "it steps once an outcome, so one batch locks it onto an arm"
    grid: ClassVar = {"alpha": (0.003, 0.01, 0.03, 0.1, 0.4), "beta": (0.1, 0.25, 0.5, 1, 2, 4, 8)}

    def __init__(
        self,
        n_arms: int,
        alpha: float = 0.1,
        beta: float = 0.5,
        initial_value: float = 1.0,
        **common: Any,
    ) -> None:
        self.alpha = checks.number("alpha", alpha, 0, 1)
        self.beta = checks.number("beta", beta, 0)
        self.initial_value = checks.number("initial_value", initial_value)
        super().__init__(n_arms, **common)

    def _start(self) -> None:
        self._preferences = np.zeros(self._shape)
        self._average = np.full(self._shape[1], self.initial_value)
        super()._start()

    def _learn(self, outcomes: Outcomes) -> None:
        _reinforce(*outcomes[:4], self.alpha, self.beta, self._preferences, self._average)
        super()._learn(outcomes)

    def _values(self) -> Floats:
        return self._preferences


@kernel
def _reinforce(
    runs: Indices,
    cells: Indices,
    n: Floats,
    total: Floats,
    alpha: float,
    beta: float,
    preferences: Floats,
    average: Floats,
) -> None:
    arrived = surplus = 0.0
    for i in range(len(runs)):
        excess = total[i] - n[i] * average[runs[i]]
        preferences.flat[cells[i]] += beta * excess
        arrived, surplus = arrived + n[i], surplus + excess
        if i + 1 == len(runs) or runs[i + 1] != runs[i]:  # the run's last group
            average[runs[i]] += (1 - (1 - alpha) ** int(arrived)) * surplus / arrived
            arrived = surplus = 0.0
