"""Checks of how visitors were split, and how many a test needs."""

import math

import numpy as np
from scipy import optimize, special

from gym_bandits.core.arrays import Floats
from gym_bandits.stats.contingency import pearson

MISMATCH = 1000  # an e-value that a correct split ever reaches with probability 0.1%
_SHIFTS = np.outer([-1, 1], [0.02, 0.05, 0.1, 0.3]).reshape(-1, 1, 1)  # of a share's log odds


def mismatch_evidence(visitors: Floats, planned: Floats) -> float:
    """Return the e-value against the planned shares, for visitors as ``(n_periods, n_variants)``.

    In each period the shares are those of the variants that were shown in it.
    """
    shares = planned * (visitors > 0)
    shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-300)
    traffic = visitors.sum(axis=1, keepdims=True)
    logs = (visitors * _SHIFTS - traffic * np.log1p(shares * np.expm1(_SHIFTS))).sum(axis=1)
    return math.exp(min(special.logsumexp(logs) - math.log(logs.size), 700))


def split_moved(first: Floats, second: Floats) -> bool:
    """Return whether two variants' shares differ between shared periods, at the 0.1% level."""
    shared = (first > 0) & (second > 0)
    if shared.sum() < 2:
        return False
    statistic = pearson((first + second)[shared], first[shared])
    return bool(special.chdtrc(shared.sum() - 1, statistic) < 0.001)


def visitors_for_power(means: Floats, variances: Floats, power: float = 0.8) -> float:
    """Return the visitors per variant with which the best one beats all others at z ≥ 1.96.

    It is infinite where two variants share the highest mean.
    """
    best = means.argmax()
    gaps, own, others = (
        np.delete(means[best] - means, best),
        variances[best],
        np.delete(variances, best),
    )
    if gaps.min() <= 0:
        return math.inf
    needed = special.ndtri(0.975) * np.sqrt(own + others + gaps**2 / 2)  # the pooled variance
    noise = math.sqrt(own) * special.ndtri((np.arange(2000) + 0.5) / 2000)[:, None]

    def shortfall(log_n: float) -> float:
        lead = math.exp(log_n / 2) * gaps + noise - needed
        return power - special.ndtr(lead / np.sqrt(others + 1e-300)).prod(axis=1).mean()

    return math.ceil(math.exp(optimize.brentq(shortfall, -20, 200)))
