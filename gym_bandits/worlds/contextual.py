"""Contextual bandits. The observation is the context, and regret is against its best arm."""

import hashlib
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.core.streams import Purpose, fill_normals, keys_for, normal_table
from gym_bandits.kernels import Cache, Integer, Parameter, State, derive, uniform
from gym_bandits.worlds.arms import NoisyArms
from gym_bandits.worlds.drawn import DrawnWorld
from gym_bandits.worlds.world import World

MAX_FEATURES = 1000


class Linear(DrawnWorld, NoisyArms):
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

    default_observation = "context"
    usual_sigma = 0.5

    n_arms = Integer(None, 2, checks.MAX_ARMS)
    n_features = Integer(None, 1, MAX_FEATURES)
    weights: Any = Parameter()
    _context_keys = Cache(dtype=np.int64)

    def configure(self) -> dict[str, Any]:
        """Settle the arms, the features and the weights."""
        self.check_one_pick("weights")
        if self.mean_limits:
            raise ValueError(f"{self.distribution} rewards cannot have means that are linear")
        given = None if self.weights is None else self._checked_weights()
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
        """Draw the context of step ``t``."""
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

    def describe(self) -> Problem:
        """The means have no constant, unless a subclass sets them."""
        return replace(super().describe(), needs_intercept=not is_ours(self.update_means))

    def _scale(self, noise: float) -> Scale:
        """That of a typical mean."""
        size = 1.0 if self.weights is None else float(np.sqrt(np.mean(self.state.weights**2)))
        return Scale.of(0, size, noise)

    def values_per_run(self) -> int:
        """A run also keeps its weights."""
        return super().values_per_run() + self.n_arms * self.n_features

    def _checked_weights(self) -> Floats:
        try:
            weights = np.array(self.weights, dtype=float)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.ndim != 2 or not np.all(abs(weights) <= checks.MAX_MAGNITUDE):
            raise ValueError(
                f"weights must be numbers with a row per arm, got {checks.shown(self.weights)}"
            )
        return weights

    def _draw(self, keys: Ints) -> Floats:
        normals = normal_table(keys, self.n_arms * self.n_features)
        return normals.reshape(self.n_arms, self.n_features, -1)


@dataclass(frozen=True, eq=False, repr=False)
class LabelledTable:
    """A table as contexts and classes. ``gym_bandits.data.read_labelled`` makes one.

    Attributes:
        classes: The names of the classes, which are the arms.
        features: The names of a context's entries.
        labels: Each row's class.
        places: For each row, the entries of its context that may be other than 0.
        values: Their values.
        note: How the table was read.
    """

    classes: tuple[str, ...]
    features: tuple[str, ...]
    labels: Indices
    places: Indices
    values: Floats
    note: str

    def __repr__(self) -> str:
        return self.note

    def summary(self) -> dict[str, Any]:
        """Return a description and a digest, as JSON values. It holds no row."""
        content = b"".join(each.tobytes() for each in (self.labels, self.places, self.values))
        return {"note": self.note, "digest": hashlib.sha256(content).hexdigest()[:16]}


class Classification(World):
    """Each step shows a row of ``table``, drawn with replacement, and pays 1 for its class."""

    default_observation = "context"
    binary = True

    table: Any = Parameter()
    _row_keys = Cache(dtype=np.int64)

    def configure(self) -> dict[str, Any]:
        """Take the arms and the features from the table."""
        table: LabelledTable = self.table
        self.names = table.classes
        self.n_arms, self.n_features = len(table.classes), len(table.features)
        arrays = {"labels": table.labels, "places": table.places, "values": table.values}
        return super().configure() | arrays

    def describe(self) -> Problem:
        """Say how the table was read. Its features already hold a constant."""
        return replace(super().describe(), note=self.table.note, needs_intercept=False)

    def start(self, keys: Ints) -> None:
        """Give the rows a stream of their own."""
        self.state._row_keys[:] = keys_for(self.state.noise_keys, Purpose.CONTEXTS)

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Draw the row of step ``t``."""
        state.contexts[:] = 0.0
        state.means[:] = 0.0
        for run in range(state.n_runs):
            row = int(uniform(derive(state._row_keys[run], t)) * len(state.labels))
            state.means[state.labels[row], run] = 1.0
            for i in range(state.places.shape[1]):
                state.contexts[state.places[row, i], run] = state.values[row, i]
