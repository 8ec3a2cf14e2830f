"""Optimal and nearly optimal play on Bernoulli arms, on average over a Beta prior."""

from typing import Any

from gym_bandits.agents.index import IndexAgent
from gym_bandits.core import checks
from gym_bandits.core.helpers import inlined
from gym_bandits.core.totals import count_outcomes
from gym_bandits.kernels import Cache, Integer, Number, State
from gym_bandits.stats import optimal
from gym_bandits.stats.optimal import tetrahedron, triangle

MAX_HORIZON = 500  # of a table that grows with its cube
_GITTINS_OUTCOMES = 1000


class PlanningAgent(IndexAgent):
    """Looks its index up in a table, which is worked out when the agent is made.

    The tables assume that outcomes come at once: time is counted in outcomes. A sum that is not
    whole is rounded, and past the horizon the agents with one are greedy.
    """

    bounded = True
    unfit_for_batches = "it would send the whole batch to one arm"
    fixed = ("horizon", "gamma", "prior_alpha", "prior_beta")

    horizon = Integer(100, 1, checks.MAX_HORIZON)
    prior_alpha = Number(1.0, 0.01, 1e9)
    prior_beta = Number(1.0, 0.01, 1e9)
    _seen = Cache()

    def _checked_table_arguments(self) -> tuple[int, float, float]:
        if self.horizon > MAX_HORIZON:
            raise ValueError(
                f"its table would be too large: the horizon must be at most {MAX_HORIZON}, got "
                f"{self.horizon:,}. gittins takes any horizon"
            )
        return self.horizon, self.prior_alpha, self.prior_beta

    @staticmethod
    def prepare(state: State) -> None:
        """Count each run's outcomes."""
        count_outcomes(state, state._seen)


@inlined
def _posterior_mean(state: State, successes: float, n: float) -> float:
    return (state.prior_alpha + successes) / (state.prior_alpha + state.prior_beta + n)


@inlined
def _place(state: State, arm: int, run: int) -> int:
    return triangle(int(state.counts[arm, run])) + int(state.sums[arm, run] + 0.5)


class Gittins(PlanningAgent, name="gittins"):
    """The highest Gittins index, which is optimal for discounted Bernoulli rewards.

    Gittins (1979). The table covers an arm's first ``horizon`` outcomes, up to 1000. Beyond it, the
    index's lead over the posterior mean is taken to fall as 1/n.

    Args:
        n_arms: The number of arms.
        gamma: The discount per pull, at most 0.999. About 1 − 1/horizon suits a finite horizon.
        horizon: The planned number of pulls. A study sets it to the env's.
        prior_alpha: The prior's successes.
        prior_beta: The prior's failures.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    gamma = Number(0.99, 0, 0.999, grid=(0.8, 0.9, 0.95, 0.99))

    def configure(self) -> dict[str, Any]:
        """Work out the table."""
        most = min(max(self.horizon, 100), _GITTINS_OUTCOMES)
        table = optimal.gittins_table(most, self.prior_alpha, self.prior_beta, self.gamma)
        return {"table": table, "most": most}

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the arm's Gittins index."""
        n, successes, most = state.counts[arm, run], state.sums[arm, run], state.most
        if n <= most:
            return state.table[_place(state, arm, run)]
        like = int(successes * most / n + 0.5)
        lead = state.table[triangle(most) + like] - _posterior_mean(state, like, most)
        return _posterior_mean(state, successes, n) + lead * most / n


class FiniteHorizon(PlanningAgent, name="finite-horizon"):
    """The highest finite-horizon index: Gittins' index for the pulls that are left, undiscounted.

    It is not optimal, but comes very close and needs no tuning (Niño-Mora 2011).

    Args:
        n_arms: The number of arms.
        horizon: The number of pulls, at most 500. A study sets it to the env's.
        prior_alpha: The prior's successes.
        prior_beta: The prior's failures.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    def configure(self) -> dict[str, Any]:
        """Work out the table."""
        return {"table": optimal.finite_horizon_table(*self._checked_table_arguments())}

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the arm's index for the pulls that are left."""
        n, left = state.counts[arm, run], state.horizon - state._seen[run]
        if left < 1:
            return _posterior_mean(state, state.sums[arm, run], n)
        return state.table[tetrahedron(int(n + left) - 1) + _place(state, arm, run)]


class BayesOptimal(PlanningAgent, name="bayes-optimal"):
    """The exact optimum for two Bernoulli arms and a known horizon, by backward induction.

    Args:
        n_arms: 2.
        horizon: The number of pulls, at most 500. A study sets it to the env's.
        prior_alpha: The prior's successes.
        prior_beta: The prior's failures.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """

    def configure(self) -> dict[str, Any]:
        """Work out the rule."""
        if self.n_arms != 2:
            raise ValueError(
                f"the exact optimum is limited to 2 arms, got {self.n_arms}; finite-horizon comes "
                "close with any number"
            )
        value, rule = optimal.two_arm_optimum(*self._checked_table_arguments())
        return {"value": float(value), "rule": rule}

    @property
    def value(self) -> float:
        """The expected successes over the whole horizon, on average over the prior."""
        return float(self.state.value)

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return 1 for an optimal arm, and else 0."""
        if state._seen[run] >= state.horizon:
            return _posterior_mean(state, state.sums[arm, run], state.counts[arm, run])
        row = tetrahedron(int(state._seen[run])) + _place(state, 0, run)
        second = int(state.sums[1, run] + 0.5)
        is_optimal = second >= state.rule[row, 0] if arm else second < state.rule[row, 1]
        return 1.0 if is_optimal else 0.0
