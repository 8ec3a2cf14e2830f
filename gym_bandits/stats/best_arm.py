"""The evidence that one arm is the best, and how many pulls it takes (Garivier and Kaufmann 2016).

Arms are Bernoulli, or normal with known variances.
"""

import math

import numpy as np

from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.maths import entropy, squared
from gym_bandits.core.rules import run_kernel
from gym_bandits.core.struct import Struct

THRESHOLDS = ("proved", "heuristic")


@inlined
def fill_evidence(state: Struct, leaders: Indices, leading: Floats, evidence: Floats) -> None:
    """Set ``evidence[arm, run]`` to the log likelihood ratio that the run's leader beats the arm.

    That is n_b·kl(q_b, m) + n_a·kl(q_a, m) for the pooled mean m of leader b and arm a, or 0 where
    q_a ≥ q_b or either has no outcome.

    Args:
        state: Has ``counts``, ``sums`` and ``means``, and ``variances`` if ``is_normal``. Otherwise
            its ``_entropies`` are n·entropy(q).
        leaders: Each run's leader.
        leading: Scratch space of shape ``(4, n_runs)``.
        evidence: Receives the ratios.
    """
    counts, sums, means, extras = leading[0], leading[1], leading[2], leading[3]
    for run in range(state.n_runs):
        b = leaders[run]
        counts[run] = state.counts[b, run]
        sums[run] = state.sums[b, run]
        means[run] = state.means[b, run]
        extras[run] = (
            state.variances[b] / counts[run] if state.is_normal else state._entropies[b, run]
        )
    for arm in range(state.n_arms):
        variance = state.variances[arm]
        for run in range(state.n_runs):
            n, lead = state.counts[arm, run], means[run] - state.means[arm, run]
            if state.is_normal:
                ratio = squared(lead) / max(2 * (extras[run] + variance / n), 1e-280)
            else:
                pooled = (sums[run] + state.sums[arm, run]) / max(counts[run] + n, 1.0)
                ratio = (
                    (counts[run] + n) * entropy(pooled) - extras[run] - state._entropies[arm, run]
                )
            is_ahead = (lead > 0) & (n > 0) & (counts[run] > 0)
            evidence[arm, run] = min(ratio, 1e280) if is_ahead else 0.0


def threshold_terms(kind: str, delta: float, n_arms: int, is_normal: bool) -> Floats:
    """Return a, b, c and d of a threshold a + b·ln t + c·ln(d + ln t) on the evidence."""
    if kind == "heuristic":  # ln((1 + ln t) / δ)
        return np.array([-math.log(delta), 0, 1, 1])
    union = math.log(n_arms - 1) - math.log(delta)
    if not is_normal:  # ln(2t(K − 1) / δ): Garivier and Kaufmann's theorem 10
        return np.array([math.log(2) + union, 1, 0, 1])
    return np.array([2 * gaussian_calibration(union / 2), 0, 4, 4 - math.log(2)])


def gaussian_calibration(x: float) -> float:
    """Return Kaufmann and Koolen's (2021) C(x), which is about x + ln x."""
    import scipy  # only here, so that making an env stays quick

    def bound(rate: float) -> float:
        zeta = math.log(scipy.special.zeta(2 * rate))
        return (2 * rate * (1 - math.log(4 * rate)) + zeta - math.log1p(-rate) / 2 + x) / rate

    return scipy.optimize.minimize_scalar(bound, bounds=(0.5, 1), options={"xatol": 1e-10}).fun


