"""A new algorithm against ours, on a log scale, with Lai and Robbins' lower bound."""

import math

from agents import IndexAgent
from gym_bandits.experiments import compare
from gym_bandits.kernels import Number


class UCBAlpha(IndexAgent):
    """The best mean + √(α ln t / n)."""

    alpha = Number(0.5, low=0)

    @staticmethod
    def index(state, arm, run):
        n = state.counts[arm, run]
        bonus = math.sqrt(state.alpha * math.log(state.decisions + 1) / max(n, 1))
        return state.means[arm, run] + bonus if n else math.inf


agents = {"mine": UCBAlpha, "ucb1": "ucb1", "kl-ucb": "kl-ucb", "thompson": "thompson"}
bandit = {"means": [0.5, 0.6, 0.7, 0.8]}
results = compare("Bandit-Bernoulli-v0", agents, bandit, 100, horizon=20_000, curve_steps="log")
print(results)
results.plot("cumulative_regret", logx=True, lower_bound=True).figure.savefig("regret.pdf")
