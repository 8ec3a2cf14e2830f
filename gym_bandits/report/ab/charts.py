"""The figures of an A/B test's lifts."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.experiments import AbStudy
from gym_bandits.report import figures
from gym_bandits.report.document import Chart, Data, Item

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LOOKS, _MOST_PANELS = 60, 6
_FAR = 1e3  # where an interval without an end is drawn to


def charts(study: AbStudy) -> list[Item]:
    """Return the lifts over time where there are periods, and the variants side by side."""
    over_time = _over_time(study) if study.evidence.n_periods > 1 else []
    return [*over_time, _side_by_side(study)]


def _limits(lifts: Floats, intervals: Floats) -> tuple[float, float]:
    """Return axis limits that hold zero, the lifts and the intervals' finite ends."""
    shown = np.concatenate([[-0.01, 0.01], lifts.ravel(), intervals.ravel().clip(max=3)])
    low, high = shown[np.isfinite(shown)].min(), shown[np.isfinite(shown)].max()
    return low - 0.05 * (high - low), high + 0.05 * (high - low)


def _over_time(study: AbStudy) -> list[Item]:
    evidence, names = study.evidence, study.config.names
    looks = np.unique(np.linspace(1, evidence.n_periods, _MOST_LOOKS).round().astype(int))
    labels = study.counts.periods or tuple(map(str, range(1, evidence.n_periods + 1)))
    likely = np.argsort(-evidence.chances, kind="stable")
    variants = np.sort(likely[likely != evidence.control][:_MOST_PANELS])
    picked = [evidence.control, *variants]

    def history() -> Floats:
        """The lift and its two ends, as (3, variants, looks)."""
        earlier = [evidence.part(n, picked) for n in looks]
        return (
            np.array([[each.lifts, *each.lift_intervals.T] for each in earlier])
            .T[1:]
            .swapaxes(0, 1)
        )

    def draw(figure: "Figure") -> None:
        lifts, low, high = history()
        grid: Any = figure.subplots(n_rows, n_columns, sharex=True, sharey=True, squeeze=False)
        for i, axes in enumerate(grid.flat[: len(variants)]):
            known = ~np.isnan(lifts[i])
            axes.fill_between(
                looks, low[i], high[i].clip(max=_FAR), known, color=figures.INK, alpha=0.15, lw=0
            )
            axes.plot(looks, lifts[i], marker=".", color=figures.INK)
            axes.axhline(0, color=figures.GUIDE, linewidth=0.8)
            axes.set_title(figures.label_text(names[variants[i]]))
            ticks = np.unique(np.linspace(1, looks[-1], 6 - n_columns).round().astype(int))
            texts = [figures.label_text(labels[tick - 1]) for tick in ticks]
            axes.set_xticks(
                ticks,
                texts,
                rotation=30 if n_columns > 1 and len(texts[0]) > 5 else 0,
                size="small",
            )
            figures.percent_axis(axes.yaxis)
        for axes in grid.flat[len(variants) :]:
            axes.set_visible(False)
        later = np.array([low, high])[..., len(looks) // 3 :]  # the first looks say little
        grid[0, 0].set_ylim(_limits(lifts[:, len(looks) // 3 :], later))
        figure.supxlabel("Period", size="medium")
        figure.supylabel(f"Lift over {figures.label_text(names[evidence.control])}", size="medium")

    def rows() -> list[list[Any]]:
        values = history().transpose(1, 2, 0).tolist()
        return [
            [names[k], labels[look - 1], *three]
            for k, path in zip(variants, values, strict=True)
            for look, three in zip(looks, path, strict=True)
        ]

    n_rows, n_columns = figures.grid_shape(len(variants))
    caption = "The lift and its 95% interval, as they stood after each period."
    if evidence.rule.final:
        caption += " Only the last interval is valid for a decision."
    if len(variants) < len(names) - 1:
        caption += f" These are the {len(variants)} variants most likely to be the best."
    keys = ["variant", "period", "lift", "lift_low", "lift_high"]
    size = (9, 1 + 2.6 * n_rows)
    return [Chart("lift_over_time", caption, draw, size), Data("lift_over_time", keys, rows)]


def draw_lifts(study: AbStudy, axes: "Axes") -> None:
    """Draw each variant's lift with its interval."""
    names, evidence = study.config.names, study.evidence
    figures.intervals(axes, names, evidence.lifts, evidence.lift_intervals.clip(max=_FAR))
    axes.set(xlabel="Lift over the control", xlim=_limits(evidence.lifts, evidence.lift_intervals))
    figures.percent_axis(axes.xaxis)


def _side_by_side(study: AbStudy) -> Chart:
    names = study.config.names

    def draw(figure: "Figure") -> None:
        left, right = figure.subplots(1, 2, sharey=True)
        draw_lifts(study, left)
        right.barh(range(len(names)), study.evidence.chances, 0.6, color=figures.INK)
        right.set(xlabel="Chance of being best", xlim=(0, 1))
        figures.percent_axis(right.xaxis)
        right.grid(axis="y", visible=False)

    caption = "Each variant's lift with its 95% interval, and its chance of being the best."
    return Chart("variants", caption, draw, (9, 1.2 + 0.3 * len(names)))
