"""Drawing: the house style, and the marks that several reports use."""

import io
import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.checks import are_numbers
from gym_bandits.core.text import printable
from gym_bandits.report.document import Chart
from gym_bandits.report.palette import Palette
from gym_bandits.run.registry import FIXED
from gym_bandits.run.results import CURVES, Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, FigureBase

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # users' $x$ stays text
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,  # journals ask for TrueType
    "svg.hashsalt": "gym-bandits",  # the same figure gives the same file
}
FORMATS: dict[str, Any] = {  # with the metadata that would make each file differ
    "png": {"Software": None},
    "pdf": {"CreationDate": None},
    "svg": {"Date": None},
}
_SMOOTHED = 120  # the points that are drawn of a noisy curve
_LONGEST_LABEL = 48
_MOST_TICKS, _TICK_ROOM = 14, 36  # labelled values on an axis, and characters that fit side by side
MISSING_FONTS = "Some characters in the figures are boxes, because no installed font has them."
INK = "#3B4F63"  # for marks that stand for no agent
GUIDE = "#888888"  # for lines of reference


def render(chart: Chart, formats: Iterable[str]) -> tuple[dict[str, bytes], bool]:
    """Draw a chart in some formats, leaving matplotlib's global state as it was.

    Returns:
        The files' content by format, and whether every character has a font.
    """
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # that is said once, in words
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            plain_log_ticks(axis)
        has_fonts, files = use_installed_fonts(figure), {}
        for name in formats:
            figure.savefig(content := io.BytesIO(), format=name, dpi=150, metadata=FORMATS[name])
            files[name] = content.getvalue()
    return files, has_fonts


def label_text(text: str) -> str:
    """Return users' text, cut to fit a figure."""
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def curve_title(curve: str, unit: str) -> str:
    """Return the axis label of one of ``CURVES``."""
    titles = {"optimal_share": "Share on a best arm", "reward": "Average reward"}
    titles |= {"regret": f"Regret per {unit}"}
    return titles.get(curve, curve.replace("cumulative_", "Total "))


def line_style(palette: Palette, label: str) -> dict[str, Any]:
    """Return the keyword arguments of a label's lines."""
    return {"color": palette.colour(label), "linestyle": palette.dashes(label)}


def band(axes: "Axes", x: ArrayLike, mean: ArrayLike, error: ArrayLike, **style: Any) -> None:
    """Draw a line in a band of two standard errors."""
    mean, reach = np.asarray(mean), 2 * np.nan_to_num(error)
    axes.plot(x, mean, **{"marker": "o" if mean.size == 1 else "", **style})
    step: Any = "pre" if style.get("drawstyle") == "steps-pre" else None
    axes.fill_between(
        x, mean - reach, mean + reach, color=style["color"], alpha=0.13, lw=0, step=step
    )


def curves(
    axes: "Axes",
    results: Results,
    name: str,
    palette: Palette,
    quantiles: tuple[float, float] | None = None,
    smooth: bool = True,
) -> None:
    """Draw one of the agents' curves, in bands of two standard errors or of two quantiles."""
    for label, result in results.items():
        (pulls, mean, error), style = result.curve(name), line_style(palette, label)
        if smooth and name in CURVES[:3] and len(pulls) > 4 * _SMOOTHED:
            pulls, mean, error = _smoothed(pulls, mean, error)
        band(axes, pulls, mean, 0 * error if quantiles else error, lw=1.2, label=label, **style)
        if quantiles:
            low, high = result.quantiles(name, quantiles)
            axes.fill_between(pulls, low, high, color=style["color"], alpha=0.13, lw=0)
    if axes.get_xscale() == "linear":
        axes.set_xlim(left=0)
    if name == "optimal_share":
        percent_axis(axes.yaxis)
    if axes.get_yscale() == "linear" and "reward" not in name:
        start_at_zero(axes)
        if name == "optimal_share":
            axes.set_ylim(0, 1.02)
        if name == "cumulative_regret":
            leave_off_the_scale(axes, {k: r.curve(name).mean[-1] for k, r in results.items()})


def _smoothed(pulls: Ints, mean: Floats, error: Floats) -> tuple[Any, Any, Any]:
    """Average neighbouring points, the more the later, so that noise does not hide the dashes."""
    starts = np.unique((np.linspace(0, 1, _SMOOTHED, endpoint=False) ** 2 * len(pulls)).astype(int))
    weights = np.diff(pulls, prepend=0)
    total = np.add.reduceat(weights, starts)
    x, y, spread = (
        np.add.reduceat(weights * each, starts) / total for each in (pulls, mean, error)
    )
    return x, y, spread


