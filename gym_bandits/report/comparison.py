"""The report of ``compare``."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from gym_bandits.core.checks import shown
from gym_bandits.experiments import Comparison, Estimate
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
from gym_bandits.run.results import CURVES, Result, Results, leaders, ranking

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def comparison_report(study: Comparison) -> Report:
    """Say which agent does best, and how sure that is."""
    config, palette, unit = study.config, Palette(study), study.config.unit

    def chart(name: str, caption: str, *curves: str) -> Chart:
        panels = {curve: curve_title(curve, unit) for curve in curves}
        bands = (0.1, 0.9) if config.quantiles else None
        if bands and any("cumulative" in curve for curve in curves):
            caption += " The bands around the totals hold the middle 80% of runs."
        return curve_chart(
            name, caption, study, panels, unit, palette, bands, config.curve_steps == "log"
        )

    time: list[Item] = [chart("reward", "Reward over time.", "cumulative_reward", "reward")]
    if has_regret(study):
        time = [
            chart("regret", "Regret over time.", "cumulative_regret", "regret"),
            chart("optimal_share", "Best choices, and reward.", "optimal_share", "reward"),
        ]
    time += [
        curve_data("curves", {"": study}),
        Data("runs", ["agent", "run", *_PER_RUN], lambda: _run_rows(study)),
    ]
    notes = [method(config, study), *env_notes(config)]
    sections = [Section("Ranking", [ranking_table(study), *notes]), Section("Over time", time)]
    return Report(study, f"Agents on {config.env}", [verdict(study)], sections, palette)


def has_regret(results: Results) -> bool:
    """Return whether the env's means were known."""
    return all(result.has_regret for result in results.values())


def method(config: EnvStudyConfig, results: Results) -> str:
    """Say what was run, and what the figures mean."""
    meaning = (
        "Regret is the expected reward lost against always choosing the best arm."
        if has_regret(results)
        else "The env's means are unknown, so there is no regret, and agents are ranked by reward."
    )
    return (
        f"{counted(config.n_runs, 'run')} of {counted(config.horizon, config.unit)} on "
        f"{env_text(config)}, seed {config.seed}. In each run every agent's env has the same seed, "
        f"so differences are paired. {meaning} ± is one standard error."
    )


def env_notes(config: EnvStudyConfig) -> list[str]:
    """Return what must be said of the env's data, and of defaults that followed its rewards."""
    notes = [config.note.strip()] if config.note else []
    if config.scale is not None:
        low, width = config.scale
        used = [
            f"{label} has {listed(f'{key}={_number(value)}' for key, value in values.items())}"
            for label, values in config.scaled.items()
        ]
        notes.append(
            f"Defaults follow the scale of the rewards, taken as {low:.12g} to {low + width:.12g}: "
            f"{'; '.join(used)}."
        )
    return notes


def _number(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def curve_title(curve: str, unit: str) -> str:
    """Return the axis label of one of ``CURVES``."""
    titles = {"optimal_share": "Share on a best arm", "reward": "Average reward"}
    titles |= {"regret": f"Regret per {unit}"}
    return titles.get(curve, curve.replace("cumulative_", "Total "))


_PER_RUN = ("total_regret", "total_reward", "optimal_share")


def _run_rows(results: Results) -> Iterator[Sequence[Any]]:
    for label, result in results.items():
        columns = [result.per_run[name].tolist() for name in _PER_RUN]
        for run, values in enumerate(zip(*columns, strict=True)):
            yield label, run, *values


def env_text(config: EnvStudyConfig) -> str:
    """Return an env's id with the arguments that were given."""
    kwargs = config.env_kwargs.items()
    given = ", ".join(
        f"your {k}"
        if isinstance(v, dict) and "digest" in v
        else f"{k}={shown(v) if isinstance(v, list) else v}"
        for k, v in kwargs
    )
    return f"{config.env} ({given})" if given else config.env


def verdict(results: Results) -> str:
    """Name the best agent, or those that the runs cannot tell apart."""
    best, *tied = leaders(results)
    score, by_regret = results[best].estimate(), has_regret(results)
    if len(results) == 1:
        return f"{best} has a mean total {'regret' if by_regret else 'reward'} of {score}."
    lead = f"{best} has the {'least total regret' if by_regret else 'most total reward'}, {score}"
    if tied and all(shortfall(results[label], results[best])[:2] == (0, 0) for label in tied):
        return f"{lead}, exactly tied with {listed(tied)}."
    if tied:
        return f"{lead}, but {counted(score.n, 'run')} cannot tell it from {listed(tied, 'or')}."
    second = ranking(results)[1]
    gap = shortfall(results[second], results[best])
    return f"{lead}, which is {gap} {'less' if by_regret else 'more'} than {second}."


def shortfall(result: Result, best: Result) -> Estimate:
    """Return how much more regret, or less reward, an agent has than the best one."""
    return result.minus(best) if result.has_regret else best.minus(result)


def ranking_table(results: Results) -> Table:
    """Return each agent's means, and its paired difference from the best."""
    reward = Column("total_reward", "Total reward")
    if has_regret(results):
        measures = [
            Column("total_regret", "Total regret"),
            Column("optimal_share", "Share on a best arm", percent=True),
            reward,
        ]
        gap = Column("regret_above_best", "Extra regret vs best")
    else:
        measures, gap = [reward], Column("reward_below_best", "Reward lost vs best")
    order, rows = ranking(results), []
    for label in order:
        first, *rest = (results[label].estimate(column.key) for column in measures)
        behind = shortfall(results[label], results[order[0]]) if label != order[0] else None
        rows.append([label, first, behind, *rest])
    columns = [AGENT, measures[0], gap, *measures[1:]]
    return Table("summary", "Means over runs, the best agent first.", columns, rows)


def curve_chart(
    name: str,
    caption: str,
    results: Results,
    panels: Mapping[str, str],
    unit: str,
    palette: Palette,
    quantiles: tuple[float, float] | None = None,
    logx: bool = False,
) -> Chart:
    """Return a figure with a panel for each ``{curve: axis label}``."""

    def draw(figure: "Figure") -> None:
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (curve, title) in zip(row, panels.items(), strict=True):
            axes.set(
                xlabel=f"{unit.capitalize()}s", ylabel=title, xscale="log" if logx else "linear"
            )
            figures.curves(axes, results, curve, palette, quantiles if "cumul" in curve else None)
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
    return Data(name, [*(["setting"] if named else []), "agent", "pulls", *keys], rows)
