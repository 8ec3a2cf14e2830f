"""An A/B test's decision, its caveats and its method, in plain words."""

import math
from collections.abc import Sequence

import numpy as np

from gym_bandits.core.text import percentages
from gym_bandits.experiments.ab.evidence import MOST_TRAFFIC, Evidence
from gym_bandits.report.document import counted, listed


def decision(evidence: Evidence) -> str:
    """Say whether there is a winner, by how much, and otherwise what would settle it."""
    leader, names = evidence.leader, evidence.names
    if evidence.has_mismatch:
        return (
            "There is no winner, because of a sample ratio mismatch. The visitors are split "
            f"{_split(evidence)}, too far from the planned split to be chance. Find out how "
            "visitors were lost or misassigned before you trust any figure below."
        )
    if evidence.winner is not None and leader is not None:
        return f"{evidence.winner} is the winner. {_lift(evidence, leader)}"
    opening = "There is no winner." if _has_ended(evidence) else "There is no winner yet."
    if leader is None:
        no_events = not evidence.sums[2].any()
        cause = ", because no visitor has had an event" if no_events else ""
        return f"{opening} No variant is ahead{cause}."
    if evidence.clear_best is None:
        return f"{opening} {_lift(evidence, leader)} {_outlook(evidence, leader)}"
    return f"{opening} {names[leader]} is ahead, but {_dating(evidence)}"


def _dating(evidence: Evidence) -> str:
    remedy = (
        "Export the counts again with each conversion in the period of its visit."
        if evidence.dated_by == "conversion"
        else "If each conversion is counted in the period of its visit, give --dated-by visit."
    )
    return (
        "the split moved during the test, and conversions that are recorded late would then "
        f"favour a variant whose share fell. {remedy}"
    )


def _has_ended(evidence: Evidence) -> bool:
    return evidence.rule.final or evidence.n_periods == evidence.rule.planned_periods


def _rivals(evidence: Evidence, leader: int) -> list[int]:
    """Return the variants that the leader does not beat, the closest first."""
    order = np.argsort(evidence.pairs.z[leader], kind="stable")
    return [int(k) for k in order if k != leader and not evidence.beats[leader, k]]


def _names(evidence: Evidence, variants: "list[int] | np.ndarray") -> str:
    return listed([evidence.names[k] for k in variants], most=8)


def _split(evidence: Evidence) -> str:
    shares = zip(evidence.names, percentages(evidence.sums[0].sum(axis=0)), strict=True)
    return listed([f"{share:g}% to {name}" for name, share in shares], most=8)


def _lift(evidence: Evidence, leader: int) -> str:
    """Give the leader's lift, or where the control leads, that of its closest rival."""
    names, control = evidence.names, evidence.control
    ranked = np.argsort(evidence.pairs.z[control], kind="stable")
    others = sorted(ranked[ranked != control], key=lambda k: evidence.has_little_data[k])
    shown = others[0] if leader == control else leader
    lift, (low, high) = evidence.lifts[shown], evidence.lift_intervals[shown]
    if evidence.is_binary:
        measure = "failure rate" if evidence.lower_is_better else "conversion rate"
    else:
        measure = "amount per visitor"
    ends = f"{low:+z.1%} or more" if math.isinf(high) else f"{low:+z.1%} to {high:+z.1%}"
    effect = f"changes the {measure} by {lift:+z.1%} against {names[control]} (95% interval {ends})"
    if not math.isfinite(lift):
        effect = f"has events where {names[control]} has none (95% interval for the lift: {ends})"
    if evidence.winner is not None:
        return f"{names[shown]} {effect}." if leader == control else f"It {effect}."
    return f"{names[leader]} leads, and {names[shown] if leader == control else 'it'} {effect}."


