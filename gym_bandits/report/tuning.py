"""The report of ``tune``."""

from typing import TYPE_CHECKING

import numpy as np

from gym_bandits.experiments import Tuning
from gym_bandits.experiments.tuning import are_numbers
from gym_bandits.report import figures
from gym_bandits.report.comparison import env_text, ranking_table, verdict
from gym_bandits.report.document import (
    Chart,
    Column,
    Item,
    Report,
    Section,
    Table,
    Value,
    counted,
    listed,
)
from gym_bandits.report.palette import Palette
from gym_bandits.run.results import ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def tuning_report(study: Tuning) -> Report:
    """Say what to use, and how far the choice can be trusted."""
    config = study.config
    choices = {label: study.choice(label) for label in study.searches}
    fresh = {choices[label].spec: result for label, result in study.fresh.items()}
    palette = Palette(fresh)
    answer = [f"On fresh runs, {verdict(fresh)}"]
    for choice in [choices[label] for label in ranking(study.fresh)]:
        doubts = []
        if choice.at_edge:
            doubts.append(
                f"its best {listed(choice.at_edge)} lies at the edge of the grid, so widen that "
                "if the parameter can go further"
            )
        if choice.tied:
            doubts.append(f"the runs cannot tell it from {listed(choice.tied, 'or')}")
        if doubts:
            answer.append(f"{choice.spec}: {'; and '.join(doubts)}.")
    answer.append(f"Use: {study.best}")
    method = (
        f"Parameters are chosen for the least total regret on {counted(config.n_runs, 'run')} "
        f"of {env_text(config)}. The chosen ones are then run on as many fresh ones, those of "
        f"compare with seed {config.seed}; ± is one standard error."
    )
    search: list[Item] = [_candidates(study)]
    if any(s.grid for s in study.searches.values()):
        search.insert(0, _chart(study, palette))
    notes = [config.note] if config.note else []
    sections = [
        Section("The search", search),
        Section("On fresh runs", [ranking_table(fresh), method, *notes]),
    ]
    return Report(study, f"Tuning on {config.env}", answer, sections, palette)


def _candidates(study: Tuning) -> Table:
    columns = [
        Column("spec", "Candidate"),
        Column("total_regret", "Total regret"),
        Column("regret_above_chosen", "Extra regret vs chosen"),
    ]
    rows: list[list[Value]] = []
    for label in study.searches:
        results, best = study.searched(label), study.choice(label).spec
        for spec, result in results.items():
            rows.append(
                [spec, result.estimate(), None if spec == best else result.minus(results[best])]
            )
    return Table("search", "Every candidate, on the tuning runs.", columns, rows, len(rows) > 30)


def _chart(study: Tuning, palette: Palette) -> Chart:
    panels = [(label, name) for label, search in study.searches.items() for name in search.grid]
    across = min(len(panels), 3)
    down = -(-len(panels) // across)

    def draw(figure: "Figure") -> None:
        for i, (label, name) in enumerate(panels):
            _panel(figure.add_subplot(down, across, i + 1), study, label, name, palette)

    caption = (
        "Regret against each parameter on the tuning runs, with any others at their best. The ring "
        "marks the choice."
    )
    return Chart("search", caption, draw, (max(3.1 * across, 6), 0.6 + 2.8 * down))


def _panel(axes: "Axes", study: Tuning, label: str, name: str, palette: Palette) -> None:
    search, choice, results = study.searches[label], study.choice(label), study.searched(label)
    values = list(search.grid[name])
    specs = [search.spec({**choice.parameters, name: value}) for value in values]
    mean, error, _ = np.array([results[spec].estimate() for spec in specs]).T
    x, best = range(len(values)), specs.index(choice.spec)
    figures.band(axes, x, mean, error, marker=".", color=palette.colour(choice.spec))
    axes.plot(best, mean[best], "o", color="black", mfc="none", markersize=10)
    ticks = [f"{v:g}" if are_numbers(values) else figures.label_text(str(v)) for v in values]
    every = -(-len(values) // 12)
    axes.set_xticks(x[::every], ticks[::every], rotation=45, ha="right", rotation_mode="anchor")
    axes.set(title=figures.label_text(label), xlabel=name, ylabel="Total regret", ylim=(0, None))
