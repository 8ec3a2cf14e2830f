"""Policies judged from synthetic logs, beside pymab: python benchmarks/logs.py."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pymab import offline, policies
from timing import Scoreboard, best_times

from gym_bandits.data import read_log
from gym_bandits.experiments import compare, evaluate

ARMS = 34
# A child starts with its parent's peak memory, but VmHWM is its own.
COMMAND = """
import sys
from gym_bandits.cli import main
main(["evaluate", sys.argv[1], "--policy", "uniform", "--policy", "new"])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def table(n: int) -> pd.DataFrame:
    """Return a log in which every row has its own probability, near that of an even split."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "action": rng.integers(ARMS, size=n),
            "reward": 1 * (rng.random(n) < 0.05),
            "probability": rng.uniform(0.98, 1.02, n) / ARMS,
            "new": rng.integers(ARMS, size=n),
        }
    )


class Even:
    """An even split, in the faster of pymab's two forms."""

    def probabilities_batch(self, contexts: None, *, n_events: int) -> np.ndarray:
        """Return each row's probabilities."""
        return np.full((n_events, ARMS), 1 / ARMS)


def main() -> None:
    """Print a line for each comparison, and the cost of ten million rows."""
    board, small, large = (
        Scoreboard("ns, ours", "ns, pymab", "theirs / ours"),
        table(10**4),
        table(10**5),
    )

    def theirs() -> object:
        log = offline.LoggedBanditDataset(*(small[c].to_numpy() for c in small.columns[:3]), ARMS)
        return offline.estimate_policy_value(log, Even())

    ours = (lambda: evaluate(read_log(small), "uniform")), len(small)
    board.add("a row of 10,000, with an interval", *best_times(ours, (theirs, len(small))), 50)
    replay = partial(
        offline.sequential_replay,
        policies.UCBPolicy(n_arms=ARMS),
        logged_actions=large.action.to_numpy(),
        logged_rewards=large.reward.to_numpy(),
        logging_scheme="nonuniform",
        propensities=large.probability.to_numpy(),
        acceptance_scale=large.probability.min(),
    )
    play = partial(compare, "Bandit-Replay-v0", "ucb1", {"log": read_log(large)}, n_jobs=1)
    works = [(partial(play, runs, progress=False), runs * len(large)) for runs in (1, 100)]
    one, hundred, other = best_times(*works, (replay, len(large)))
    board.add("a replayed row, in one run", one, other, 25)
    board.add("a replayed row, in 100 runs", hundred, other, 25)
    board.print()
    with tempfile.TemporaryDirectory() as folder:
        table(10**7).to_csv(path := Path(folder, "log.csv"), index=False)
        start = time.perf_counter()
        printed = subprocess.check_output([sys.executable, "-c", COMMAND, path], text=True)
    seconds, gigabytes = time.perf_counter() - start, int(printed.split()[-1]) / 2**20
    print(f"Ten million rows from a CSV: {seconds:.0f} s of 60, and {gigabytes:.1f} GB of 2.")


if __name__ == "__main__":
    main()
