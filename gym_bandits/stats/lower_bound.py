"""Lai and Robbins' (1985) asymptotic lower bound on regret."""

import numpy as np
import scipy

from gym_bandits.core.arrays import Floats, Ints


def lai_robbins(means: Floats, sigmas: Floats | None, pulls: Ints) -> Floats:
    """Return Σ gap · ln t / KL at each number of pulls t, averaged over the runs' bandits.

    Args:
        means: ``(n_runs, n_arms)``.
        sigmas: Each arm's deviation for normal rewards, or None for Bernoulli ones.
        pulls: The values of t.

    Where the runs' bandits differ, an arm's pulls are capped at t. Otherwise the few runs with a
    near tie would make the average as large as one likes.
    """
    means, repeats = np.unique(means, axis=0, return_counts=True)
    best = means.max(axis=1, keepdims=True)
    gaps = best - means
    with np.errstate(divide="ignore", invalid="ignore"):
        if sigmas is None:
            divergence = scipy.special.rel_entr(means, best) + scipy.special.rel_entr(
                1 - means, 1 - best
            )
        else:
            divergence = gaps**2 / (2 * sigmas**2)
        rates = np.where(gaps > 0, 1 / divergence, 0)
    caps = pulls if len(means) > 1 else np.full(len(pulls), np.inf)
    totals = [
        (gaps * np.minimum(rates * np.log(t), cap)).sum(axis=1)
        for t, cap in zip(pulls, caps, strict=True)
    ]
    return np.array([np.average(total, weights=repeats) for total in totals])
