"""What a table of counts says of its variants, pooled or within periods."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from gym_bandits.agents import ThompsonBeta
from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.stats.estimate import ratio

CLEAR = 0.95  # the chance of being best above which a variant is called clearly ahead
_TRICKLE = 0.25  # of the usual traffic, below which a period counts for less
_TAILS = np.array([0.025, 0.975])
_QUANTILES = (np.arange(2000) + 0.5) / 2000
_NORMAL_QUANTILES = special.ndtri(_QUANTILES)


class Evidence(NamedTuple):
    """An entry for each variant. Intervals are 95%, as ``(n_variants, 2)``.

    Attributes:
        observed: Conversions over visitors, all periods pooled.
        observed_intervals: Its posterior interval from a flat prior.
        rates: The rates to compare: as observed, or with the periods' effect taken out.
        lifts: Each rate over the control's, minus 1.
        lift_intervals: Their intervals.
        chances: Each variant's chance of being the best.
    """

    observed: Floats
    observed_intervals: Floats
    rates: Floats
    lifts: Floats
    lift_intervals: Floats
    chances: Floats


def analyse_counts(visitors: Ints, conversions: Ints, control: int) -> Evidence:
    """Weigh ``(n_periods, n_variants)`` counts, within periods if there are several."""
    n, c = visitors.sum(axis=0), conversions.sum(axis=0)
    prior_a, prior_b = _prior(n, c)
    a, b = c + prior_a, n - c + prior_b
    rates = comparable_rates(visitors, conversions, control)
    lifts = ratio(rates, rates[control]) - 1
    if len(visitors) == 1:
        intervals = np.array(
            [_ratio_interval(*ab, a[control], b[control]) for ab in zip(a, b, strict=True)]
        )
    else:
        intervals = _ratio_intervals_within(visitors, conversions, control, rates)
    observed_intervals = special.betaincinv(1 + c[:, None], 1 + (n - c)[:, None], _TAILS)
    # An interval reaches its estimate, which it would miss where nobody or everybody converted.
    for ends, estimates in [(observed_intervals, c / n), (intervals, lifts + 1)]:
        ends[:] = np.column_stack(
            [np.minimum(ends[:, 0], estimates), np.maximum(ends[:, 1], estimates)]
        )
    chances = chances_of_best(visitors, conversions, control)
    return Evidence(c / n, observed_intervals, rates, lifts, intervals - 1, chances)


def _prior(visitors: Ints, conversions: Ints) -> tuple[float, float]:
    """A Beta prior at the overall rate, worth one of the rarer outcome.

    A flat one expects 50%, and so would put a variant that has hardly been shown in the lead.
    """
    odds = (conversions.sum() + 1) / (visitors.sum() - conversions.sum() + 1)
    return float(np.clip(odds, 1, 1e9)), float(np.clip(1 / odds, 1, 1e9))


def chances_of_best(visitors: Ints, conversions: Ints, control: int = 0) -> Floats:
    """Return each variant's chance of being the best.

    Within periods, a variant is best if its lead over every other is positive. Those leads are
    taken as normal, and correlated through the variant's own noise. Two variants that share no
    period are compared through the control.
    """
    n_periods, n_variants = visitors.shape
    if n_periods == 1:
        thompson = ThompsonBeta(n_variants, *_prior(visitors[0], conversions[0]))
        thompson.record_counts(visitors[0], conversions[0])
        return thompson.probabilities()
    leads, errors = _leads(visitors, conversions, control)
    variances = np.maximum(errors**2, 1e-30)
    log_chances = np.empty(n_variants)
    for k in range(n_variants):
        z, own = _z_scores(visitors, conversions, k)
        apart, both = never_shown_with(visitors, k), variances + variances[k]
        z = np.delete(np.where(apart, (leads - leads[k]) / np.sqrt(both), z), k)
        own = np.delete(np.where(apart, variances[k] / both, own), k).clip(1e-9, 1 - 1e-9)
        ahead = special.log_ndtr((np.sqrt(own) * _NORMAL_QUANTILES[:, None] - z) / np.sqrt(1 - own))
        log_chances[k] = special.logsumexp(ahead.sum(axis=1))
    return special.softmax(log_chances)


def never_shown_with(visitors: Ints, k: int) -> Bools:
    """Return which variants share no period with variant ``k``."""
    shown = visitors > 0
    return np.asarray(~(shown & shown[:, [k]]).any(axis=0))


def comparable_rates(visitors: Ints, conversions: Ints, control: int) -> Floats:
    """Return rates whose differences are those within periods, around the overall rate."""
    if len(visitors) == 1:
        return conversions[0] / visitors[0]
    leads = _leads(visitors, conversions, control)[0]
    centred = leads - np.average(leads, weights=visitors.sum(axis=0))
    return np.clip(conversions.sum() / visitors.sum() + centred, 0, 1)


def null_gains(visitors: Ints, conversions: Ints, control: int, n_runs: int, seed: int) -> Floats:
    """Simulate identical variants with this traffic; return each run's best rate minus its mean."""
    rng = np.random.default_rng(seed)
    common = conversions.sum(axis=1) / np.maximum(visitors.sum(axis=1), 1)
    tables = (rng.binomial(visitors, common[:, None]) for _ in range(n_runs))
    rates = np.array([comparable_rates(visitors, table, control) for table in tables])
    return rates.max(axis=1) - rates.mean(axis=1)


