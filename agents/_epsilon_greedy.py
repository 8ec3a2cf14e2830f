"""ε-greedy."""

from typing import Any, ClassVar

from agents._index import IndexAgent, Terms
from gym_bandits.core import checks


class EpsilonGreedy(IndexAgent, name="epsilon-greedy"):
    """The best mean with probability 1 − ε, else any of the K arms.

    As in Kuleshov and Precup (2014): ε is fixed, and an arm's first reward replaces its initial
    value.

    Args:
        n_arms: The number of arms.
        epsilon: The share of decisions made at random.
        initial_value: An arm's mean before its first outcome.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.
    """

    grid: ClassVar = {"epsilon": (0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4)}

    def __init__(
        self, n_arms: int, epsilon: float = 0.1, initial_value: float = 1.0, **common: Any
    ) -> None:
        self.epsilon = checks.number("epsilon", epsilon, 0, 1)
        self.initial_value = checks.number("initial_value", initial_value)
        super().__init__(n_arms, **common)

    def _exploration(self) -> float:
        floored = super()._exploration()
        return floored + (1 - floored) * self.epsilon

    def _terms(self) -> Terms:
        return (self._means,)
