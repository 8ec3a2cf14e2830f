"""How time and memory grow, and what whole commands cost. It takes a few minutes, on Unix."""

import os
import subprocess
import sys
import time
import tracemalloc
from functools import partial

from timing import Scoreboard, best_times

from gym_bandits.experiments import compare

USUAL = {"n_runs": 1000, "horizon": 1000, "n_arms": 10}
LARGE_STUDY = "compare Bandit-Bernoulli-v0 --runs 80000"
COMMANDS = [
    "paper --jobs 1",
    "paper --full",
    "trial",
    "ab --rates "
    + ",".join(f"0.0{k}" for k in range(40, 50))
    + " --visitors 1000000 --batches 100",
]


def study(n_runs: int, **env_kwargs: int) -> None:
    """UCB1 on normal arms."""
    compare("Bandit-K10-v0", "ucb1", env_kwargs, n_runs, n_jobs=1, progress=False)


def allocated(**sizes: int) -> float:
    """Return the most megabytes that a study holds at once."""
    tracemalloc.start()
    study(**sizes)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 2**20


def command(line: str) -> tuple[float, float]:
    """Return a command's wall seconds, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "gym_bandits", *line.split()]
    _, status, usage = os.wait4(subprocess.Popen(arguments, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"gym-bandits {line} failed")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def main() -> None:
    """Print the growth, then the commands."""
    board = Scoreboard("first", "second", "second / first")
    for size in USUAL:
        both = USUAL, {**USUAL, size: 10 * USUAL[size]}
        times = best_times(*((partial(study, **sizes), 10**6) for sizes in both))
        board.add(f"CPU ms, usual and 10× {size}", *times, at_most=11)
        board.add(f"MB allocated, usual and 10× {size}", *(allocated(**sizes) for sizes in both))
    line = "compare Bandit-K10-v0 --agent ucb1 --runs 1 --set horizon="
    (short_time, short_peak), (long_time, long_peak) = (command(f"{line}{10**n}") for n in (6, 7))
    board.add("seconds, one run of 1 and 10 million steps", short_time, long_time, at_most=11)
    board.add("peak MB, one run of 1 and 10 million steps", short_peak, long_peak, at_most=1.1)
    command(f"{LARGE_STUDY} --runs 1000")  # enough to compile
    one, two = (command(f"{LARGE_STUDY} --jobs {jobs}")[0] for jobs in (1, 2))
    board.add("seconds, a large study on one core and on two", one, two, at_most=0.6)
    board.print()
    for line in COMMANDS:
        command(line)  # compiles
        seconds, peak = command(line)
        print(f"gym-bandits {line}: {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