def _by_period(visitors: Ints, conversions: Ints, k: int) -> tuple[Floats, Floats, Floats]:
    """Compare every variant with variant ``k`` in each period.

    Returns:
        The root of the pair's effective size (0 unless both were shown), the lead in rate times
        that root, and the variance of that product.
    """
    n, c = visitors.astype(float), conversions.astype(float)
    both, pairs = np.maximum(n + n[:, [k]], 1), n * n[:, [k]]
    roots, pooled = np.sqrt(pairs / both), (c + c[:, [k]]) / both
    leads = (c * n[:, [k]] - c[:, [k]] * n) / np.maximum(pairs, 1)
    return roots, roots * leads, pooled * (1 - pooled) * (pairs > 0)


def _leads(visitors: Ints, conversions: Ints, k: int) -> tuple[Floats, Floats]:
    """Return each variant's lead in rate over variant ``k``, and its error.

    The weights hold no conversions, or periods without any would drop out and inflate the lead.
    """
    roots, scaled, variances = _by_period(visitors, conversions, k)
    weights = _period_weights(visitors)
    total = (weights * roots).sum(axis=0)
    error = np.sqrt((weights**2 * variances).sum(axis=0))
    return ratio((weights * scaled).sum(axis=0), total), ratio(error, total)


def _z_scores(visitors: Ints, conversions: Ints, k: int) -> tuple[Floats, Floats]:
    """Return each variant's z against variant ``k``, and the share of its variance that is k's.

    The z is the sum of the periods' z scores over √periods. It weights periods equally: an adaptive
    split makes a period's information depend on earlier results, so weighting by it would bias z.
    """
    _, scaled, variances = _by_period(visitors, conversions, k)
    weights = _period_weights(visitors) * (variances > 0)
    periods = np.maximum((weights**2).sum(axis=0), 1e-300)
    shares = weights**2 * visitors / np.maximum(visitors + visitors[:, [k]], 1)
    z = np.nansum(weights * ratio(scaled, np.sqrt(variances)), axis=0) / np.sqrt(periods)
    return z, shares.sum(axis=0) / periods


def _period_weights(visitors: Ints) -> Floats:
    """Return 1 for each period, or less for a mere trickle. The split has no part in this."""
    traffic = visitors.sum(axis=1, keepdims=True).astype(float)
    usual = np.average(traffic, weights=traffic)
    return np.sqrt(np.minimum(traffic / (_TRICKLE * usual), 1))


def _ratio_interval(a: float, b: float, control_a: float, control_b: float) -> Floats:
    """The posterior interval of one Beta over another."""
    controls = special.betaincinv(control_a, control_b, _QUANTILES)

    def excess(log_ratio: float, level: float) -> float:
        return special.betainc(a, b, np.minimum(np.exp(log_ratio) * controls, 1)).mean() - level

    return np.exp([optimize.brentq(excess, -60, 60, (level,)) for level in _TAILS])


def _ratio_intervals_within(
    visitors: Ints, conversions: Ints, control: int, rates: Floats
) -> Floats:
    """Intervals on the log scale that leave out 1 when the lead's leaves out 0 (Miettinen 1976)."""
    errors = _leads(visitors, conversions, control)[1]
    positive = np.where(rates > 0, rates, np.nan)
    log_ratios = np.log(positive / positive[control])
    log_errors = errors / (positive[control] * special.exprel(log_ratios))
    return np.exp(log_ratios[:, None] + special.ndtri(_TAILS) * log_errors[:, None])
