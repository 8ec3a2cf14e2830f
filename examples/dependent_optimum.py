"""The Bayes-optimal agent for Bandit-Dependent-v0, where one arm's rate is 1 minus the other's."""

from gym_bandits.agents import IndexAgent
from gym_bandits.experiments import compare


class DependentOptimum(IndexAgent):
    """Both arms tell the same, so exploring gains nothing and greedy play is optimal."""

    @staticmethod
    def index(state, arm, run):
        other_failures = state.counts[1 - arm, run] - state.sums[1 - arm, run]
        return state.sums[arm, run] + other_failures


if __name__ == "__main__":
    agents = [DependentOptimum, "thompson", "ucb1"]
    print(compare("Bandit-Dependent-v0", agents, {"rates": (0.25, 0.75)}, n_runs=20_000))
