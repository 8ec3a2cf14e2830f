"""The fixed split."""

import numpy as np

from agents._agent import Agent
from gym_bandits.core.arrays import Floats, Ints


class Uniform(Agent, name="uniform"):
    """Every arm with probability 1/K: a trial's fair coin, an A/B test's fixed split."""

    def _exploration(self) -> float:
        return 1.0

    def _choose(self) -> Ints:
        return np.zeros(self._shape[1], dtype=np.int64)  # exploration replaces every one

    def _probabilities(self) -> Floats:
        return np.full(self._shape, 1 / self.n_arms)
