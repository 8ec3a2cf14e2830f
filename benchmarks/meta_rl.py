"""The table and the figure of the manual's page on meta-RL. It takes about a quarter of an hour."""

import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gym_bandits import sb3
from gym_bandits.experiments import Comparison, compare

ROOT = Path(__file__).parent.parent
OPTIMUM = runpy.run_path(str(ROOT / "examples" / "dependent_optimum.py"))["DependentOptimum"]
TASKS = {"easy": (0.1, 0.9), "medium": (0.25, 0.75), "hard": (0.4, 0.6)}
SEEDS = range(3)
LINES = {
    "ucb1": ("#009E73", ":", "UCB1"),
    "thompson": ("#332288", "-.", "Thompson"),
    **{f"seed {seed}": ("#CC3311", "-", None if seed else "RL², three seeds") for seed in SEEDS},
    "optimum": ("black", "--", "Bayes-optimal"),
}


def trained_and_compared(env_id: str, kwargs: dict[str, Any], rivals: dict[str, Any]) -> Comparison:
    """Train with each seed, and print the regret on 20,000 unseen bandits."""
    with tempfile.TemporaryDirectory() as folder:
        agents, start = dict(rivals), time.process_time()
        for seed in SEEDS:
            path = Path(folder, f"{seed}.zip")
            sb3.train(env_id, kwargs, seed=seed, recurrent=True).save(path)
            agents[f"seed {seed}"] = f"meta:path={path}"
        seconds = (time.process_time() - start) / len(SEEDS)
        results = compare(env_id, agents, kwargs, n_runs=20_000)
    means = [results[f"seed {seed}"].total_regret.mean() for seed in SEEDS]
    error = np.std(means, ddof=1) / len(means) ** 0.5
    print(
        kwargs,
        results,
        f"RL²: {np.mean(means):.2f} ± {error:.2f}, {seconds:.0f} s per seed",
        sep="\n",
        flush=True,
    )
    return results


def main() -> None:
    """Print each task's regrets, and draw the dependent ones."""
    rivals = {"thompson": "thompson", "ucb1": "ucb1", "optimum": OPTIMUM}
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    for axes, (name, rates) in zip(figure.subplots(1, 3, sharey=True), TASKS.items(), strict=True):
        results = trained_and_compared("Bandit-Dependent-v0", {"rates": rates}, rivals)
        for label, (colour, dashes, text) in LINES.items():
            pulls, mean, _ = results[label].curve("cumulative_regret")
            axes.plot(pulls, mean, color=colour, linestyle=dashes, linewidth=1.2, label=text)
        axes.set(
            title=f"{name.capitalize()}: {rates[0]} or {rates[1]}", xlabel="Pulls", xlim=(0, 100)
        )
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set(ylabel="Total regret", ylim=(0, None))
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(ROOT / "docs" / "figures" / "meta_rl.png", dpi=120)
    rivals = {"thompson-gaussian": "thompson-gaussian", "ucb1": "ucb1"}
    trained_and_compared("Bandit-Informative-v0", {}, rivals)


if __name__ == "__main__":
    main()
