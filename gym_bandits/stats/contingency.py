"""Tests of a table of patients and successes by arm."""

import numpy as np
import scipy

from gym_bandits.core.arrays import Floats


def pearson(patients: Floats, successes: Floats, correction: Floats | float = 0.0) -> Floats:
    """Return Pearson's χ² over the arms (the last axis) that have patients."""
    rate = successes.sum(axis=-1, keepdims=True) / patients.sum(axis=-1, keepdims=True)
    gap = np.maximum(abs(successes - patients * rate) - correction, 0)
    variance = patients * rate * (1 - rate)
    return np.divide(gap**2, variance, out=np.zeros_like(gap), where=variance > 0).sum(axis=-1)


def chi_squared_p(patients: Floats, successes: Floats) -> Floats:
    """Return the paper's p-value: χ², with Yates' correction for two arms and a cell under 5."""
    used = patients > 0
    freedom = used.sum(axis=-1) - 1
    small = (used & (np.minimum(successes, patients - successes) < 5)).any(axis=-1)
    statistic = pearson(patients, successes, 0.5 * (small & (freedom == 1))[..., None])
    return np.where(freedom > 0, scipy.special.chdtrc(np.maximum(freedom, 1), statistic), 1.0)
