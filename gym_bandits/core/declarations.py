"""What an agent or a world declares as class attributes: its parameters and its arrays."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import copy
from typing import Any, Generic, Self, TypeVar, overload

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.helpers import inlined
from gym_bandits.core.scale import Rewards, Scale, Units
from gym_bandits.core.struct import Constant

T = TypeVar("T")


class Declaration:
    """A class attribute that knows its name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name


class Parameter(Declaration, Generic[T]):
    """A keyword argument of any type, which Python code sees and rules do not.

    Args:
        default: Its default. If that is None, None is always allowed.
        check: ``check(name, value)`` returns the value to keep, or raises ValueError.
    """

    grid: Sequence[Any] = ()

    def __init__(self, default: Any = None, check: Callable[[str, Any], T] | None = None) -> None:
        self.default, self._check, self._is_optional = default, check, default is None

    def checked(self, value: Any) -> Any:
        """Return a value as it is kept, or raise ValueError."""
        if self._check is None or (value is None and self._is_optional):
            return value
        return self._check(self.name, value)

    def field(self, value: Any) -> Any:
        """Return a value as rules see it, or None if they do not."""
        return None

    def with_default(self, default: Any) -> Self:
        """Return the same parameter with another default."""
        other = copy(self)
        other.default = default
        return other

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> T: ...
    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else instance.parameters[self.name]

    def __set__(self, instance: Any, value: T | None) -> None:
        instance._assign(self, self.checked(value))


class Number(Parameter[float]):
    """A real parameter, which rules read as ``state.<name>``.

    Args:
        default: Its default.
        low: The lowest value allowed.
        high: The highest value allowed.
        grid: The values that ``tune`` tries.
        units: Makes the default and the grid, which are written for rewards in [0, 1], follow the
            scale of an env's rewards in a study. It is "reward" for a value such as a mean,
            "difference" for one such as a standard deviation, or "per reward" for its inverse.
            "noise" is a difference whose default becomes the rewards' own standard deviation.
    """

    def __init__(
        self,
        default: float | None,
        low: float = -checks.MAX_MAGNITUDE,
        high: float = checks.MAX_MAGNITUDE,
        grid: Sequence[float] = (),
        units: Units | None = None,
    ) -> None:
        super().__init__(default, self._in_range)
        self.low, self.high, self.grid, self.units = low, high, tuple(grid), units
        self._declared_default = default

    def grid_for(self, scale: Scale) -> tuple[float, ...]:
        """Return the grid for rewards of a scale."""
        return tuple(dict.fromkeys(self._scaled(value, scale) for value in self.grid))

    def default_for(self, rewards: Rewards) -> float | None:
        """Return the default for such rewards. One that a subclass set keeps its units."""
        if self.default is None or self.default != self._declared_default:
            return self.default
        if self.units == "noise" and rewards.noise is not None:
            return min(max(rewards.usable_noise, self.low), self.high)
        return self._scaled(self.default, rewards.scale)

    def _scaled(self, value: float, scale: Scale) -> float:
        if self.units is None or scale == Scale():
            return value
        return min(max(scale.apply(value, self.units), self.low), self.high)

    def _in_range(self, name: str, value: Any) -> Any:
        return checks.number(name, value, self.low, self.high)

    def field(self, value: Any) -> Any:
        """Return the value itself."""
        return value


class Integer(Number):
    """A whole-number parameter. It takes the arguments of ``Number``."""

    def _in_range(self, name: str, value: Any) -> int:
        return checks.whole(name, value, int(self.low), int(self.high))

    def __get__(self, instance: Any, owner: type) -> Any:
        return super().__get__(instance, owner)

    def __set__(self, instance: Any, value: int | None) -> None:  # type: ignore[override]
        super().__set__(instance, value)


class PerArm(Number):
    """A real parameter with one value for all arms, or one each. Rules read it with ``of_arm``."""

    def _in_range(self, name: str, value: Any) -> Any:
        if isinstance(value, str) or not np.iterable(value):
            return super()._in_range(name, value)
        return tuple(checks.per_arm(name, value, self.low, self.high).tolist())

    def __set__(
        self, instance: Any, value: float | Iterable[float] | Mapping[str, float] | None
    ) -> None:
        super().__set__(instance, instance._labelled(self.name, value))

    def field(self, value: Any) -> Any:
        """Return the values as an array."""
        return None if value is None else np.array(value, ndmin=1)


@inlined
def of_arm(values: Any, arm: int) -> float:
    """Return an arm's value of a ``PerArm`` parameter."""
    return values[arm] if len(values) > 1 else values[0]


class Flag(Parameter[bool]):
    """A parameter that is True or False. Rules read it as 1 or 0."""

    def __init__(self, default: bool) -> None:
        super().__init__(default, checks.flag)

    def field(self, value: bool) -> int:
        """Return 1 or 0."""
        return int(value)


class Choice(Parameter[str]):
    """One of several names, fixed on construction. Rules read its position among them."""

    def __init__(self, default: str, allowed: Collection[str]) -> None:
        super().__init__(default, self._is_allowed)
        self.allowed = list(allowed)

    def _is_allowed(self, name: str, value: Any) -> Any:
        return checks.one_of(name, value, self.allowed)

    def field(self, value: str) -> Constant:
        """Return the position of a name."""
        return Constant(self.allowed.index(value))


class Array(Declaration):
    """An array that rules read and write as ``state.<name>``. Agents save it.

    From Python, ``agent.<name>`` is a copy with the run as its first axis.

    Args:
        *axes: The length of each axis: "n_arms", the name of a whole-number parameter, or a number.
            The run is added as the last axis, so ``Array("n_arms")`` is indexed ``[arm, run]``.
        start: Its value before any step, or a function of the agent or world that returns it.
        dtype: The type of its numbers.
        low: The lowest value that a saved file may hold.
        high: The highest.
        run_first: Whether the run is its first axis, for rules that take one run at a time.
        grows: Whether its owner may replace it by a longer one, so that a saved one sets its shape.
    """

    saved = True

    def __init__(
        self,
        *axes: str | int,
        start: float | Callable[[Any], Any] = 0,
        dtype: Any = float,
        low: float = -math.inf,
        high: float = math.inf,
        grows: bool = False,
        run_first: bool = False,
    ) -> None:
        self.grows, self.run_first = grows, run_first
        self.axes, self._start, self.dtype, self.low, self.high = axes, start, dtype, low, high

    def start(self, owner: Any) -> Any:
        """Return its value before any step."""
        return self._start(owner) if callable(self._start) else self._start

    def new(self, owner: Any, n_runs: int) -> np.ndarray:
        """Return the array of a block of runs."""
        shape = [getattr(owner, axis) or 0 if isinstance(axis, str) else axis for axis in self.axes]
        checks.fits(f"the size of {self.name}", *shape, n_runs)
        shape = [n_runs, *shape] if self.run_first else [*shape, n_runs]
        (values := np.empty(shape, self.dtype))[...] = self.start(owner)
        return values

    def restart(self, owner: Any, runs: Any) -> None:
        """Give some runs their first values again."""
        getattr(owner.state, self.name)[runs if self.run_first else (..., runs)] = self.start(owner)

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self
        values = getattr(instance.state, self.name)
        return instance.by_run(np.moveaxis(values, 0, -1) if self.run_first else values)

    def __set__(self, instance: Any, value: Any) -> None:
        raise AttributeError(f"{self.name} is a copy; write into state.{self.name}[...] instead")


class Cache(Array):
    """An array that is not saved: scratch space, or values that ``refresh`` derives."""

    saved = False
