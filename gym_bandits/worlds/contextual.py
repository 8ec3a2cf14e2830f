"""Contextual bandits. The observation is the context, and regret is against its best arm."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.maths import circle_point, sigmoid
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.core.streams import Purpose, fill_normals, keys_for, normal_table
from gym_bandits.kernels import Cache, Integer, Number, Parameter, State, derive, uniform
from gym_bandits.worlds.arms import NoisyArms
from gym_bandits.worlds.drawn import DealtWorld, DrawnWorld
from gym_bandits.worlds.rewards import bernoulli

MAX_FEATURES = 1000


def checked_matrix(name: str, values: Any) -> Floats:
    """Return a copy of numbers that have a row for each arm."""
    try:
        matrix = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or not np.all(abs(matrix) <= checks.MAX_MAGNITUDE):
        raise ValueError(f"{name} must be numbers with a row per arm, got {checks.shown(values)}")
    return matrix


class _Weighted(DrawnWorld):
    """Each arm has weights, and each step a context that is drawn from N(0, I/d)."""

    default_observation = "context"

    n_arms = Integer(None, 2, checks.MAX_ARMS)
    n_features = Integer(None, 1, MAX_FEATURES)
    weights: Any = Parameter()
    _context_keys = Cache(dtype=np.int64)

    def configure(self) -> dict[str, Any]:
        """Settle the arms, the features and the weights."""
        self.check_one_pick("weights")
        given = None if self.weights is None else checked_matrix("weights", self.weights)
        shape = (self.n_arms or 10, self.n_features or 10) if given is None else given.shape
        if (self.n_arms or shape[0], self.n_features or shape[1]) != shape:
            raise ValueError(f"weights has shape {shape}, which n_arms or n_features contradicts")
        self.n_arms, self.n_features = shape
        checks.fits("arms × features × runs", *shape, self.n_runs)
        if given is None:
            weights = self._draw(self.instance_keys())
        else:
            weights = np.repeat(given[..., None], self.n_runs, axis=2)
        return super().configure() | {"weights": weights}

    def start(self, keys: Ints) -> None:
        """Give the contexts a stream of their own, and under ``redraw`` draw the weights."""
        self.state._context_keys[:] = keys_for(self.state.noise_keys, Purpose.CONTEXTS)
        if self.redraw:
            self.state.weights = self._draw(self.bandit_keys())

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Draw the context of step ``t``, and multiply it by the weights."""
        contexts, size = state.contexts, 1 / math.sqrt(state.n_features)
        for i in range(state.n_features):
            fill_normals(state._context_keys, t * state.n_features + i, contexts[i])
            for run in range(state.n_runs):
                contexts[i, run] *= size
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                state.means[arm, run] = 0.0
            for i in range(state.n_features):
                for run in range(state.n_runs):
                    state.means[arm, run] += state.weights[arm, i, run] * contexts[i, run]

    def values_per_run(self) -> int:
        """A run also keeps its weights."""
        return super().values_per_run() + self.n_arms * self.n_features

    def _draw(self, keys: Ints) -> Floats:
        normals = normal_table(keys, self.n_arms * self.n_features)
        return normals.reshape(self.n_arms, self.n_features, -1)


class Linear(_Weighted, NoisyArms):
    """Each arm's mean is its weights times the step's context, which is drawn from N(0, I/d).

    Args:
        n_arms: The number of arms: 10 unless given.
        n_features: The length of a context, d: 10 unless given.
        weights: One row per arm. They are drawn from N(0, 1) unless given.
        sigma: The rewards' standard deviation: 0.5 unless given.
        instance: Which bandit the weights are drawn for: 0 unless given.
        redraw: Whether each episode has new weights, drawn from the reset seed's stream.
        horizon: The pulls in an episode.
        distribution: As for the other bandits, but it must allow any mean.
        delay: The steps by which each reward is late.
        availability: The chance that each arm is offered in a step.

    Versions:
        v0: The first.
    """

    usual_sigma = 0.5

    def configure(self) -> dict[str, Any]:
        """Refuse a distribution that the means would leave."""
        if self.mean_limits:
            raise ValueError(f"{self.distribution} rewards cannot have means that are linear")
        return super().configure()

    def describe(self) -> Problem:
        """The means have no constant, unless a subclass sets them."""
        return replace(super().describe(), needs_intercept=not is_ours(self.update_means))

    def _scale(self, noise: float) -> Scale:
        """That of a typical mean."""
        size = 1.0 if self.weights is None else float(np.sqrt(np.mean(self.state.weights**2)))
        return Scale.of(0, size, noise)


