"""What each run has seen so far: the "statistics" observation, and what is rendered."""

import math

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import inlined, kernel
from gym_bandits.core.outcomes import Outcomes, add_to_deviations, add_to_means, fill
from gym_bandits.envs.world import Arrivals, World

ARM_FEATURES = ("estimate", "uncertainty", "observed", "pending")
_BOUND = 1e18  # far beyond the largest mean allowed, so the space says nothing of the truth


def statistics_space(world: World) -> spaces.Box:
    """Return the space of ``ARM_FEATURES`` for each arm in turn, then the time left."""
    low, high = (0.0, 1.0) if world.binary else (-_BOUND, _BOUND)
    lows = np.array([low, 0, 0, 0] * world.n_arms + [0], dtype=np.float32)
    highs = np.array([high, high, 1, 1] * world.n_arms + [1], dtype=np.float32)
    return spaces.Box(lows, highs)


class History:
    """Per-arm totals of one episode, each ``(n_arms, n_runs)``. It holds nothing of the truth."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._each = Outcomes.one_each(world.n_runs)
        shape = (5, world.n_arms, world.n_runs)
        self.pulls, self.counts, self._sums, self.means, self._deviations = np.zeros(shape)

    def add(self, actions: Ints, rewards: Floats, arrivals: Arrivals | None) -> None:
        """Take in one step."""
        if arrivals is None:
            outcomes = self._each
            fill(
                actions, rewards, self._world.n_arms, -_BOUND, _BOUND, outcomes.cells, outcomes.sums
            )
        else:
            outcomes = Outcomes.from_arrivals(*arrivals)
        add_to_deviations(*outcomes[1:], self.counts, self.means, self._deviations)
        add_to_means(*outcomes[1:4], self.counts, self._sums, self.means)
        if arrivals is None or self._world.batched:
            self.pulls = self.counts  # nothing is ever pending
        else:
            self.pulls[actions, self._each.runs] += 1

    def observe(self, time_left: float) -> NDArray[np.float32]:
        """Return the statistics, ``(n_runs, 4 * n_arms + 1)``."""
        totals = self.pulls, self.counts, self._sums, self._deviations
        return _statistics(*totals, self._world.binary, self._world.horizon, time_left)


@inlined
def posterior_mean(successes: float, count: float) -> float:
    """Return a success rate's posterior mean, from a flat prior."""
    return (successes + 1) / (count + 2)


@kernel
def _statistics(
    pulls: Floats,
    counts: Floats,
    sums: Floats,
    deviations: Floats,
    binary: bool,
    horizon: int,
    time_left: float,
) -> NDArray[np.float32]:
    n_arms, n_runs = counts.shape
    observations = np.empty((n_runs, 4 * n_arms + 1), dtype=np.float32)
    for run in range(n_runs):
        for arm in range(n_arms):
            n = counts[arm, run]
            if binary:  # the Beta posterior from a flat prior
                estimate = posterior_mean(sums[arm, run], n)
                uncertainty = math.sqrt(estimate * (1 - estimate) / (n + 3))
            else:  # the sample mean, and its error with one made-up deviation of 1
                estimate = sums[arm, run] / max(n, 1.0)
                uncertainty = math.sqrt(deviations[arm, run] + 1) / (n + 1)
            observations[run, 4 * arm] = min(max(estimate, -_BOUND), _BOUND)
            observations[run, 4 * arm + 1] = min(uncertainty, _BOUND)
            observations[run, 4 * arm + 2] = n / horizon
            observations[run, 4 * arm + 3] = (pulls[arm, run] - n) / horizon
        observations[run, -1] = time_left
    return observations
