"""A labelled table as a contextual bandit."""

import hashlib
from collections.abc import Mapping, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.core.streams import Purpose, keys_for
from gym_bandits.kernels import Cache, Parameter, State, derive, uniform
from gym_bandits.worlds.world import World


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


def is_features_and_labels(table: Any) -> bool:
    """Return whether a table is given as ``(X, y)``."""
    if not isinstance(table, tuple | list) or len(table) != 2:
        return False
    features, labels = table
    has_rows = len(getattr(features, "shape", ())) == 2 or (
        isinstance(features, list) and bool(features) and isinstance(features[0], list | tuple)
    )
    return has_rows and not hasattr(labels, "columns")  # two DataFrames are parts of one table


class Classification(World):
    """Each step shows a row of ``table``, drawn with replacement, and pays by its class."""

    default_observation = "context"

    table: Any = Parameter()
    payoffs: Any = Parameter()
    _row_keys = Cache(dtype=np.int64)
    _classes = Cache(dtype=np.uint32)

    def configure(self) -> dict[str, Any]:
        """Take the features from the table, and the arms from the payoffs."""
        table: LabelledTable = self.table
        self.names, cells = _payoff_cells(self.payoffs, table.classes)
        self.n_arms, self.n_features = len(self.names), len(table.features)
        sizes = np.array([[len(cell) for cell in row] for row in cells], dtype=np.int64)
        outcomes = np.array([value for row in cells for cell in row for value in cell])
        self.binary = bool(np.isin(outcomes, (0, 1)).all())
        self._noise = 0.5 if self.binary else max(np.std(cell) for row in cells for cell in row)
        return super().configure() | {
            "labels": table.labels,
            "places": table.places,
            "values": table.values,
            "class_means": np.array([[np.mean(cell) for cell in row] for row in cells]),
            "outcomes": outcomes,
            "sizes": sizes,
            "starts": sizes.cumsum().reshape(sizes.shape) - sizes,
        }

    def describe(self) -> Problem:
        """Say how the table was read, and what it pays."""
        # The features hold a constant, but a logistic model of a rare event needs its own.
        is_by_chance = self.binary and bool(self.state.sizes.max() > 1)
        problem = replace(super().describe(), note=self.table.note, needs_intercept=is_by_chance)
        if self.payoffs is not None:
            problem = replace(problem, note=problem.note.replace("Its arms", "Its classes", 1))
        if self.binary:
            return problem
        means, outcomes = self.state.class_means, self.state.outcomes
        return replace(
            problem,
            reward_range=(float(outcomes.min()), float(outcomes.max())),
            scale=Scale.of(float(means.min()), float(means.max()), float(self._noise)),
            noise=float(max(self._noise, np.ptp(means, axis=0).max() / 2)),
        )

    def start(self, keys: Ints) -> None:
        """Give the rows a stream of their own."""
        self.state._row_keys[:] = keys_for(self.state.noise_keys, Purpose.CONTEXTS)

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Draw the row of step ``t``."""
        state.contexts[:] = 0.0
        for run in range(state.n_runs):
            row = int(uniform(derive(state._row_keys[run], t)) * len(state.labels))
            state._classes[run] = label = state.labels[row]
            for arm in range(state.n_arms):
                state.means[arm, run] = state.class_means[label, arm]
            for i in range(state.places.shape[1]):
                state.contexts[state.places[row, i], run] = state.values[row, i]

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw one of the payoffs of the row's class for this arm."""
        cell = state._classes[run], arm
        return state.outcomes[state.starts[cell] + int(uniform(key) * state.sizes[cell])]


def _payoff_cells(
    payoffs: Any, classes: tuple[str, ...]
) -> tuple[tuple[str, ...], list[list[Any]]]:
    """Return the arms' names, and by class and arm a list of equally likely payoffs."""
    if payoffs is None:
        return classes, np.eye(len(classes))[..., None].tolist()
    is_by_case = list(classes) != sorted(classes) and not classes[0].lstrip("+-.")[:1].isdigit()
    if is_by_case and not isinstance(_as_listed(payoffs), Mapping):
        raise ValueError(
            f"give payoffs by class name, since {checks.shown(list(classes))} can be sorted in two "
            "ways"
        )
    rows = _in_order("payoffs", payoffs, classes)
    first = _as_listed(rows[0])
    if isinstance(first, Sized) and not isinstance(first, str) and len(first) >= 2:
        names = (
            tuple(map(str, first))
            if isinstance(first, Mapping)
            else tuple(f"arm {k}" for k in range(len(first)))
        )
    else:
        raise ValueError(
            f"payoffs needs two or more arms for each class, got {checks.shown(first)}"
        )
    checks.whole("the number of arms in payoffs", len(names), 2, checks.MAX_ARMS)
    cells = [
        _in_order(f"the payoffs of class {c!r}", row, names)
        for c, row in zip(classes, rows, strict=True)
    ]
    return names, [[_values(cell) for cell in row] for row in cells]


def _as_listed(values: Any) -> Any:
    """Return a DataFrame or a Series by its labels, and anything else as it is."""
    if hasattr(values, "to_dict"):
        return dict(values.iterrows()) if hasattr(values, "iterrows") else values.to_dict()
    return values


def _in_order(what: str, values: Any, names: tuple[str, ...]) -> list[Any]:
    """Return an entry for each name, from a mapping by name or from a list in their order."""
    values = _as_listed(values)
    if isinstance(values, Mapping):
        by_name = {str(name): value for name, value in values.items()}
        if by_name.keys() == set(names):
            return [by_name[name] for name in names]
    elif (
        np.iterable(values)
        and not isinstance(values, str)
        and len(listed := list(values)) == len(names)
    ):
        return listed
    raise ValueError(
        f"{what} must have an entry for each of {checks.shown(list(names))}, by name or in that "
        f"order; got {checks.shown(values)}"
    )


def _values(cell: Any) -> list[float]:
    listed = list(cell) if np.iterable(cell) and not isinstance(cell, str) else [cell]
    return [checks.number("a payoff", value) for value in listed or [None]]
