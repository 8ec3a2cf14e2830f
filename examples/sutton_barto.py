"""Figures 2.2 to 2.6 and exercise 2.5 of Sutton and Barto (2018), saved as sutton_barto.png."""

import numpy as np
from matplotlib.figure import Figure

from gym_bandits.experiments import compare

TESTBED, RUNS = "Bandit-Testbed-v0", 2000


def greedy(epsilon, q0=0, step_size=None):
    return f"epsilon-greedy:epsilon={epsilon},initial_value={q0},step_size={step_size}"


def ucb(c):
    return f"ucb1:scale={c / np.sqrt(2)}"  # the book's bonus is c √(ln t / n)


def gradient(alpha, baseline=True):
    return f"gradient:alpha={alpha},baseline={baseline}"


figure = Figure(figsize=(12, 16), layout="constrained")
panels = iter(figure.subplots(4, 2).flat)


def show(title, agents, curves, env=TESTBED, n_runs=RUNS, **arguments):
    results = compare(env, agents, arguments, n_runs)
    for curve in curves:
        (axes := results.plot(curve, next(panels))).set_title(title)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False)
    print(title, results, sep="\n")


show("Figure 2.2", {f"ε={e}": greedy(e) for e in (0.1, 0.01, 0)}, ["reward", "optimal_share"])
show(
    "Figure 2.3",
    {"optimistic, Q₁=5, ε=0": greedy(0, 5, 0.1), "realistic, Q₁=0, ε=0.1": greedy(0.1, 0, 0.1)},
    ["optimal_share"],
)
show("Figure 2.4", {"UCB, c=2": ucb(2), "ε=0.1": greedy(0.1)}, ["reward"])
agents = {f"α={a}, baseline={b}": gradient(a, b) for b in (True, False) for a in (0.1, 0.4)}
show("Figure 2.5", agents, ["optimal_share"], offset=4)
agents = {"sample mean": greedy(0.1), "α=0.1": greedy(0.1, 0, 0.1)}
show("Exercise 2.5", agents, ["reward", "optimal_share"], "Bandit-RandomWalk-v0", 500)

axes = next(panels)
for label, spec, exponents in [
    ("ε-greedy (ε)", greedy, range(-7, -1)),
    ("gradient (α)", gradient, range(-5, 3)),
    ("UCB (c)", ucb, range(-4, 3)),
    ("optimistic greedy, α=0.1 (Q₁)", lambda q0: greedy(0, q0, 0.1), range(-2, 3)),
]:
    values = [2.0**exponent for exponent in exponents]
    results = compare(TESTBED, [spec(value) for value in values], n_runs=RUNS)
    axes.plot(values, [r.total_reward.mean() / 1000 for r in results.values()], label=label)
axes.set_xscale("log", base=2)
axes.set(title="Figure 2.6", xlabel="Parameter", ylabel="Average reward over 1000 steps")
axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False)
figure.savefig("sutton_barto.png")
