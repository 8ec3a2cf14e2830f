"""The tables and figures of an A/B test."""

from typing import TYPE_CHECKING

import numpy as np

from gym_bandits.core.text import percentages
from gym_bandits.experiments import AbStudy
from gym_bandits.report import figures
from gym_bandits.report.ab import answer
from gym_bandits.report.comparison import curve_chart, curve_data
from gym_bandits.report.document import (
    AGENT,
    Chart,
    Column,
    Item,
    Report,
    Section,
    Table,
    Value,
    counted,
)
from gym_bandits.report.palette import Palette
from gym_bandits.run.registry import FIXED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VARIANT = Column("variant", "Variant")


def ab_report(study: AbStudy) -> Report:
    """Say where the test stands, how to go on, and what a bandit would gain."""
    config, palette = study.config, Palette(study.results)
    if config.counts is None:
        paragraphs = [answer.gain(study), answer.advice(study)]
        first = Section("The variants", [_given_rates(study)])
    else:
        parts = answer.standing, answer.caution, answer.next_batch, answer.gain, answer.noise
        paragraphs = [part(study) for part in (*parts, answer.advice)]
        items: list[Item] = [
            config.counts.note,
            _rates(study),
            _lifts(study),
            _chart(study),
        ]
        first = Section("The counts so far", items)
    method = (
        f"{counted(config.n_runs, 'run')}, seed {config.seed}; ± is one standard error. "
        "Each agent starts afresh, and its probabilities split each batch. uniform is the fixed "
        "split."
    )
    panels = {"optimal_share": "Share on the best variant", "cumulative_regret": "Conversions lost"}
    caption = "Traffic on the best variant, and conversions lost against always showing it."
    coming: list[Item] = [
        _agents(study),
        method,
        curve_chart("traffic", caption, study.results, panels, "visitor", palette),
        curve_data("curves", {"": study.results}),
    ]
    sections = [first, Section("The traffic to come, if these rates are true", coming)]
    return Report(study, "Your A/B test", paragraphs, sections, palette)


def _share(key: str, header: str, decimals: int = 2) -> Column:
    return Column(key, header, decimals, percent=True)


def _given_rates(study: AbStudy) -> Table:
    rates = np.array(study.config.rates)
    lifts = rates / (rates[0] or np.nan) - 1
    rows = list(zip(study.config.names, rates.tolist(), [None, *lifts[1:].tolist()], strict=True))
    columns = [_VARIANT, _share("rate", "Rate"), _share("lift", "Lift", 1)]
    return Table("variants", "The rates given. Intervals need counts.", columns, rows)


def _rates(study: AbStudy) -> Table:
    counts, evidence = study.counts, study.evidence
    values = {
        _VARIANT: study.config.names,
        Column("visitors", "Visitors"): np.sum(counts.visitors, axis=0).tolist(),
        Column("conversions", "Conversions"): np.sum(counts.conversions, axis=0).tolist(),
        _share("rate", "Rate"): evidence.observed.tolist(),
        _share("rate_low", "From"): evidence.observed_intervals[:, 0].tolist(),
        _share("rate_high", "To"): evidence.observed_intervals[:, 1].tolist(),
    }
    caption = "Observed rates, with 95% posterior intervals from a flat prior."
    if len(counts.visitors) > 1:
        values[_share("rate_within_periods", "Rate within periods")] = evidence.rates.tolist()
        caption += " Those pool all periods, so compare variants by the last column."
    return Table("variants", caption, list(values), list(zip(*values.values(), strict=True)))


def _lifts(study: AbStudy) -> Table:
    names, evidence = study.config.names, study.evidence
    control = study.counts.control
    columns = [
        _VARIANT,
        _share("lift", "Lift", 1),
        _share("lift_low", "From", 1),
        _share("lift_high", "To", 1),
        _share("chance_best", "Chance of being best", 1),
        _share("next_batch", "Next batch", 1),
    ]
    lifts = np.column_stack([evidence.lifts, evidence.lift_intervals]).tolist()
    lifts[control] = [None] * 3
    shares = np.array([percentages(evidence.chances), percentages(study.next_split)]).T / 100
    rows = [
        [name, *lift, *two] for name, lift, two in zip(names, lifts, shares.tolist(), strict=True)
    ]
    caption = f"Lift over the control, {names[control]}, with 95% intervals."
    return Table("lifts", caption, columns, rows)


def _chart(study: AbStudy) -> Chart:
    names, evidence = study.config.names, study.evidence
    control, y = study.counts.control, np.arange(len(names))

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2, sharey=True)
        others = y != control
        left.hlines(y[others], *evidence.lift_intervals[others].T, color=figures.INK)
        left.plot(evidence.lifts, y, "o", color=figures.INK)
        left.axvline(0, color="#888888", linewidth=0.8)
        left.set_yticks(y, [figures.label_text(name) for name in names])
        left.set(xlabel="Lift over the control", ylim=(len(y) - 0.5, -0.5))
        right.barh(y, evidence.chances, 0.6, color=figures.INK)
        right.set(xlabel="Chance of being best", xlim=(0, 1))
        for axes in (left, right):
            figures.percent_axis(axes.xaxis)
            axes.grid(axis="y", visible=False)

    caption = "Each variant's lift with its 95% interval, and its chance of being the best."
    return Chart("variants", caption, draw, (9, 1.2 + 0.3 * len(names)))


def _agents(study: AbStudy) -> Table:
    columns = [
        AGENT,
        Column("gain", "More conversions"),
        _share("optimal_share", "Traffic on the best", 1),
        _share("picks_best", "Picks the best variant", 1),
        _share("picks_best_change", "Change from fixed", 1),
    ]
    rows: list[list[Value]] = [
        [
            agent,
            None if agent == FIXED else study.gain(agent),
            result.estimate("optimal_share"),
            result.estimate("picks_best"),
            None if agent == FIXED else result.minus(study.results[FIXED], "picks_best"),
        ]
        for agent, result in study.results.items()
    ]
    caption = f"Each agent against a fixed split, over {counted(study.config.visitors, 'visitor')}."
    return Table("agents", caption, columns, rows)
