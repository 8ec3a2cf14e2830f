"""A treatment's effect after an adaptive trial, from comparisons within blocks of patients."""

from typing import Any, NamedTuple

import numpy as np

from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.stats.boundaries import mixture_bound, pocock
from gym_bandits.stats.estimate import ratio

_TUNING = 0.25  # of the bound for any number of looks: the most information that a block has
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
    Murphy (2020). The interval takes the variance at the likeliest rates for each candidate
    difference, as Miettinen and Nurminen (1985) do. docs/methods.md has the formulas.

    Args:
        patients: Those with an outcome, as ``(..., n_blocks, 2)``.
        successes: Their successes.
        looks: The equally spaced looks at which the trial could end; None for any number.
        alpha: One minus the interval's coverage.
    """
    has_both = np.asarray((patients > 0).all(axis=-1))
    n_b, n_a = np.moveaxis(np.maximum(patients, 1.0), -1, 0)
    n_blocks, roots = has_both.sum(axis=-1), has_both * np.sqrt(n_a * n_b / (n_a + n_b))
    weights = ratio(roots, roots.sum(axis=-1, keepdims=True))
    estimate = (weights * (successes[..., 1] / n_a - successes[..., 0] / n_b)).sum(axis=-1)
    # Where a block's arms are unequal, its difference is skewed, and moves in steps.
    steps = (weights * abs(1 / n_a - 1 / n_b)).sum(axis=-1)
    # Blocks with one arm show that the rule all but dropped the other, often after a run of luck.
    lost = 1 - n_blocks / np.maximum(patients.any(axis=-1).sum(axis=-1), 1)
    correction = (1 + 3 * lost) * steps / np.maximum(2 * n_blocks, 1)
    v_b, v_a = ((weights**2 / n).sum(axis=-1) for n in (n_b, n_a))
    n, y = ((has_both[..., None] * each).sum(axis=-2) for each in (patients, successes))
    size = np.maximum(n.sum(axis=-1), 2)
    z = _critical_value(has_both * (n_a + n_b), has_both * successes.sum(axis=-1), looks, alpha)

    def holds(difference: Floats) -> Bools:
        p_b, p_a = _likeliest_rates(n, y, difference)
        variance = size / (size - 1) * (p_a * (1 - p_a) * v_a + p_b * (1 - p_b) * v_b)
        return abs(estimate - difference) - correction <= z * np.sqrt(variance)

    inner = np.array([estimate, estimate])
    outer = np.array([estimate * 0 - 1, estimate * 0 + 1])
    for _ in range(40):
        is_inside = holds(middle := (inner + outer) / 2)
        inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
    return Effect(estimate, outer[0], outer[1], n_blocks)


def _likeliest_rates(n: Floats, y: Floats, difference: Floats) -> tuple[Floats, Floats]:
    """Return the likeliest rates with this difference, as Miettinen and Nurminen's cubic gives."""
    n_b, total, events = n[..., 0], np.maximum(n.sum(axis=-1), 1), y.sum(axis=-1)
    b = ((total + n_b) * difference - total - events) / (3 * total)
    c = ((n_b * difference - total - 2 * y[..., 0]) * difference + events) / total
    d = y[..., 0] * difference * (1 - difference) / total
    q, p = b**3 - b * c / 2 + d / 2, np.sqrt(np.maximum(b**2 - c / 3, 1e-30))
    rate = 2 * p * np.cos((np.pi + np.arccos(np.clip(q / p**3, -1, 1))) / 3) - b
    return rate.clip(0, 1), (rate + difference).clip(0, 1)


def _critical_value(n: Floats, y: Floats, looks: int | None, alpha: float) -> Floats:
    """Return z, given the patients and successes of the blocks that count."""
    if looks is not None:
        return np.array(pocock(looks, alpha))
    # Larger blocks are fewer, and each adds no more information, so the tuning must be lower.
    mean_size = n.sum(axis=-1) / np.maximum((n > 0).sum(axis=-1), 1)
    tuning = _TUNING * _USUAL_SIZE / np.maximum(mean_size, _USUAL_SIZE)
    information = np.maximum((y * (n - y) / np.maximum(n * (n - 1), 1)).sum(axis=-1), tuning)
    return mixture_bound(information, tuning, alpha) / np.sqrt(information)