class Logistic(_Weighted):
    """Each arm pays 1 with log odds of its bias + its weights times the context, and else 0.

    The context is drawn from N(0, I/d).

    Args:
        n_arms: The number of arms: 10 unless given.
        n_features: The length of a context, d: 10 unless given.
        weights: One row per arm. They are drawn from N(0, 1) unless given.
        bias: The log odds at a context of zeros, for all arms or for each.
        instance: Which bandit the weights are drawn for: 0 unless given.
        redraw: Whether each episode has new weights, drawn from the reset seed's stream.
        horizon: The pulls in an episode.
        delay: The steps by which each reward is late.
        availability: The chance that each arm is offered in a step.

    Versions:
        v0: The first.
    """

    binary = True

    bias: Any = Parameter(0.0)

    def configure(self) -> dict[str, Any]:
        """Give each arm its bias."""
        return super().configure() | {"biases": checks.for_each_arm("bias", self.bias, self.n_arms)}

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Draw the context of step ``t``, and turn the log odds into rates."""
        _Weighted.update_means(state, t)
        for arm in range(state.n_arms):
            bias = state.biases[arm]
            for run in range(state.n_runs):
                state.means[arm, run] = sigmoid(bias + state.means[arm, run])

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw 0 or 1."""
        return bernoulli(key, mean)


class Wheel(DealtWorld, NoisyArms):
    """The wheel of Riquelme, Tucker and Snoek (2018), where large rewards are rare and not linear.

    The context is drawn from the unit disc. Arm 0 pays 1.2, and the other four pay 1. Beyond
    ``radius``, the arm of the context's quadrant pays 50: arm 1 where both numbers are positive,
    and so on anticlockwise.

    Args:
        radius: The larger it is, the rarer the large rewards.
        shuffle: Whether those five parts are dealt to the arms at random.
        instance: Which deal that is: 0 unless given.
        redraw: Whether each episode counts as a new bandit, with a new deal.
        sigma: The rewards' standard deviation: 0.01 unless given.
        horizon: The pulls in an episode.
        distribution: As for the other bandits, but not bernoulli.
        delay: The steps by which each reward is late.
        availability: The chance that each arm is offered in a step.

    Versions:
        v0: The first.
    """

    default_observation = "context"
    n_arms, n_features, horizon, usual_sigma = 5, 2, 2000, 0.01

    radius = Number(0.5, 0, 1)

    def configure(self) -> dict[str, Any]:
        """Refuse rewards of 0 or 1, and deal the arms."""
        self.check_deal()
        if self.distribution == "bernoulli":
            raise ValueError("bernoulli rewards cannot have the wheel's means")
        dealt = {"_dealt": self.deal(self.instance_keys())} if self.shuffle else {}
        return super().configure() | dealt

    def start(self, keys: Ints) -> None:
        """Under ``redraw``, deal the arms again."""
        if self.redraw and self.shuffle:
            self.state._dealt = self.deal(self.bandit_keys())

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Draw the context of step ``t``."""
        for run in range(state.n_runs):
            length = math.sqrt(uniform(derive(state.keys[run], 2 * t)))
            x, y = circle_point(uniform(derive(state.keys[run], 2 * t + 1)) - 0.5)
            state.contexts[0, run], state.contexts[1, run] = length * x, length * y
            quadrant = (1 if x > 0 else 2) if y > 0 else (4 if x > 0 else 3)
            for arm in range(state.n_arms):
                part = np.int64(state._dealt[arm, run]) if len(state._dealt) else arm
                is_large = part == quadrant and length > state.radius
                state.means[arm, run] = 50.0 if is_large else 1.0 if part else 1.2

    def context_limits(self) -> tuple[Any, Any]:
        """The disc lies in a square, unless a subclass draws the contexts."""
        return (-1, 1) if is_ours(self.update_means) else super().context_limits()

    def _scale(self, noise: float) -> Scale:
        """A pilot could miss the large rewards."""
        return Scale.of(0, 50, noise)
