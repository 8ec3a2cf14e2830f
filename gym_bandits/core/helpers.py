"""Decorators for the functions that rules call. From Python, a helper is the plain function."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar

Function = Callable[..., Any]
Kind = Literal["inlined", "subroutine", "reduction"]
F = TypeVar("F", bound=Function)

HELPERS: dict[Function, Kind] = {}


def inlined(function: F) -> F:
    """Let rules call a function that never allocates. It is copied into their loops."""
    HELPERS[function] = "inlined"
    return function


def subroutine(function: F) -> F:
    """Let rules call a function that allocates, is large or is seldom reached."""
    HELPERS[function] = "subroutine"
    return function


def reduction(function: F) -> F:
    """Let rules call a function whose sums over runs may be reordered, and so vectorised."""
    HELPERS[function] = "reduction"
    return function


def is_ours(thing: Any) -> bool:
    """Return whether a class or function is defined in this package."""
    return str(thing.__module__).startswith("gym_bandits.")
