"""MOSS, with a bonus that follows the noise."""

import math
from typing import Any

import numpy as np

from gym_bandits.agents.base.index import IndexAgent
from gym_bandits.core import checks
from gym_bandits.core.totals import between, count_outcomes
from gym_bandits.kernels import Array, Cache, Integer, Number, Outcomes, State, log


class AdaptiveMOSS(IndexAgent, name="adaptive-moss"):
    """Each arm once, then the best mean + scale · s · √(ln⁺(T / Kn) / n), where s is the noise.

    This is MOSS (Audibert and Bubeck 2009) with s² = (W + V) / (t − K + 1). W is the sum of the
    squared deviations within arms, V the sample variance of all t rewards, and K counts the arms
    that have an outcome. So it plays the same when rewards are shifted or rescaled.

    Its constant has no proof: at a scale of 1 a rare run locks onto a wrong arm, and √2 is safer.
    It takes all arms to be about equally noisy. Where they are not, give the largest ``sigma``.

    Args:
        n_arms: The number of arms.
        horizon: The planned number of pulls, T. A study sets it to the env's. T doubles whenever
            the outcomes exceed it, so the agent never stops exploring for good.
        scale: A factor on the bonus.
        sigma: The rewards' standard deviation, in place of s, if it is known.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
        names: The arms' names.
    """

    unfit_for_batches = "it would send the whole batch to one arm"
    ways_to_forget = ()
    learns_in_order = True
    fixed = ("horizon",)

    horizon = Integer(1000, 1, checks.MAX_HORIZON)
    scale = Number(1.0, 0, grid=(0.25, 0.5, 0.7, 1, 1.4, 2))
    sigma = Number(None, 0)
    within = Array(low=0, high=1e300)  # W
    overall = Array(low=0, high=1e300)  # the squared deviations of all rewards from their mean
    total = Array(low=-1e300, high=1e300)  # their sum
    _seen = Cache()
    _tried = Cache()
    _planned = Cache()  # T
    _reach = Cache()
    _widths = Cache("n_arms")

    def configure(self) -> dict[str, Any]:
        """Let −1 stand for a σ that is not known."""
        return {"sigma": -1.0} if self.sigma is None else {}

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the upper confidence bound."""
        return state.means[arm, run] + state._reach[run] * state._widths[arm, run]

    @staticmethod
    def prepare(state: State) -> None:
        """Estimate each run's noise."""
        for run in range(state.n_runs):
            t, variance = state._seen[run], state.overall[run] / max(state._seen[run] - 1, 1.0)
            pooled = math.sqrt((state.within[run] + variance) / (t - state._tried[run] + 1))
            noise = pooled if state.sigma < 0 else state.sigma
            state._reach[run] = max(state.scale * noise, 1e-300)  # keeps an infinite width infinite

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Update the two sums of squared deviations, and the widths."""
        for i in range(outcomes.n):
            arm = outcomes.arms[i]
            run = outcomes.runs[i]
            n = outcomes.counts[i]
            gain = outcomes.sums[i]
            count, t = state.counts[arm, run], state._seen[run]
            own = outcomes.deviations[i]
            state.within[run] += own + between(count, state.sums[arm, run], n, gain)
            state.overall[run] += own + between(t, state.total[run], n, gain)
            state._seen[run], state.total[run] = t + n, state.total[run] + gain
            state._tried[run] += count == 0
        IndexAgent.learn(state, outcomes)
        n_overdue = 0
        for run in range(state.n_runs):
            n_overdue += state._seen[run] > state._planned[run]
        if n_overdue:
            state.rules.rebuild(state)

    @staticmethod
    def refresh(state: State, arm: int, run: int) -> None:
        """Derive the arm's width, which is 0 once it has had its even share of the pulls."""
        n, share = state.counts[arm, run], state._planned[run] / state.n_arms
        if n >= share or n == 0:
            state._widths[arm, run] = 0.0 if n else np.inf
        else:
            state._widths[arm, run] = math.sqrt(max(log(share / n), 0.0) / n)

    @staticmethod
    def rebuild(state: State) -> None:
        """Count each run's outcomes and tried arms, and double T until it holds the outcomes."""
        count_outcomes(state, state._seen)
        for run in range(state.n_runs):
            state._planned[run] = state.horizon
            while state._planned[run] < state._seen[run]:
                state._planned[run] *= 2
        IndexAgent.rebuild(state)
        for run in range(state.n_runs):
            state._tried[run] = 0.0
            for arm in range(state.n_arms):
                state._tried[run] += state.counts[arm, run] > 0
