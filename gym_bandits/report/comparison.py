"""The report of ``compare``."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gym_bandits.experiments import Comparison
from gym_bandits.experiments.config import EnvStudyConfig
from gym_bandits.report import figures
from gym_bandits.report.document import (
    AGENT,
    Chart,
    Column,
    Data,
    Item,
    Report,
    Section,
    Table,
    counted,
    listed,
)
from gym_bandits.report.palette import Palette
from gym_bandits.run.results import CURVES, Results, leaders, ranking

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def comparison_report(study: Comparison) -> Report:
    """Say which agent has the least regret, and how sure that is."""
    config, palette = study.config, Palette(study)
    unit = config.unit
    method = (
        f"{counted(config.n_runs, 'run')} of {counted(config.horizon, unit)} on "
        f"{env_text(config)}, seed {config.seed}. In each run every agent meets the same "
        "bandit and the same noise, so differences are paired. Regret is the expected reward lost "
        "against always choosing the best arm; ± is one standard error."
    )
    panels = {"cumulative_regret": "Total regret", "regret": f"Regret per {unit}"}
    time: list[Item] = [
        curve_chart("regret", "Regret over time.", study, panels, unit, palette),
        curve_chart(
            "optimal_share",
            f"How often a {unit} goes to a best arm.",
            study,
            {"optimal_share": "Share on a best arm"},
            unit,
            palette,
        ),
        curve_data("curves", {"": study}),
        Data("runs", ["agent", "run", *_PER_RUN], lambda: _run_rows(study)),
    ]
    notes = [method, config.note] if config.note else [method]
    sections = [Section("Ranking", [ranking_table(study), *notes]), Section("Over time", time)]
    return Report(study, f"Agents on {config.env}", [verdict(study)], sections, palette)


_PER_RUN = ("total_regret", "total_reward", "optimal_share")


def _run_rows(results: Results) -> Iterator[Sequence[Any]]:
    for label, result in results.items():
        columns = [result.per_run[name].tolist() for name in _PER_RUN]
        for run, values in enumerate(zip(*columns, strict=True)):
            yield label, run, *values


def env_text(config: EnvStudyConfig) -> str:
    """Return an env's id with the arguments that were given."""
    kwargs = config.env_kwargs.items()
    given = ", ".join("your records" if k == "records" else f"{k}={v}" for k, v in kwargs)
    return f"{config.env} ({given})" if given else config.env


def verdict(results: Results) -> str:
    """Name the agent of least regret, or those that the runs cannot tell apart."""
    best, *tied = leaders(results)
    regret = results[best].estimate()
    if len(results) == 1:
        return f"{best} has a mean total regret of {regret}."
    lead = f"{best} has the least total regret, {regret}"
    if tied:
        return f"{lead}, but {counted(regret.n, 'run')} cannot tell it from {listed(tied, 'or')}."
    second = ranking(results)[1]
    return f"{lead}: {results[second].minus(results[best])} less than {second}."


def ranking_table(results: Results) -> Table:
    """Return the three criteria, and each agent's paired difference from the best."""
    columns = [
        AGENT,
        Column("total_regret", "Total regret"),
        Column("regret_above_best", "Extra regret vs best"),
        Column("optimal_share", "Share on a best arm", percent=True),
        Column("total_reward", "Total reward"),
    ]
    order = ranking(results)
    rows = [
        [
            label,
            results[label].estimate(),
            results[label].minus(results[order[0]]) if label != order[0] else None,
            results[label].estimate("optimal_share"),
            results[label].estimate("total_reward"),
        ]
        for label in order
    ]
    return Table("summary", "Means over runs, least regret first.", columns, rows)


def curve_chart(
    name: str,
    caption: str,
    results: Results,
    panels: Mapping[str, str],
    unit: str,
    palette: Palette,
) -> Chart:
    """Return a figure with a panel for each ``{curve: axis label}``."""

    def draw(figure: "Figure") -> None:
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (curve, title) in zip(row, panels.items(), strict=True):
            figures.curves(axes, results, curve, palette)
            axes.set(xlabel=f"{unit.capitalize()}s", ylabel=title)
        figures.legend(figure, results, palette)

    return Chart(name, caption, draw, (9, 3.8 + 0.1 * len(results)))


def curve_data(name: str, parts: Mapping[str, Results]) -> Data:
    """Return every curve's points. Parts with a name get a column for it."""
    named = any(parts)

    def rows() -> Iterator[Sequence[Any]]:
        for part, results in parts.items():
            for label, result in results.items():
                series = [values.tolist() for curve in CURVES for values in result.curve(curve)[1:]]
                for point in zip(result.pulls.tolist(), *series, strict=True):
                    yield (part, label, *point) if named else (label, *point)

    keys = [key for curve in CURVES for key in (curve, f"{curve}_error")]
    return Data(name, ["setting"] * named + ["agent", "pulls", *keys], rows)