@subroutine
def solve_ratios(
    is_normal: bool, means: Floats, variances: Floats, best: int, tolerance: float, work: Floats
) -> float:
    """Find x, each arm's optimal pulls per pull of the best arm, and return y.

    At the optimum, every arm a has the same evidence kl(μ₁, m) + x·kl(μₐ, m) = y, and the ratios
    kl(μ₁, m) / kl(μₐ, m) sum to 1. For normal arms these are D·x / (1 + x) and ρ·x², with constant
    D and ρ. For Bernoulli arms D and ρ change slowly, so each round works them out anew.

    Args:
        is_normal: Whether arms are normal, and not Bernoulli.
        means: Each arm's mean. The best must be above all others.
        variances: Each arm's variance, if they are normal.
        best: The best arm.
        tolerance: The relative change at which to stop.
        work: Of shape ``(3, n_arms)``. Its first row holds a guess of x, and receives the answer.
            For normal arms, that is x times the best arm's variance over the arm's own.
    """
    ratios, slopes, shapes, level = work[0], work[1], work[2], 0.0
    for _ in range(200):
        hardest = 1 if best == 0 else 0
        for arm in range(len(means)):
            if arm != best:
                if is_normal:
                    slopes[arm] = squared(means[best] - means[arm]) / (2 * variances[best])
                    shapes[arm] = variances[arm] / variances[best]
                else:
                    slopes[arm], shapes[arm] = _bernoulli_terms(
                        means[best], means[arm], ratios[arm]
                    )
                slopes[arm] = max(slopes[arm], 1e-300)
                hardest = arm if slopes[arm] < slopes[hardest] else hardest
        # Every x follows from z, the hardest arm's. Take a step of Newton's method in ln z.
        z, total, rise = ratios[hardest], 0.0, 0.0
        for arm in range(len(means)):
            if arm != best:
                ease = slopes[hardest] / slopes[arm]
                rest = 1 + z * (1 - ease)
                term = shapes[arm] * squared(z * ease / rest)
                total, rise = total + term, rise + 2 * term / rest
        z *= math.exp(-math.log(max(total, 1e-300)) * total / max(rise, 1e-300))
        level, change = slopes[hardest] * z / (1 + z), 0.0
        for arm in range(len(means)):
            if arm != best:
                ease = slopes[hardest] / slopes[arm]
                new = min(max(z * ease / (1 + z * (1 - ease)), 1e-12), 1e12)
                change, ratios[arm] = max(change, abs(new - ratios[arm]) / z), new
        if change < tolerance:
            break
    ratios[best] = 1.0
    return level


@inlined
def _bernoulli_terms(top: float, mean: float, x: float) -> tuple[float, float]:
    """Return D and ρ at x. Rates of 0 and 1 are moved a little, so that kl stays finite."""
    top, mean = min(max(top, 2e-9), 1 - 1e-9), min(max(mean, 1e-9), 1 - 2e-9)
    gap = top - mean
    pooled = (top + x * mean) / (1 + x)
    own, other = _kl(pooled, gap * x / (1 + x)), _kl(pooled, -gap / (1 + x))
    return (own + x * other) * (1 + x) / x, own / max(other * x * x, 1e-300)


@inlined
def _kl(q: float, shift: float) -> float:
    """Return kl(q + shift, q). Where the shift is tiny, a series keeps the precision."""
    if abs(shift) < 1e-4 * q * (1 - q):
        return squared(shift) / (2 * q * (1 - q)) * (1 - shift * (1 - 2 * q) / (3 * q * (1 - q)))
    return (q + shift) * math.log1p(shift / q) + (1 - q - shift) * math.log1p(-shift / (1 - q))


def optimal_shares(means: Floats, sigmas: Floats | None = None) -> tuple[Floats, Floats]:
    """Return each bandit's characteristic time T*, and the shares of pulls that achieve it.

    Args:
        means: ``(n_bandits, n_arms)``. Where the best arms tie, T* is infinite and they share
            alike.
        sigmas: Each arm's deviation for normal rewards, or None for Bernoulli ones.
    """
    means = np.array(means, dtype=float)
    variances = np.ones(means.shape[1]) if sigmas is None else np.square(sigmas, dtype=float)
    variances = np.maximum(variances, max(1e-18 * variances.max(), 1e-200))
    times, shares = np.full(len(means), np.inf), 1.0 * (means == means.max(axis=1, keepdims=True))
    work = np.ones((3, len(variances)))
    run_kernel(
        _fill_shares,
        200 * means.size,
        int(sigmas is not None),
        means,
        variances,
        work,
        times,
        shares,
    )
    return times, shares / shares.sum(axis=1, keepdims=True)


def _fill_shares(
    is_normal: int, means: Floats, variances: Floats, work: Floats, times: Floats, shares: Floats
) -> None:
    for i in range(len(means)):
        n_best, best, total = 0, 0, 0.0
        for arm in range(len(variances)):
            work[0, arm] = 1.0
            if shares[i, arm]:
                n_best, best = n_best + 1, arm
        if n_best == 1:
            level = solve_ratios(is_normal > 0, means[i], variances, best, 1e-11, work)
            for arm in range(len(variances)):
                shares[i, arm] = work[0, arm] * variances[arm] / variances[best]
                total += shares[i, arm]
            times[i] = total / level


def least_pulls(means: Floats, sigmas: Floats | None, delta: float) -> Floats:
    """Return each bandit's T*·kl(δ, 1 − δ). No method that errs at most δ averages fewer pulls."""
    distinct, places = np.unique(means, axis=0, return_inverse=True)
    times = optimal_shares(distinct, sigmas)[0][places.ravel()]
    return times * (1 - 2 * delta) * math.log((1 - delta) / delta)
