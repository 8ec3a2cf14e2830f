"""The report of ``run_suite``."""

import csv
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gym_bandits.experiments.standard.study import Suite
from gym_bandits.report.document import (
    AGENT,
    Chart,
    Column,
    Item,
    Note,
    Report,
    Section,
    Table,
    counted,
    listed,
    report_of,
)
from gym_bandits.report.figures import label_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BEST = Path(__file__).with_name("best.csv")  # which benchmarks/leaderboard.py writes
_TASK, _SCORE = Column("task", "Task"), Column("score", "Score", 3)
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
        return study.score(label, task) if label in study.parts[task] else "cannot play"

    def draw(figure: "Figure") -> None:
        _heat_map(study, figure.add_subplot())

    grid = [[task, *(cell(label, task) for label in labels)] for task in config.tasks]
    grid.append(["overall", *map(study.score, labels)])
    columns = [_TASK, *(Column(f"{label} score", label, 3) for label in labels)]
    tidy = [
        [task, label, score, score.n, study.reasons.get(label, {}).get(task)]
        for task in config.tasks
        for label in labels
        for score in [study.score(label, task)]
    ]
    more = Column("n_runs", "Runs"), Column("reason", "Why it cannot play")
    size = max(2.2 + 0.8 * len(labels), 4.0), 1.7 + 0.27 * len(config.tasks)
    items: list[Item] = [
        Chart("scores", "Each agent's score on each task, the best agent first.", draw, size),
        Table("summary", "Scores: 0 is uniform play, and 1 the oracle.", columns, grid),
        *(text for label in labels for text in _refusals(label, study.reasons.get(label, {}))),
        Note(_METHOD),
        Table(
            "tasks", "The tasks.", [_TASK, Column("summary", "Is")], [*config.tasks.items()], True
        ),
        Table("scores", "Every score.", [_TASK, AGENT, _SCORE, *more], tidy, True),
    ]
    answer = [_verdict(study, label, best) for label in labels]
    title, sections = f"The standard suite, version {config.version}", [Section("Scores", items)]
    return Report(study, title, answer, sections, main_plot=partial(_heat_map, study))


def _best(version: int) -> dict[str, dict[str, str]]:
    """Return the leaderboard's best built-in agent on each task."""
    rows = csv.DictReader(BEST.read_text(encoding="utf-8").splitlines())
    return {row["task"]: row for row in rows if int(row["version"]) == version}


def _verdict(study: Suite, label: str, best: dict[str, dict[str, str]]) -> str:
    played, overall, n_tasks = study.played(label), study.score(label), len(study.parts)
    task = min(played, key=lambda task: study.score(label, task).mean)
    text = f"{label} scores {overall.text(3)} overall, and plays {len(played)} of "
    text += f"{counted(n_tasks, 'task')}. "
    if overall.n < study.config.n_runs:
        text += (
            f"As a slow kind of agent, it has {overall.n:,} of the {study.config.n_runs:,} runs. "
        )
    text += f"Its weakest is {task}, with {study.score(label, task).text(3)}"
    if task not in best:
        return f"{text}."
    agent, score = best[task]["agent"], float(best[task]["score"])
    return f"{text}, where the best built-in agent, {agent}, has {score:.2f}."


def _refusals(label: str, reasons: dict[str, str]) -> list[str]:
    """Return a sentence for each reason. Those that differ only in numbers and ids are one."""
    tasks = defaultdict(list)
    for task, reason in reasons.items():
        tasks[re.sub(r"\S*\d\S*", "", reason)].append(task)
    return [
        f"{label} cannot play {listed(names, 'or')}. On {names[0]}: "
        f"{reasons[names[0]].rstrip('.')}."
        for names in tasks.values()
    ]


def _heat_map(study: Suite, axes: "Axes") -> None:
    from matplotlib import colormaps

    labels, rows = study.ranking(), [*study.parts, None]
    scores = np.array([[study.score(label, task).mean for label in labels] for task in rows])
    colours = colormaps["Blues"].with_extremes(bad="#e4e4e4")
    axes.imshow(scores, cmap=colours, vmin=0, vmax=1.1, aspect="auto")
    for (row, column), score in np.ndenumerate(scores):
        text = "–" if np.isnan(score) else f"{score:z.2f}".replace("-", "−")
        style = {"color": "white" if score > 0.65 else "black", "ha": "center", "va": "center"}
        axes.text(column, row, text, style, fontweight="normal" if rows[row] else "bold")
    slant: dict[str, Any] = {"rotation": -25, "ha": "right", "rotation_mode": "anchor"}
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(labels)), map(label_text, labels), parse_math=False, **slant)
    axes.set_yticks(range(len(rows)), [task or "overall" for task in rows])
    axes.axhline(len(rows) - 1.5, color="white", linewidth=4)
    axes.set_xlabel("0 is uniform play, 1 the oracle, – not played")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
