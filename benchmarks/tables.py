"""Labelled tables as bandits, beside Vowpal Wabbit: python benchmarks/tables.py MUSHROOM.csv.

The file is UCI's mushroom table, with a header and the column ``class``. Without it, only
scikit-learn's digits are played.
"""

import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import vowpalwabbit
from sklearn.datasets import load_digits
from timing import Scoreboard, Work, best_times, hold_to_one_core

from gym_bandits.data import read_labelled
from gym_bandits.experiments import compare
from gym_bandits.worlds.classification import LabelledTable

HORIZON, RUNS = 5000, 21


def ours(table: LabelledTable, spec: str) -> Work:
    """Through ``compare``, with its curves."""
    options = {"horizon": HORIZON, "n_jobs": 1, "progress": False}
    return partial(
        compare, "Bandit-Table-v0", spec, {"table": table}, RUNS, **options
    ), RUNS * HORIZON


def examples(table: LabelledTable, n: int) -> list[tuple[int, str]]:
    """Return drawn rows' classes, from 1, and features. It errs more if these are numbered."""
    env = gym.make("Bandit-Table-v0", table=table, horizon=n)
    context, rows = env.reset(seed=0)[0], []
    for _ in range(n):
        entries = (f"f{i}" if x == 1 else f"f{i}:{x:.4g}" for i, x in enumerate(context) if x)
        rows.append((int(env.unwrapped.means.argmax()) + 1, " ".join(entries)))  # type: ignore[attr-defined]
        context = env.step(0)[0]
    return rows


def from_a_file(table: LabelledTable, folder: str) -> Work:
    """Its greedy learner, which makes the fewest mistakes, with all of the work in C++."""
    lines = [f"{label} | {features}\n" for label, features in examples(table, RUNS * HORIZON)]
    (path := Path(folder, "rows.txt")).write_text("".join(lines), encoding="utf-8")
    options = ["--cbify", str(len(table.classes)), "--epsilon", "0", "--quiet", "-d", str(path)]
    return lambda: vowpalwabbit.Workspace(arg_list=options).finish(), len(lines)


def from_python(table: LabelledTable) -> Work:
    """The same learner, asked for each decision and then told its cost."""
    rows = examples(table, HORIZON)

    def run() -> None:
        learner = vowpalwabbit.Workspace(f"--cb_explore {len(table.classes)} --epsilon 0 --quiet")
        for label, features in rows:
            arm = int(np.argmax(learner.predict(f"| {features}"))) + 1
            learner.learn(f"{arm}:{int(arm != label)}:1 | {features}")
        learner.finish()

    return run, HORIZON


def read(mushroom: str | None) -> dict[str, LabelledTable]:
    """Return the tables by name."""
    more = {} if mushroom is None else {"mushroom": read_labelled(mushroom, "class")}
    return {"digits": read_labelled(load_digits(return_X_y=True)), **more}


def main(mushroom: str | None = None) -> None:
    """Print a line for each comparison. ``experts.py`` has that with its reading of a file."""
    hold_to_one_core()
    board = Scoreboard("ns, ours", "ns, Vowpal Wabbit from Python", "theirs / ours")
    for name, table in read(mushroom).items():
        for spec in ("logistic-ucb", "lin-ucb"):
            board.add(f"{name}, {spec}", *best_times(ours(table, spec), from_python(table)), 2)
    board.print()


if __name__ == "__main__":
    main(*sys.argv[1:])
