"""A logistic regression for each arm, by Laplace's approximation with the full covariance."""

from gym_bandits.agents.base.linear_model import LinearAgent
from gym_bandits.core.maths import sigmoid
from gym_bandits.kernels import Number, State


class LogisticAgent(LinearAgent):
    """Takes the log odds of an arm's success to be linear in the observation.

    After each outcome, the weights move to the mode of the posterior, and A gains p(1 − p)xxᵀ at
    the rate p that they then predict. ``predictions`` and ``widths`` are in log odds.
    """

    bounded = True
    for_other_rewards = "lin-ucb and lin-thompson take any reward"

    prior_intercept = Number(0.0)

    @staticmethod
    def fit(
        state: State, prediction: float, variance: float, count: float, total: float
    ) -> tuple[float, float]:
        """Solve u = prediction + variance · (total − count · S(u)), by Newton's method."""
        # The equation is convex on one side of 0 and concave on the other. From 0, or from a
        # point between 0 and the root, the steps approach the root without passing it.
        at_zero = prediction + variance * (total - count / 2)
        furthest_back = prediction + variance * (total - count * (at_zero > 0))
        u = furthest_back if furthest_back * at_zero > 0 else 0.0
        for _ in range(100):
            p = sigmoid(u)
            slope = 1 + variance * count * p * (1 - p)
            step = (prediction + variance * (total - count * p) - u) / slope
            u += step
            if not abs(step) > 1e-9:
                break
        p = sigmoid(u)
        multiple = (u - prediction) / variance if variance > 1 else total - count * p
        return multiple, count * p * (1 - p)