def start_at_zero(axes: "Axes") -> None:
    """Let the y axis begin at 0, unless a line goes below that, as regret against one arm can."""
    if any(np.min(line.get_ydata(), initial=0) < 0 for line in axes.lines):
        axes.axhline(0, color=GUIDE, linewidth=0.6, zorder=0)
    else:
        axes.set_ylim(bottom=0)


def leave_off_the_scale(axes: "Axes", heights: Mapping[str, float]) -> None:
    """Let the line of ``uniform`` leave the figure where it would squeeze the others."""
    others = [height for label, height in heights.items() if label != FIXED]
    if FIXED in heights and others and 0 < 1.5 * max(others) < heights[FIXED]:
        axes.set_ylim(top=1.25 * max(others))
        text = f"{FIXED} reaches {heights[FIXED]:,.{0 if heights[FIXED] > 10 else 2}f}"
        axes.text(0.99, 0.99, text, color=GUIDE, ha="right", va="top", transform=axes.transAxes)


def true_spacing(axes: "Axes", values: Sequence[Any]) -> Sequence[Any]:
    """Give the x axis a scale that suits a parameter's values, and return their positions."""
    if not are_numbers(values):
        places = range(0, len(values), -(-len(values) // _MOST_TICKS))
        texts = [label_text(str(values[i])) for i in places]
        is_crowded = len(texts) * (max(map(len, texts)) + 2) > _TICK_ROOM
        slant: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(places, texts, parse_math=False, **(slant if is_crowded else {}))
        return range(len(values))
    positive = [value for value in values if value > 0]
    if min(values) >= 0 and len(positive) > 1 and max(positive) >= 20 * min(positive):
        if len(positive) < len(values):
            axes.set_xscale(
                "symlog", linthresh=10 ** np.floor(np.log10(min(positive))), linscale=0.8
            )
        else:
            axes.set_xscale("log")
        axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    return values


def plain_log_ticks(axis: Any) -> None:
    """Label a logarithmic axis with plain numbers, since text here is never read as mathematics."""
    from matplotlib.ticker import LogLocator, NullFormatter

    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axis.set_major_formatter(
            lambda value, _: f"{value:,.0f}" if 1e3 <= value < 1e9 else f"{value:g}"
        )
        axis.set_minor_formatter(NullFormatter())


def percent_axis(axis: Any) -> None:
    """Label an axis of shares in percent."""
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def legend(figure: "Figure", labels: Iterable[str], palette: Palette) -> None:
    """Put one legend under all of a figure's panels."""
    from matplotlib.lines import Line2D

    labels = list(labels)
    texts = [label_text(label) for label in labels]
    handles = [Line2D([], [], linewidth=1.8, **line_style(palette, label)) for label in labels]
    columns = max(int(figure.get_figwidth() * 13 // (max(map(len, texts)) + 10)), 1)
    figure.legend(
        handles,
        texts,
        loc="outside lower center",
        ncols=min(columns, len(labels)),
        handlelength=3.2,
    )


def grid_shape(n_panels: int) -> tuple[int, int]:
    """Return the rows and columns of a figure with so many panels."""
    across = 2 if n_panels == 4 else min(n_panels, 3)
    return -(-n_panels // across), across


def intervals(
    axes: "Axes", names: Sequence[str], estimates: ArrayLike, ends: Floats, line: float = 0
) -> None:
    """Draw a row for each name, with its estimate and its ``(n, 2)`` ends, around a line."""
    y = np.arange(len(names))
    axes.hlines(y, ends[:, 0], ends[:, 1], color=INK)
    axes.plot(estimates, y, "o", color=INK)
    axes.axvline(line, color=GUIDE, linewidth=0.8)
    axes.set_yticks(y, [label_text(name) for name in names], parse_math=False)
    axes.set_ylim(len(y) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)


def use_installed_fonts(figure: "FigureBase") -> bool:
    """Give each text the fonts that it needs, and return whether all its characters have one."""
    from matplotlib.text import Text

    is_whole = True
    for text in figure.findobj(Text):
        found = [_family_with(c) for c in dict.fromkeys(text.get_text()) if not c.isascii()]
        if families := [family for family in dict.fromkeys(found) if family]:
            text.set_fontfamily([*text.get_fontfamily(), *families])
        is_whole &= None not in found
    if not is_whole:
        _say_so()
    return is_whole


@cache
def _say_so() -> None:
    logging.getLogger("gym_bandits").warning(MISSING_FONTS)


@cache
def _family_with(character: str) -> str | None:
    from matplotlib import font_manager

    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    for font in sorted(
        upright, key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name)
    ):
        if "Last Resort" not in font.name and ord(character) in _characters(font.fname):
            return font.name
    return None


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # the font has gone since matplotlib listed it
        return frozenset()
