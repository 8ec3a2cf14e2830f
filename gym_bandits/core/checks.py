"""Checks of users' input, and the limits on it. Every error names the value and what is allowed."""

import inspect
import math
import operator
import reprlib
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats

MAX_ARMS = 10_000
MAX_HORIZON = 10**9
MAX_RUNS = 10_000_000
MAX_CELLS = 10**8  # entries of one array, such as arms × runs
MAX_MAGNITUDE = 1e15  # of a mean, a deviation or a parameter
MAX_REWARD = 1e100  # its square can still be summed

_ROUNDING = 2e-7  # relative; the last digit of a float32
_ROUNDING_AT_ZERO = 1e-9  # what a million subtractions from 1 can leave


def shown(value: object) -> str:
    """Return a short form of a value for a message."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, int) and abs(value) >= 10**30:
        return f"a number of about {math.log10(abs(value)) + 1:.0f} digits"
    return repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Return ``value`` as an int from ``low`` to ``high``. A float such as 1e6 is accepted."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    try:
        if not isinstance(value, bool) and low <= operator.index(value) <= high:
            return operator.index(value)
    except TypeError:
        pass
    allowed = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
    raise ValueError(f"{name} must be a whole number {allowed}, got {shown(value)}")


def number(
    name: str, value: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> float:
    """Return ``value`` as a float in [low, high]. Within rounding error of a bound, it is that."""
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            nearest = min(max(float(value), low), high) + 0.0  # never −0.0
            if abs(float(value) - nearest) <= (_ROUNDING * abs(nearest) or _ROUNDING_AT_ZERO):
                return nearest
    one = "one number " if np.iterable(value) and not isinstance(value, str) else ""
    raise ValueError(f"{name} must be {one}in [{low:g}, {high:g}], got {shown(value)}")


def per_arm(
    name: str, values: Any, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> Floats:
    """Return a number in [low, high] for each of two or more arms."""
    if isinstance(values, str | dict | set) or not np.iterable(values):
        raise ValueError(f"{name} must be a list with a number for each arm, got {shown(values)}")
    values = list(islice(values, MAX_ARMS + 1))
    if values and np.ndim(values[0]):
        shape = (len(values), *np.shape(values[0]))
        raise ValueError(f"{name} must be a flat list with a number per arm, got shape {shape}")
    if not 2 <= len(values) <= MAX_ARMS:
        raise ValueError(f"{name} must have from 2 to {MAX_ARMS:,} values, got {shown(values)}")
    return np.array([number(name, value, low, high) for value in values])


def for_each_arm(
    name: str, value: Any, n_arms: int, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> Floats:
    """Return a number in [low, high] for each arm, given one for all of them or one each."""
    if isinstance(value, str) or not np.iterable(value):
        return np.full(n_arms, number(name, value, low, high))
    if len(values := per_arm(name, value, low, high)) != n_arms:
        raise ValueError(f"{name} must be one number or one per arm ({n_arms}), got {len(values)}")
    return values


def are_numbers(values: Sequence[Any]) -> bool:
    """Whether a parameter's values have an order."""
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def flag(name: str, value: Any) -> bool:
    """Return ``value`` if it is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, got {shown(value)}")
    return bool(value)


def one_of(name: str, value: Any, allowed: Collection[Any]) -> Any:
    """Return ``value`` if it is one of ``allowed``."""
    if value not in list(allowed):
        choices = ", ".join(map(str, allowed))
        raise ValueError(f"{name} must be one of {choices}; got {shown(value)}")
    return value


def fits(what: str, *sizes: int) -> None:
    """Refuse an array of this shape, before it is allocated, if it is past the limit."""
    if math.prod(sizes) > MAX_CELLS:
        product = " × ".join(f"{size:,}" for size in sizes)
        raise ValueError(f"{what} must be at most {MAX_CELLS:,}, got {product}")


def parameter_names(function: Callable[..., Any], but: Collection[str] = ()) -> list[str]:
    """Return the named parameters of a function or class."""
    return [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in but and parameter.kind is not parameter.VAR_KEYWORD
    ]


def takes_any_keyword(function: Callable[..., Any]) -> bool:
    """Return whether a function or class has ``**kwargs``."""
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())


def known_parameters(owner: str, given: Iterable[str], allowed: Collection[str]) -> None:
    """Refuse a parameter that ``owner`` does not take."""
    for name in given:
        if name not in allowed:
            raise ValueError(
                f"{owner} has no parameter {name!r}; it takes {', '.join(allowed) or 'none'}"
            )


def format_version(saved: Any, name: str, newest: int) -> None:
    """Refuse saved content of another format, or of a version that this release cannot read."""
    if not isinstance(saved, dict) or saved.get("format") != name:
        raise ValueError(f"this is not a saved {name}")
    if saved.get("version") not in range(1, newest + 1):
        raise ValueError(
            f"this {name} has format version {shown(saved.get('version'))}, and this release reads "
            f"up to {newest}: upgrade gymnasium-bandits"
        )
