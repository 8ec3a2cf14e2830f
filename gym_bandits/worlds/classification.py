"""A labelled table as a contextual bandit."""

from collections.abc import Mapping, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.kernels import Cache, Parameter, State, uniform
from gym_bandits.worlds.rows import EncodedTable, TableWorld, drawn_unit, write_row


class _Payments(NamedTuple):
    """Whether all outcomes are 0 or 1, their range, the means' range, and one arm's widest."""

    binary: bool
    outcomes: tuple[float, float]
    means: tuple[float, float]
    widest: float

    @classmethod
    def of(cls, outcomes: Floats, means: Floats) -> "_Payments":
        ranges = ((float(values.min()), float(values.max())) for values in (outcomes, means))
        binary = bool(np.all((outcomes == 0) | (outcomes == 1)))
        return cls(binary, next(ranges), next(ranges), float(np.ptp(means, axis=0).max()))


@dataclass(frozen=True, eq=False, repr=False)
class LabelledTable(EncodedTable):
    """A table as contexts and classes. ``gym_bandits.data.read_labelled`` makes one.

    Attributes:
        classes: The names of the classes, which are the arms.
        labels: Each row's class.
        rewards: Each row's reward for each arm, where these are given in place of classes.
    """

    classes: tuple[str, ...]
    labels: Indices
    rewards: Floats | None = None

    @cached_property
    def payments(self) -> "_Payments":
        """What its own rewards are like. Every block of runs asks, and there may be millions."""
        return _Payments.of(np.asarray(self.rewards), np.asarray(self.rewards))


def is_features_and_labels(table: Any) -> bool:
    """Return whether a table is given as ``(X, y)`` or ``(X, R)``."""
    if not isinstance(table, tuple | list) or len(table) != 2:
        return False
    features = table[0]
    has_rows = len(getattr(features, "shape", ())) == 2 or (
        isinstance(features, list) and bool(features) and isinstance(features[0], list | tuple)
    )
    a, b = ({str(title).strip().lower() for title in getattr(x, "columns", ())} for x in table)
    are_parts = bool(a) and (a == b or any(not title.isdigit() for title in a & b))  # of one table
    return has_rows and not are_parts


class Classification(TableWorld):
    """Each step shows a row of ``table``, and pays by its class or by its own rewards."""

    payoffs: Any = Parameter()
    _classes = Cache(dtype=np.uint32)

    def configure(self) -> dict[str, Any]:
        """Take the arms from the payoffs."""
        table: LabelledTable = self.table
        fields = self._by_class() if table.rewards is None else self._by_row(table.rewards)
        self.n_arms = len(self.names)
        self._payments = (
            _Payments.of(fields["outcomes"], fields["class_means"])
            if table.rewards is None
            else table.payments
        )
        self.binary = self._payments.binary
        return super().configure() | fields | {"labels": table.labels}

    def _by_class(self) -> dict[str, Any]:
        self.names, cells = _payoff_cells(self.payoffs, self.table.classes)
        sizes = np.array([[len(cell) for cell in row] for row in cells], dtype=np.int64)
        self._noise = max(np.std(cell) for row in cells for cell in row)
        return {
            "class_means": np.array([[np.mean(cell) for cell in row] for row in cells]),
            "outcomes": np.array([value for row in cells for cell in row for value in cell]),
            "sizes": sizes,
            "starts": sizes.cumsum().reshape(sizes.shape) - sizes,
        }

    def _by_row(self, rewards: Floats) -> dict[str, Any]:
        """Each row is a class of its own, which pays its means."""
        if self.payoffs is not None:
            raise ValueError("payoffs is for a table of classes, and this one has its own rewards")
        self.names, self._noise, none = self.table.classes, 0.0, np.zeros((0, 0), np.int64)
        return {"class_means": rewards, "outcomes": rewards.ravel(), "sizes": none, "starts": none}

    def describe(self) -> Problem:
        """Say what the table pays."""
        # The features hold a constant, but a logistic model of a rare event needs its own.
        is_by_chance = self.binary and bool(self.state.sizes.max(initial=0) != 1)
        problem = replace(super().describe(), needs_intercept=is_by_chance)
        if self.payoffs is not None:
            problem = replace(problem, note=problem.note.replace("Its arms", "Its classes", 1))
        if self.binary:
            return problem
        payments = self._payments
        return replace(
            problem,
            reward_range=payments.outcomes,
            scale=Scale.of(*payments.means, float(self._noise)),
            noise=float(max(self._noise, payments.widest / 2)),
        )

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Draw the row of step ``t``."""
        state.contexts[:] = 0.0
        for run in range(state.n_runs):
            row = drawn_unit(state, t, run)
            state._classes[run] = label = state.labels[row]
            for arm in range(state.n_arms):
                state.means[arm, run] = state.class_means[label, arm]
            write_row(state, row, 0, run)

    @staticmethod
    def reward(state: State, key: int, mean: float, arm: int, run: int) -> float:
        """Draw one of the payoffs of the row's class for this arm."""
        if not len(state.sizes):
            return mean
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