def _outlook(evidence: Evidence, leader: int) -> str:
    """Say what keeps the leader from winning, or how much more traffic would settle it."""
    rivals, rule, name = _rivals(evidence, leader), evidence.rule, evidence.names[leader]
    if evidence.has_little_data[leader]:
        return f"But {name} has too little data to judge."
    if evidence.has_little_data[rivals].all():
        verb = "has" if len(rivals) == 1 else "have"
        return (
            f"{_names(evidence, rivals)} {verb} too little data to judge; --where "
            "COLUMN!=NAME leaves a variant out."
        )
    if any(evidence.periods_disagree(leader, k) for k in rivals):
        return "The periods disagree, so look for what differed between them, such as a promotion."
    if _has_ended(evidence):
        return "The test has reached its planned size without settling it."
    if stopped := [k for k in (leader, *rivals) if not evidence.sums[0, -2:, k].any()]:
        return (
            f"More traffic cannot settle it without {_names(evidence, stopped)}, which the latest "
            "periods lack; --where COLUMN!=NAME leaves a variant out."
        )
    multiple = evidence.traffic_to_settle(leader)
    if rule.planned_periods and multiple * evidence.n_periods > rule.planned_periods:
        return (
            f"A lead of this size would not win within the planned {rule.planned_periods} periods."
        )
    if math.isinf(multiple):
        remedy = "" if evidence.is_binary else " If a few amounts are huge, --cap would help."
        return (
            f"Its lead over {evidence.names[rivals[0]]} would take over {MOST_TRAFFIC} times the "
            f"traffic to settle.{remedy}"
        )
    more, periods = (multiple - 1) * evidence.sums[0].sum(), ""
    if rule.by_period:
        n_periods = math.ceil((multiple - 1) * evidence.n_periods)
        more = n_periods * evidence.sums[0].sum() / evidence.n_periods
        periods = f" ({counted(n_periods, 'period')} like those so far)"
    rounded = max(float(f"{more:.2g}"), 1)
    return f"If that holds, about {rounded:,.0f} more visitors{periods} would settle it."


def caveats(evidence: Evidence) -> list[str]:
    """Return the paragraphs that qualify the decision."""
    if evidence.has_mismatch:
        return []
    sentences = [*_other_variants(evidence), *_disagreement(evidence)]
    leader = evidence.leader
    if evidence.clear_best is None and leader is not None and evidence.may_be_misdated(leader):
        sentences.append(f"No winner can be named as things stand: {_dating(evidence)}")
    if evidence.planned_split is None and evidence.is_uneven:
        sentences.append(
            f"The split is uneven: {_split(evidence)}. If it was meant to be even, visitors were "
            "lost or misassigned, and the result cannot be trusted. Give the intended split, as in "
            "--planned-split even, to check it."
        )
    paragraphs = [" ".join(sentences)] if sentences else []
    rule = evidence.rule
    if evidence.clear_best is None and not rule.final and rule.planned_periods is None:
        planned = ", or --planned-periods N for a test of N periods" if rule.by_period else ""
        paragraphs.append(
            "A more powerful rule applies only if you fixed the test's size before it began: give "
            f"--final for a single look once that size is reached{planned}. Choosing the size "
            "after seeing the results finds false winners."
        )
    return paragraphs


def _other_variants(evidence: Evidence) -> list[str]:
    leader, sentences = evidence.leader, []
    if leader is None or evidence.clear_best is not None or evidence.may_be_misdated(leader):
        return []
    if len(beaten := np.flatnonzero(evidence.beats[leader])):
        sentences.append(f"{evidence.names[leader]} does better than {_names(evidence, beaten)}.")
    if len(better := np.flatnonzero(evidence.beats_control)):
        sentences.append(
            f"Allowing for the number of variants, {evidence.names[evidence.control]} is beaten by "
            f"{_names(evidence, better)}."
        )
    little = [k for k in _rivals(evidence, leader) if evidence.has_little_data[k]]
    if little and len(little) < len(_rivals(evidence, leader)):
        sentences.append(f"There is too little data to judge {_names(evidence, little)}.")
    return sentences


def _disagreement(evidence: Evidence) -> list[str]:
    # Only the leader's comparison is tested, since among many some would differ by chance.
    first = evidence.control if evidence.leader is None else evidence.leader
    second = next(k for k in np.argsort(evidence.pairs.z[first], kind="stable") if k != first)
    if not evidence.periods_disagree(first, second):
        return []
    factor = math.sqrt(evidence.pairs.dispersion[first, second])
    return [
        f"The periods disagree about {_names(evidence, [first, second])} by more than chance. The "
        f"verdict and the intervals allow for that, with errors {factor:.1f} times as large."
    ]


def method(evidence: Evidence, periods: Sequence[str]) -> str:
    """Say how the verdict was reached, and what it assumes."""
    rule = evidence.rule
    if rule.final:
        text = "This is taken as the only look, at a size fixed in advance, with a level of 5%."
    elif rule.planned_periods is not None:
        text = (
            f"This is period {evidence.n_periods:,} of a planned {rule.planned_periods:,}, with "
            "O'Brien and Fleming's boundary at 5%."
        )
        if later := periods[evidence.n_periods :]:
            text += f" Later periods were left out: {listed(later, most=3)}."
    else:
        text = "However often you check, equal variants give a false winner in at most 5% of tests."
    if rule.by_period:
        text += (
            " Variants are compared within each period, so a changing split and a drifting rate do "
            "not pass for a difference."
        )
    else:
        text += " Totals assume a split that never changed; if it did, add a period column."
    return (
        f"{text} The chance of being best does not allow for repeated looks, so it guides the next "
        "split and is not a verdict."
    )
