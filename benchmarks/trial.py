"""Each agent's CPU cost of a trial decision, against a two-armed bandit of the same length."""

from functools import partial

from timing import Scoreboard, best_times

from gym_bandits.experiments import compare

RUNS, PATIENTS = 1000, 360
ENVS = {
    "Bandit-Bernoulli-v0": {"n_arms": 2, "horizon": PATIENTS},
    "ClinicalTrial-Inpatient-v0": {"n_patients": PATIENTS},
}


def main() -> None:
    """Print a line for each agent."""
    board = Scoreboard("ns, bandit", "ns, trial", "trial / bandit")
    for agent in ("epsilon-greedy", "softmax", "ucb1", "thompson"):
        runs = [
            partial(compare, env, agent, kw, RUNS, n_jobs=1, progress=False)
            for env, kw in ENVS.items()
        ]
        board.add(agent, *best_times(*((run, RUNS * PATIENTS) for run in runs)))
    board.print()


if __name__ == "__main__":
    main()
