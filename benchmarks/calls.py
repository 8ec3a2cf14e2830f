"""Calls from Python against an earlier commit, on one core: python benchmarks/calls.py COMMIT."""

import sys
import tempfile
from pathlib import Path

from release import ROOT, checked_out, run, write_visitors
from timing import Scoreboard, on_each_processor

ROUNDS = 2
SET_UP = """
import sys, timeit, time
import gymnasium as gym, numpy as np
from gym_bandits.agents import UCB1, LinUCB, ThompsonBeta
from gym_bandits.core.rules import Rule
from gym_bandits.data import read_counts
from gym_bandits.experiments import compare

class Plain:
    def __init__(self, n_arms, seed): ...
    def act(self, obs): return 0
    def update(self, arm, reward, info): ...

def study(agent, n_runs, horizon):
    return compare("Bandit-Bernoulli-v0", agent, None, n_runs, horizon=horizon, n_jobs=1)

Rule.tier = "compiled"
env, ucb, thompson, linear = gym.make("Bandit-K10-v0"), UCB1(10), ThompsonBeta(3), LinUCB(10, 10)
x = np.linspace(-1, 1, 10)
ucb.record_counts([50] * 10, range(10))
thompson.record_counts([500] * 3, [20, 25, 30])
for call, n in {}:
    timer = timeit.Timer(call, timer=time.process_time, globals=globals())
    print(min(timer.repeat(2 if n == 1 else 5, n)) / n * 1e6)
"""
CALLS = {  # the statement, its repeats and its target
    "env.reset": ("env.reset()", 2000, 0.3),
    "decide of UCB1": ("ucb.decide()", 2000, 0.45),
    "decide of Thompson": ("thompson.decide()", 1000, 0.45),
    "the same with a key": ("thompson.decide(key='visitor')", 1000, 0.45),
    "LinUCB's act and update": ("linear.update(linear.act(x), 1.0, {})", 2000, 0.6),
    "one run of a plain agent in compare": ("study(Plain, 1, 5000)", 3, 0.6),
    "the set-up of compare": ("study('ucb1', 1, 2)", 30, 0.6),
    "t3c, 500 runs of 1000": ("study('t3c', 500, 1000)", 1, 0.45),
    "read_counts of five million visitors": ("read_counts(sys.argv[1])", 1, 0.75),
}


def main(commit: str) -> None:
    """Print the least of each time, for both versions."""
    code = SET_UP.format([call[:2] for call in CALLS.values()])
    with checked_out(commit) as earlier, tempfile.TemporaryDirectory() as cache:
        write_visitors(table := earlier / "visitors.csv", 5_000_000)
        rounds = [
            [
                run(source, Path(cache), "-c", code, str(table))[3].split()
                for source in (earlier, ROOT)
            ]
            for _ in range(ROUNDS)
        ]
    board = Scoreboard(f"µs, {commit}", "µs, now", "ratio")
    for i, (name, (*_, target)) in enumerate(CALLS.items()):
        board.add(
            name, *(min(float(each[k][i]) for each in rounds) for k in (0, 1)), at_most=target
        )
    board.print()


if __name__ == "__main__":
    on_each_processor(main, sys.argv[1])
