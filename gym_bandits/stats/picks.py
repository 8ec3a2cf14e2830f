"""Whether the arm that looks best at the end is the best."""

import numpy as np

from gym_bandits.core.arrays import Floats, Ints


def picks_best(estimates: Floats, truth: Floats) -> Floats:
    """Return each run's chance that its top estimate is a best arm's, with ties broken at random.

    Both arrays are ``(n_runs, n_arms)``. An arm without an estimate (NaN) is never picked.
    """
    estimates = np.nan_to_num(estimates, nan=-np.inf)
    top = estimates == estimates.max(axis=1, keepdims=True)
    return (top & (truth == truth.max(axis=1, keepdims=True))).sum(axis=1) / top.sum(axis=1)


def best_tried(counts: Floats, means: Floats, seeds: Ints) -> Ints:
    """Return each run's tried arm of highest mean, from arrays by ``[arm, run]``.

    A tie goes to the arm with more outcomes, and then to one that the run's seed picks.
    """
    tried = np.where(counts > 0, means, -np.inf)
    is_top = tried == tried.max(axis=0)
    arms = (is_top * np.arange(len(counts))[:, None]).sum(axis=0)
    if len(runs := np.flatnonzero(is_top.sum(axis=0) > 1)):
        support = np.where(is_top[:, runs], counts[:, runs], -1)
        tied = support == support.max(axis=0)
        arms[runs] = (tied.cumsum(axis=0) > seeds[runs] % tied.sum(axis=0)).argmax(axis=0)
    return arms
