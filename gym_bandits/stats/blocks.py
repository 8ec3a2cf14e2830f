"""A treatment's effect after an adaptive trial, from comparisons within blocks of patients."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from gym_bandits.core.arrays import Floats
from gym_bandits.stats.boundaries import mixture_bound
from gym_bandits.stats.estimate import ratio


class Effect(NamedTuple):
    """A difference in success rates, its interval, and the blocks that had both arms."""

    estimate: Any
    low: Any
    high: Any
    n_blocks: Any


def block_effect(
    patients: Floats, successes: Floats, could_stop_early: bool, alpha: float = 0.05
) -> Effect:
    """Return the second arm's rate minus the first's, from arrays of ``(..., n_blocks, 2)``.

    Each block's difference is weighted by the root of its effective size, after Zhang, Janson and
    Murphy (2020). Then every block adds a term whose variance does not depend on the allocation.
    """
    n, has_both = patients.sum(axis=-1), (patients > 0).all(axis=-1)
    weights = np.sqrt(patients.prod(axis=-1) / np.maximum(n, 1))
    differences = np.diff(successes / np.maximum(patients, 1))[..., 0]
    pooled = successes.sum(axis=-1) / np.maximum(n, 1)
    variance = (has_both * pooled * (1 - pooled) * n / np.maximum(n - 1, 1)).sum(axis=-1)
    if could_stop_early:
        reach = mixture_bound(variance, 0.25, alpha)
    else:  # without any variation in the outcomes, the interval would have no width
        reach = -ndtri(alpha / 2) * np.sqrt(np.maximum(variance, 0.25))
    estimate, reach = (
        ratio(x, weights.sum(axis=-1)) for x in ((weights * differences).sum(axis=-1), reach)
    )
    low, high = np.clip([estimate - reach, estimate + reach], -1, 1)
    return Effect(estimate, low, high, has_both.sum(axis=-1))
