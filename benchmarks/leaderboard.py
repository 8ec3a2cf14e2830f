"""Writes the manual's leaderboard, and each task's best agent: python benchmarks/leaderboard.py.

It needs the extras ``sb3`` and ``sklearn``, and takes about eight minutes on two cores. Given a
folder, it keeps finished work there.
"""

import math
import re
import sys
from pathlib import Path

from gym_bandits.experiments import Suite, run_suite
from gym_bandits.experiments.standard.report import BEST
from gym_bandits.run.registry import named_classes

PAGE = Path(__file__).parent.parent / "docs" / "leaderboard.md"
ADVISED = ["epsilon-greedy:step_size=0.1", "thompson:window=200", "thompson:floor=0.1"]
DEEP = ["ppo", "a2c", "dqn"]


def table(study: Suite) -> str:
    """Return a row for each agent. A task's best score is bold."""
    scores, errors = study.scores, study.errors
    rows = [["Agent", "Overall", *scores.index, "Largest error"], ["---"] * (len(scores) + 3)]
    for label in study.ranking():
        cells = [
            "–"
            if math.isnan(score)
            else ("**{}**" if score == top else "{}").format(f"{score:z.2f}")
            for score, top in zip(scores[label], scores.max(axis=1), strict=True)
        ]
        rows.append(
            [f"`{label}`", study.score(label).text(3), *cells, f"{errors[label].max():.2f}"]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main(checkpoint: str | None = None) -> None:
    """Play every built-in agent with its defaults, the specs that the manual advises, and SB3's."""
    study = run_suite([*sorted(named_classes()), *ADVISED, *DEEP], n_jobs=-1, checkpoint=checkpoint)
    page = re.sub(r"\| Agent \|.*\n(\|.*\n)*", table(study), PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(page, encoding="utf-8")
    scores, version = study.scores.drop(columns=DEEP), study.config.version
    rows = [f"{version},{task},{row.idxmax()},{row.max():.4f}\n" for task, row in scores.iterrows()]
    BEST.write_text("".join(["version,task,agent,score\n", *rows]), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
