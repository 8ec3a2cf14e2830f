"""kl-UCB."""

import math

import numpy as np

from gym_bandits.agents.base.forgetting import Forgetting
from gym_bandits.agents.base.ucb import UpperBoundAgent
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Cache, State, exp, log

_NEWTON_STEPS = 4  # enough for an error under 1e-7
_TINY = 1e-300


class KLIndexAgent(UpperBoundAgent):
    """Its index is the highest q with kl(mean, q) ≤ ``root_budget``² / n."""

    bounded = True

    _bounds = Cache("n_arms")
    _levels = Cache()
    _ys = Cache()

    @staticmethod
    def root_budget(state: State, arm: int, run: int) -> float:
        """Return √(ln t)."""
        return state.root_log[run]

    @staticmethod
    def prepare(state: State) -> None:
        """Solve kl(p, q) = budget by Newton's method in y = −ln(1 − q), in which it is convex."""
        means, widths, levels, ys = state.means, state.widths, state._levels, state._ys
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                p, width = means[arm, run], min(widths[arm, run], 1e3)
                reach = state.rules.root_budget(state, arm, run) * width
                levels[run] = reach * reach + entropy(p)
                ys[run] = _overestimate(p, reach * reach, levels[run])
            for _ in range(_NEWTON_STEPS):
                for run in range(state.n_runs):
                    p, q = means[arm, run], 1 - exp(-ys[run])
                    excess = (1 - p) * ys[run] - p * log(max(q, _TINY)) - levels[run]
                    ys[run] -= max(excess, 0.0) * q / max(q - p, 1e-6)
            for run in range(state.n_runs):
                q = max(1 - exp(-ys[run]), means[arm, run])
                state._bounds[arm, run] = q + (0.0 if widths[arm, run] < np.inf else np.inf)

    @staticmethod
    def index(state: State, arm: int, run: int) -> float:
        """Return the upper confidence bound."""
        return state._bounds[arm, run]


class KLUCB(Forgetting, KLIndexAgent, name="kl-ucb"):
    """Each arm once, then the highest q with kl(mean, q) ≤ ln t / n, for rewards in [0, 1].

    Garivier and Cappé (2011), with the Bernoulli divergence and without their ln ln t term.

    Args:
        n_arms: The number of arms.
        window: Only the last so many steps count.
        discount: Counts and sums are multiplied by this at every step.
        floor: The least probability of any arm.
        n_runs: None takes and gives scalars; a number, arrays with one entry per run.
        seed: One per run, or one number.
    """


@inlined
def entropy(p: float) -> float:
    """Return a Bernoulli distribution's entropy, in nats."""
    return -p * log(max(p, _TINY)) - (1 - p) * log(max(1 - p, _TINY))


@inlined
def _overestimate(p: float, budget: float, level: float) -> float:
    """Return a y above the root, from lower bounds on the divergence."""
    reach = min(
        budget + math.sqrt(budget * (budget + 2 * p)), math.sqrt(budget * min(0.5, 2 * (1 - p)))
    )
    return min(-log(max(1 - p - reach, _TINY)), level / max(1 - p, _TINY))
