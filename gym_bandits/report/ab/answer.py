"""An A/B test's answer in plain words."""

import math

import numpy as np

from gym_bandits.core.text import percentages
from gym_bandits.experiments import AbStudy, Estimate
from gym_bandits.experiments.ab.evidence import CLEAR
from gym_bandits.report.document import counted, listed
from gym_bandits.run.registry import FIXED

_NAMED = 8  # the most variants that a sentence lists


def standing(study: AbStudy) -> str:
    """Say which variant leads, without calling it a winner."""
    names, evidence = study.config.names, study.evidence
    first, control = int(evidence.chances.argmax()), study.counts.control
    chance = evidence.chances[first]
    odds = "over 99%" if chance > 0.99 else f"{percentages(evidence.chances, 0)[first]:g}%"
    if chance > CLEAR:
        text = f"{names[first]} is clearly ahead so far: its chance of being the best is {odds}."
    elif np.sum(evidence.chances > chance - 1e-6) > 1:
        return "No variant is ahead so far."
    else:
        text = (
            f"No variant is clearly ahead yet. {names[first]} leads, with a chance of {odds} of "
            "being the best."
        )
    low, high = evidence.lift_intervals[first]
    if first != control and math.isfinite(evidence.lifts[first] + low):
        text += (
            f" Its lift over {names[control]} is {evidence.lifts[first]:+z.1%} "
            f"(95% interval {low:+z.1%} to {high:+z.1%})."
        )
    return text


def caution(study: AbStudy) -> str:
    """Say what the chances are, and are not."""
    n_periods = len(study.counts.visitors)
    basis = (
        f"Variants are compared within each of {n_periods:,} periods, weighted equally unless one "
        "has very little traffic, so a changing split and a drifting rate do not pass for a "
        "difference."
        if n_periods > 1
        else "Pooled counts assume a split that never changed; if it did, add a period column."
    )
    return (
        "This is a look at the counts so far, not a verdict: stopping when a lead looks good finds "
        f"false winners, so decide at a sample size fixed in advance. {basis}"
    )


def next_batch(study: AbStudy) -> str:
    """Say how to split the next batch."""
    shares = zip(study.config.names, percentages(study.next_split), strict=True)
    ranked = sorted(shares, key=lambda share: -share[1])
    parts = [f"{name} {share:g}%" for name, share in ranked[:_NAMED]]
    parts += ["the rest as in the table"] * (len(ranked) > _NAMED)
    floor = f"{100 * study.config.floor:.3g}%"
    return f"For the next batch, Thompson sampling with a floor of {floor} gives {listed(parts)}."


def gain(study: AbStudy) -> str:
    """Say what the best agent would gain, and what that costs."""
    config, results = study.config, study.results
    traffic = f"{counted(config.visitors, 'visitor')} in {counted(config.batches, 'batch')}"
    best = f"thompson:floor={config.floor}"  # the rule behind the next batch's split
    if best not in results or not study.gain(best).is_clear:
        best = max(results, key=lambda agent: study.gain(agent).mean)
    if not study.gain(best).is_clear:
        return (
            "If these rates are the true ones, no agent clearly beats a fixed split over "
            f"{traffic}."
        )
    picks = [results[agent].estimate("picks_best").text(percent=True) for agent in (best, FIXED)]
    return (
        f"If these rates are the true ones, {best} would bring {study.gain(best)} more conversions "
        f"than a fixed split over the next {traffic}. It would end with the best variant on top in "
        f"{picks[0]} of tests, against {picks[1]} for the fixed split."
    )


def is_within_noise(study: AbStudy) -> bool:
    """Whether identical variants would often seem to offer as much."""
    return bool(study.most_gain <= np.quantile(study.null_gains, 0.95))


def noise(study: AbStudy) -> str:
    """Say how much of the gain may be invented by taking observed rates as true."""
    seeming = study.null_gains
    return (
        "Observed rates overstate the gain. These offer at most "
        f"{study.most_gain:,.0f} more conversions, from always showing the best. Identical "
        f"variants with this much data would seem to offer {Estimate.of(seeming).text(0)} on "
        f"average, and over {np.quantile(seeming, 0.95):,.0f} one time in twenty"
        + (", so the gain may be noise." if is_within_noise(study) else ".")
    )


def advice(study: AbStudy) -> str:
    """Say when a fixed split is the better tool."""
    text = (
        "A fixed split is the better tool for a lasting, high-stakes decision, or when you need "
        "every variant's rate; a bandit, when conversions during the test are what counts."
    )
    base = np.mean(study.config.rates) * study.config.visitors
    if max(study.gain(agent).mean for agent in study.results) <= 0.01 * base:
        text += " Here a bandit adds under 1%, so keep the fixed split."
    return text
