"""The CPU time of one simulated trial with interim looks, including its share of the checks."""

from functools import partial

from timing import best_times

from gym_bandits.experiments import Design, simulate_design

RUNS = 4000
ADAPTR_EXAMPLE = Design(
    arms=["a", "b", "c"],
    better="lower",
    looks=range(300, 2001, 100),
    lag=100,
    superiority=0.9814318,
    statistic="pooled",
    allocation={"rule": "thompson", "power": 1, "minimum": 0.2},
    equivalence={"probability": 0.9, "margin": 0.05},
)

if __name__ == "__main__":
    work = partial(simulate_design, ADAPTR_EXAMPLE, [0.25] * 3, n_runs=RUNS, progress=False)
    print(f"{best_times((work, RUNS))[0] / 1000:.0f} µs per trial; the target is 250")
