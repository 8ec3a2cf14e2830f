"""Softmax, or Boltzmann exploration."""

from typing import Any, ClassVar

from agents._boltzmann import BoltzmannAgent
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats


class Softmax(BoltzmannAgent, name="softmax"):
    """Each arm with probability proportional to exp(mean / τ).

    As in Kuleshov and Precup (2014): τ is fixed, and an arm's first reward replaces its initial
    value.

    Args:
        n_arms: The number of arms.
        temperature: τ, in the rewards' units; 0 is greedy.
        initial_value: An arm's mean before its first outcome.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    grid: ClassVar = {"temperature": (0, 0.0003, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)}

    def __init__(
        self, n_arms: int, temperature: float = 0.1, initial_value: float = 1.0, **common: Any
    ) -> None:
        self.initial_value = checks.number("initial_value", initial_value)
        super().__init__(n_arms, **common)
        self.temperature = temperature

    @property
    def temperature(self) -> float:
        """τ. It may be changed between steps, to anneal it."""
        return self._temperature

    @temperature.setter
    def temperature(self, value: float) -> None:
        self._set_temperature(abs(checks.number("temperature", value, 0)))  # never −0.0

    def _values(self) -> Floats:
        return self._means
