"""This checkout against an earlier commit, in one run: python benchmarks/release.py COMMIT.

It times whole commands and the plain loop, with the two versions taking turns. It needs Unix.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import Scoreboard

ROOT = Path(__file__).parent.parent
ROUNDS = 2
LOOP = """
import time, gymnasium, gym_bandits
from agents import UCB1
env, agent, best = gymnasium.make("Bandit-K10-v0", horizon=20_000), UCB1(10), float("inf")
for _ in range(10):
    obs, _ = env.reset()
    start = time.process_time_ns()
    for _ in range(20_000):
        {}
    best = min(best, time.process_time_ns() - start)
print(best / 20_000)
"""
READ = """
import sys, time
from gym_bandits.data import read_counts
start = time.perf_counter()
read_counts(sys.argv[1])
print(time.perf_counter() - start)
"""
DECISIONS = """
import time
from gym_bandits.experiments import compare
for agent, horizon in {}:
    times = []
    for _ in range(4):
        start = time.process_time_ns()
        compare("Bandit-Bernoulli-v0", agent, horizon=horizon, n_jobs=1)
        times.append(time.process_time_ns() - start)
    print(min(times) / 1000 / horizon)
"""
AGENTS = [
    ("ucb1", 1000),
    ("ucb1", 20_000),
    ("ucb1:window=200", 1000),
    ("softmax", 1000),
    ("thompson", 1000),
    ("kl-ucb", 1000),
    ("glr-kl-ucb", 1000),
]
STEP = "env.step(3)"
PLAY = "arm = agent.act(obs); obs, r, _, _, info = env.step(arm); agent.update(arm, r, info)"


def run(source: Path, cache: Path, *arguments: str) -> tuple[float, float, float, str]:
    """Return a command's wall seconds, CPU seconds, peak megabytes and output."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache)}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=source, env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed in {source}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes, output


def write_visitors(path: Path, n: int = 2_000_000) -> None:
    """Write a synthetic table with a row per visitor."""
    import numpy as np  # only here, since a child's peak memory starts at its parent's
    import pandas as pd

    rng = np.random.default_rng(0)
    seconds = np.sort(rng.integers(0, 28 * 86_400, n))
    columns = {
        "user_id": [f"u{number:012x}" for number in rng.integers(0, 2**47, n)],
        "timestamp": np.datetime64("2025-03-01T00:00:00") + seconds,
        "group": rng.choice(["control", "new"], n),
        "device": rng.choice(["ios", "web", "android"], n),
        "converted": rng.binomial(1, 0.03, n),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def measure(source: Path, visitors: Path) -> list[float]:
    """Return one round of the figures that ``main`` names."""
    with tempfile.TemporaryDirectory() as folder:
        cache, command = Path(folder), ("-m", "gym_bandits")
        decisions = map(float, run(source, cache, "-c", DECISIONS.format(AGENTS))[3].split())
        run(source, cache, *command, "trial", "--runs", "2", "--jobs", "1")  # compiles
        trial = run(source, cache, *command, "trial", "--jobs", "1")[1]
        loops = [float(run(source, cache, "-c", LOOP.format(body))[3]) for body in (STEP, PLAY)]
        reading = float(run(source, cache, "-c", READ, str(visitors))[3])
    return [trial, *loops, reading, *decisions]


@contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    """Yield a folder with a commit's files."""
    with tempfile.TemporaryDirectory() as folder:
        tree = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=tree.stdout, check=True)
        yield Path(folder)


def main(commit: str) -> None:
    """Print the least of each figure, for both versions."""
    with checked_out(commit) as earlier:
        write_visitors(table := earlier / "visitors.csv")
        rounds = [(measure(earlier, table), measure(ROOT, table)) for _ in range(ROUNDS)]
    theirs, ours = (map(min, *version) for version in zip(*rounds, strict=True))
    names = [
        "CPU seconds, trial",
        "ns, one env's step",
        "ns, one agent's loop",
        "seconds, reading two million visitors",
        *(f"ns, a decision of {agent} in runs of {horizon:,}" for agent, horizon in AGENTS),
    ]
    board = Scoreboard(commit, "now", "ratio")
    for row in zip(names, theirs, ours, strict=True):
        board.add(*row)
    board.print()


if __name__ == "__main__":
    main(sys.argv[1])
