"""The report of ``run_suite``."""

import csv
import re
import textwrap
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.experiments.standard.study import Suite
from gym_bandits.experiments.standard.tasks import TASKS
from gym_bandits.report.document import (
    AGENT,
    Chart,
    Column,
    Item,
    Note,
    Report,
    Section,
    Table,
    listed,
    report_of,
    tidy,
)
from gym_bandits.report.figures import label_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BEST = Path(__file__).with_name("best.csv")  # which benchmarks/leaderboard.py writes
_TASK, _SCORE = Column("task", "Task"), Column("score", "Score", 3)
_CAPTION = "Scores: 0 is uniform play, and 1 the oracle. A task not played is blank."
_METHOD = (
    "A score is 1 − the agent's mean regret / that of uniform play on the same runs. So 0 is "
    "uniform play, and 1 always pulls the best arm; against the adversary, the best fixed arm. "
    "± is one standard error. A task that an agent cannot play counts as 0 in its overall score."
)


@report_of.register
def suite_report(study: Suite) -> Report:
    """Give each agent's overall score, and its weakest task."""
    config, labels, best = study.config, study.ranking(), _best(study.config.version)

    def cell(label: str, task: str) -> Any:
        return study.score(label, task) if label in study.parts[task] else None

    def draw(figure: "Figure") -> None:
        _heat_map(study, figure.add_subplot())

    grid = [[task, *(cell(label, task) for label in labels)] for task in config.tasks]
    grid.append([_mean_of(study), *map(study.score, labels)])
    columns = [_TASK, *(Column(f"{label} score", label, 3) for label in labels)]
    rows = [
        [task, label, score, score.n, study.reasons.get(label, {}).get(task)]
        for task in config.tasks
        for label in labels
        for score in [study.score(label, task)]
    ]
    more = Column("n_runs", "Runs"), Column("reason", "Why it cannot play")
    size = max(1.6 + 0.9 * len(labels), 4.5), 1.7 + 0.27 * len(config.tasks)
    items: list[Item] = [
        Chart("scores", "Each agent's score on each task, the best agent first.", draw, size),
        Table("summary", _CAPTION, columns, grid),
        *(text for label in labels for text in _refusals(label, study.reasons.get(label, {}))),
        Note(_METHOD),
        Table(
            "tasks", "The tasks.", [_TASK, Column("summary", "Is")], [*config.tasks.items()], True
        ),
        Table("scores", "Every score.", [_TASK, AGENT, _SCORE, *more], rows, True),
    ]
    values = {"mean_scores": {label: tidy(study.score(label).mean) for label in labels}}
    answer = [_verdict(study, label, best) for label in labels]
    title, sections = f"The standard suite, version {config.version}", [Section("Scores", items)]
    return Report(
        study, title, answer, sections, main_plot=partial(_heat_map, study), values=values
    )


def _mean_of(study: Suite) -> str:
    """Only the mean of all tasks is the overall score."""
    return "overall" if len(study.parts) == len(TASKS) else "mean"


def _best(version: int) -> dict[str, dict[str, str]]:
    """Return the leaderboard's best built-in agent on each task."""
    rows = csv.DictReader(BEST.read_text(encoding="utf-8").splitlines())
    return {row["task"]: row for row in rows if int(row["version"]) == version}


def _verdict(study: Suite, label: str, best: dict[str, dict[str, str]]) -> str:
    played, mean, n_tasks = study.played(label), study.score(label), len(study.parts)
    if not played:
        return f"{label} can play none of these tasks."
    task = min(played, key=lambda task: study.score(label, task).mean)
    text = f"{label} scores {mean.text(3)} "
    if n_tasks == 1:
        text += f"on {task}"
    else:
        text += "overall" if n_tasks == len(TASKS) else "on average over the tasks chosen"
        text += f", and plays {len(played)} of {n_tasks}. "
        text += f"Its weakest task is {task}, with {study.score(label, task).text(3)}"
    if task in best:
        agent, score = best[task]["agent"], float(best[task]["score"])
        text += f", where the leaderboard's best built-in agent, {agent}, has {score:.2f}"
    if mean.n < study.config.n_runs:
        text += f". As a slow kind of agent, it has {mean.n:,} of the {study.config.n_runs:,} runs"
    return f"{text}."


def _refusals(label: str, reasons: dict[str, str]) -> list[str]:
    """Return a sentence for each reason. Those that differ only in numbers and ids are one."""
    tasks = defaultdict(list)
    for task, reason in reasons.items():
        tasks[re.sub(r"\S*\d\S*", "", reason)].append(task)
    return [
        f"{label} cannot play {listed(names, 'or')}{f'. On {names[0]}' * (len(names) > 1)}: "
        f"{reasons[names[0]].rstrip('.')}."
        for names in tasks.values()
    ]


def _heat_map(study: Suite, axes: "Axes") -> None:
    from matplotlib import colormaps

    labels, rows = study.ranking(), [*study.parts, None]
    scores = np.array([[study.score(label, task).mean for label in labels] for task in rows])
    colours = colormaps["RdBu"].with_extremes(bad="#d9d9d9")
    axes.imshow(scores, cmap=colours, vmin=-1.1, vmax=1.1, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        text = "–" if np.isnan(score) else f"{score:z.2f}".replace("-", "−")
        style = {"color": "white" if abs(score) > 0.65 else "black", "ha": "center", "va": "center"}
        axes.text(column, row, text, style, fontweight="normal" if rows[row] else "bold")
    axes.xaxis.tick_top()
    texts = [textwrap.fill(label_text(label), 10) for label in labels]
    axes.set_xticks(range(len(labels)), texts, parse_math=False)
    axes.set_yticks(range(len(rows)), [task or _mean_of(study) for task in rows])
    axes.axhline(len(rows) - 1.5, color="white", linewidth=4)
    axes.set_xlabel("0 is uniform play, 1 the oracle, – not played")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
