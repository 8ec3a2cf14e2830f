"""What a policy would have earned, from another policy's log.

A row's weight is the policy's probability of the logged arm over the logger's.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from gym_bandits.core.arrays import Floats, Indices

LEVEL = 0.05


class Weighted:
    """The self-normalised estimate (SNIPS) of some weights, which must not all be 0.

    Attributes:
        value: The weighted mean of the rewards.
        influence: Each row's part in its error.
        error: Its standard error.
        effective_size: The number of equally weighted rows that would be as precise.
    """

    def __init__(self, weights: Floats, rewards: Floats) -> None:
        self._total, self._squares = float(weights.sum()), dot(weights, weights)
        self.value = dot(weights, rewards) / self._total
        self.effective_size = self._total**2 / self._squares
        self.influence = rewards - self.value
        self.influence *= weights
        self._tilt, self._spread = dot(weights, self.influence), dot(self.influence, self.influence)
        self.error = math.sqrt(self._spread * len(weights) / max(len(weights) - 1, 1)) / self._total
        low, high = float(rewards.min()), float(rewards.max())
        self._range = (0.0, 1.0) if low >= 0 and high <= 1 else (low, high)

    def interval(self, level: float = LEVEL) -> tuple[float, float]:
        """Return an interval that holds also for rare rewards and uneven weights.

        Each end adds a row of typical weight, with the lowest or the highest reward, and takes a
        quantile of the Beta distribution of as many 0s and 1s as would give that mean and variance.
        With equal weights and rewards of 0 or 1, that is Clopper and Pearson's interval.
        """
        return self._end(self._range[0], level / 2), self._end(self._range[1], 1 - level / 2)

    def _end(self, reward: float, quantile: float) -> float:
        (low, high), weight = self._range, self._squares / self._total
        shift = weight * (reward - self.value) / (self._total + weight)
        mean = self.value + shift
        spread = self._spread - 2 * shift * self._tilt + shift**2 * self._squares
        variance = (spread + (weight * (reward - mean)) ** 2) / (self._total + weight) ** 2
        room = (mean - low) * (high - mean)
        if min(variance, room) <= 1e-24 * (high - low) ** 2:
            return min(max(mean, low), high)
        size, share = room / variance, (mean - low) / (high - low)
        end = scipy.special.betaincinv(share * size, (1 - share) * size, quantile)
        return low + (high - low) * float(end)


def difference_interval(first: Weighted, second: Weighted, level: float) -> tuple[float, float]:
    """Return an interval for the first value minus the second, on the same rows.

    It joins their own intervals through their correlation (Zou and Donner 2008), and so is sound
    for rare rewards too.
    """
    spreads = first._spread * second._spread
    rho = dot(first.influence, second.influence) / math.sqrt(spreads) if spreads else 0.0
    own, other = (abs(np.subtract(each.interval(level), each.value)) for each in (first, second))
    below, above = np.sqrt(np.maximum(own**2 + other[::-1] ** 2 - 2 * rho * own * other[::-1], 0))
    gap = first.value - second.value
    return gap - float(below), gap + float(above)


class Mean(NamedTuple):
    """The mean of a term over the rows, and its standard error."""

    value: float
    error: float

    @classmethod
    def of(cls, terms: Floats) -> "Mean":
        """Return those of some terms."""
        error = terms.std() / math.sqrt(max(len(terms) - 1, 1))
        return cls(float(terms.mean()), float(error))


def arm_models(actions: Indices, rewards: Floats, n_arms: int) -> Floats:
    """Return the arms' mean rewards for the even rows and for the odd ones, each from the others.

    Every arm has one further row, with the mean of its half.
    """
    halves = [(actions[start::2], rewards[start::2]) for start in (1, 0)]
    return np.array(
        [
            (np.bincount(arms, own, n_arms) + own.mean()) / (np.bincount(arms, None, n_arms) + 1)
            for arms, own in halves
        ]
    )


def is_far_from_one(mean_weight: Mean) -> bool:
    """Return whether neither chance nor rounded probabilities can explain a mean weight."""
    return abs(mean_weight.value - 1) > min(max(4 * mean_weight.error, 0.05), 0.5)


def uncovered_rows(weights: Floats, spread: float) -> tuple[int, int] | None:
    """Return the first and last row, from 1, of a twentieth that has far too little weight.

    ``spread`` is the standard deviation of a weight.
    """
    starts = np.unique(np.arange(20) * len(weights) // 20)
    sizes = np.diff(starts, append=len(weights))
    lacking = 1 - np.add.reduceat(weights, starts) / sizes
    if not (is_thin := lacking > np.maximum(5 * spread / np.sqrt(sizes), 0.5)).any():
        return None
    first = is_thin.argmax()
    return int(starts[first] + 1), int(starts[first] + sizes[first])


def dot(first: Floats, second: Floats) -> float:
    """Return a sum of products, without the threads that BLAS would start."""
    return float(np.einsum("i,i", first, second))
