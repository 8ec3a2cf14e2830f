"""A treatment's effect after an adaptive trial, from comparisons within blocks of patients."""

from typing import Any, NamedTuple

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.stats.boundaries import mixture_bound, pocock
from gym_bandits.stats.estimate import ratio

_LEAST_VARIANCE = 0.25  # without it, outcomes that never vary would give an interval of no width
_USUAL_SIZE = 20  # of a block


class Effect(NamedTuple):
    """A difference in success rates, its interval, and the blocks that had both arms."""

    estimate: Any
    low: Any
    high: Any
    n_blocks: Any


def block_effect(
    patients: Floats, successes: Floats, looks: int | None = 1, alpha: float = 0.05
) -> Effect:
    """Return the second arm's rate minus the first's.

    Each block's difference is weighted by the root of its effective size, after Zhang, Janson and
    Murphy (2020). The interval takes the variance at each candidate difference, as Miettinen and
    Nurminen (1985) do. docs/analysis.md has the formulas.

    Args:
        patients: Those with an outcome, as ``(..., n_blocks, 2)``.
        successes: Their successes.
        looks: The equally spaced looks at which the trial could end; None for any number.
        alpha: One minus the interval's coverage.
    """
    has_both = (patients > 0).all(axis=-1)
    n_b, n_a = np.moveaxis(np.maximum(patients, 1.0), -1, 0)
    n, differences = n_a + n_b, successes[..., 1] / n_a - successes[..., 0] / n_b
    weights, p, f = has_both * np.sqrt(n_a * n_b / n), successes.sum(axis=-1) / n, n / (n - 1)
    terms = p * (1 - p), (1 - 2 * p) * (n_b - n_a) / n, -(n_a**3 + n_b**3) / n**3
    c_0, c_1, c_2 = ((has_both * f * term).sum(axis=-1) for term in terms)
    # Larger blocks are fewer, and add no more to c₀ each, so its floor must be lower.
    mean_size = (has_both * n).sum(axis=-1) / np.maximum(has_both.sum(axis=-1), 1)
    least = _LEAST_VARIANCE * _USUAL_SIZE / np.maximum(mean_size, _USUAL_SIZE)
    c_0 = np.maximum(c_0, least)
    if looks is None:
        z = mixture_bound(c_0, least, alpha) / np.sqrt(c_0)
    else:
        z = np.array(pocock(looks, alpha))
    estimate = ratio((weights * differences).sum(axis=-1), weights.sum(axis=-1))
    # The ends solve (estimate − δ)² = k (c₀ + c₁δ + c₂δ²).
    k = ratio(z, weights.sum(axis=-1)) ** 2
    centre = (estimate + k * c_1 / 2) / (1 - k * c_2)
    reach = np.sqrt(np.maximum(centre**2 - (estimate**2 - k * c_0) / (1 - k * c_2), 0))
    low, high = np.minimum(centre - reach, estimate), np.maximum(centre + reach, estimate)
    return Effect(estimate, low.clip(-1, 1), high.clip(-1, 1), has_both.sum(axis=-1))
