"""Rotate subject lines for 14 days, and then judge a fixed split from the log. It is synthetic."""

import numpy as np
import pandas as pd

from gym_bandits.data import read_counts, read_log
from gym_bandits.experiments import analyse_ab, evaluate

LIFTS = {"A": 1.0, "B": 1.0, "C": 0.9, "D": 1.2}  # which only the simulation knows
ADDED, RETIRED = {6: "D"}, {9: "C"}


def fortnight(seed: int) -> tuple[dict[str, float], pd.DataFrame]:
    """Return the last day's split, and a log with a row for each visitor."""
    rng, split, days, counts = np.random.default_rng(seed), dict.fromkeys("ABC", 1 / 3), [], []
    for day, base_rate in enumerate(np.linspace(0.05, 0.03, 14), start=1):
        if counts:
            table = read_counts(pd.concat(counts), cumulative=False)
            study = analyse_ab(table, add=ADDED.get(day), retire=RETIRED.get(day), n_runs=1)
            split = study.next_split_by_name
        shown = pd.Series(rng.choice(list(split), 20_000, p=list(split.values())))
        clicked = rng.random(len(shown)) < base_rate * shown.map(LIFTS)
        days.append(pd.DataFrame({"variant": shown, "clicked": clicked, "p": shown.map(split)}))
        totals = days[-1].groupby("variant").clicked.agg(visitors="size", conversions="sum")
        counts.append(totals.reset_index().assign(day=day))
    return split, pd.concat(days)


if __name__ == "__main__":
    split, log = fortnight(seed=0)
    print("Day 14:", ", ".join(f"{name} {share:.0%}" for name, share in split.items()))
    print(evaluate(read_log(log), {"A and B, evenly": {"A": 0.5, "B": 0.5}}))
