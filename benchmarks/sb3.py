"""The CPU cost of one run of each SB3 default, against UCB1 in a block of 1000."""

from functools import partial

from timing import Scoreboard, best_times

from gym_bandits.experiments import compare
from gym_bandits.run.registry import ONLINE


def main() -> None:
    """Print a line for each env and algorithm."""
    board = Scoreboard("ms per run, ucb1", "ms per run, SB3", "SB3 / ucb1")
    for env_id in ("Bandit-K10-v0", "ClinicalTrial-Inpatient-v0"):
        run = partial(compare, env_id, progress=False)
        for spec in ONLINE:
            works = (
                (partial(run, "ucb1", n_runs=1000), 10**9),
                (partial(run, spec, n_runs=1), 10**6),
            )
            board.add(f"{spec}, {env_id}", *best_times(*works))
    board.print()


if __name__ == "__main__":
    main()
