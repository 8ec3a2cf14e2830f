"""Drawing: the house style, and the marks that several reports use."""

import io
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gym_bandits.core.text import printable
from gym_bandits.report.document import Chart
from gym_bandits.report.palette import Palette
from gym_bandits.run.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
}
_LONGEST_LABEL = 48
INK = "#3B4F63"  # for marks that stand for no agent
GUIDE = "#888888"  # for lines of reference


def as_png(chart: Chart) -> bytes:
    """Draw a chart, leaving matplotlib's global state as it was."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=chart.size, layout="constrained")
        chart.draw(figure)
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
    return png.getvalue()


def label_text(text: str) -> str:
    """Return users' text, cut to fit a figure."""
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def line_style(palette: Palette, label: str) -> dict[str, Any]:
    """Return the keyword arguments of a label's lines."""
    return {"color": palette.colour(label), "linestyle": "--" if palette.is_dashed(label) else "-"}


def band(axes: "Axes", x: ArrayLike, mean: ArrayLike, error: ArrayLike, **style: Any) -> None:
    """Draw a line in a band of two standard errors."""
    mean, reach = np.asarray(mean), 2 * np.nan_to_num(error)
    axes.plot(x, mean, **{"marker": "o" if mean.size == 1 else "", **style})
    step: Any = "pre" if style.get("drawstyle") == "steps-pre" else None
    axes.fill_between(
        x, mean - reach, mean + reach, color=style["color"], alpha=0.13, lw=0, step=step
    )


def curves(axes: "Axes", results: Results, name: str, palette: Palette) -> None:
    """Draw one of the agents' curves."""
    for label, result in results.items():
        band(axes, *result.curve(name), linewidth=1.1, **line_style(palette, label))
    axes.set_xlim(left=0)
    if name == "optimal_share":
        axes.set_ylim(0, 1.02)
        percent_axis(axes.yaxis)
    elif "regret" in name:
        axes.set_ylim(bottom=0)


def percent_axis(axis: Any) -> None:
    """Label an axis of shares in percent."""
    axis.set_major_formatter(lambda share, _: f"{100 * share:g}%")


def legend(figure: "Figure", labels: Iterable[str], palette: Palette) -> None:
    """Put one legend under all of a figure's panels."""
    from matplotlib.lines import Line2D

    labels = list(labels)
    texts = [label_text(label) for label in labels]
    handles = [Line2D([], [], linewidth=2.2, **line_style(palette, label)) for label in labels]
    columns = max(int(figure.get_figwidth() * 13 // (max(map(len, texts)) + 8)), 1)
    figure.legend(handles, texts, loc="outside lower center", ncols=min(columns, len(labels)))
