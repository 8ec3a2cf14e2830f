"""Whether the arm that looks best at the end is the best."""

import numpy as np

from gym_bandits.core.arrays import Floats


def picks_best(estimates: Floats, truth: Floats) -> Floats:
    """Return each run's chance that its top estimate is a best arm's, with ties broken at random.

    Both arrays are ``(n_runs, n_arms)``. An arm without an estimate (NaN) is never picked.
    """
    estimates = np.nan_to_num(estimates, nan=-np.inf)
    top = estimates == estimates.max(axis=1, keepdims=True)
    return (top & (truth == truth.max(axis=1, keepdims=True))).sum(axis=1) / top.sum(axis=1)
