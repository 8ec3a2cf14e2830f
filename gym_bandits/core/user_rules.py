"""Finds the usual mistakes in a user's rules, before they are compiled."""

import dis
import inspect
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from itertools import product
from numbers import Real
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gym_bandits.core.checks import shown
from gym_bandits.core.helpers import Function, is_ours, named_in, our_members
from gym_bandits.core.rules import IS_TRIAL

_MOST_CELLS = 20_000  # in one run's state, past which a trial would take too long
_RANDOM = ("random", "numpy.random")
_PASSED: WeakKeyDictionary[type, set[Any]] = WeakKeyDictionary()


class RuleError(ValueError):
    """A user's rules do not do what they must."""


def trial_size(n_arms: int) -> int:
    """Return a number of runs that differs from that of arms, so that swapped indices show."""
    return 3 if n_arms == 2 else 2


def check_returns_number(function: Function, *arguments: Any) -> None:
    """Refuse a rule that must return one number, and does not."""
    with np.errstate(all="ignore"):
        value = function(*arguments)
    if not isinstance(value, Real | np.bool_):
        raise RuleError(f"{function.__qualname__} must return one number, got {shown(value)}")


def check_rules(owner: Any, play: Callable[[], None]) -> None:
    """Read the rules of a user's class, and have a few steps played as Python, once.

    Args:
        owner: An agent or a world that has just got its state.
        play: Makes a small block like it, and plays that.
    """
    cls, layout = owner.state.rules, owner.state.layout[1]
    if is_ours(cls) or IS_TRIAL.get() or layout in _PASSED.setdefault(cls, set()):
        return
    _check_names(cls)
    for function in functions_of(cls):
        _check_randomness(function)
    if owner.cells_per_run() <= _MOST_CELLS:
        token = IS_TRIAL.set(True)
        try:
            play()
        except RuleError:
            raise
        except IndexError as error:
            # Compiled, an unsigned 0 minus 1 is −1, which is a valid index.
            if not re.search(r"index \d{10}", str(error)):
                raise
        except Exception:  # where Python raises, as for math.log(0), compiled code may go on
            pass
        finally:
            IS_TRIAL.reset(token)
    _PASSED[cls].add(layout)


def functions_of(cls: type) -> list[Function]:
    """Return a user's static methods, and the user's plain functions that these call."""
    found = [function for _, function in _own_methods(cls, staticmethod)]
    for function in found:
        for value in named_in(function).values():
            is_users = isinstance(value, FunctionType) and not is_ours(value)
            if is_users and value.__module__.partition(".")[0] != "numpy" and value not in found:
                found.append(value)
    return found


def names_in(cls: type) -> set[str]:
    """Return the globals and attributes that a user's rules mention."""
    return {name for function in functions_of(cls) for name in function.__code__.co_names}


def _own_methods(cls: type, *kinds: type) -> Iterator[tuple[str, Function]]:
    for base in cls.__mro__:
        for name, value in vars(base).items():
            function = getattr(value, "__func__", value)
            if not is_ours(base) and isinstance(value, kinds) and inspect.isfunction(function):
                yield name, function


def _check_names(cls: type) -> None:
    """Refuse a method that nothing calls, and whose name is nearly that of a rule."""
    ours = our_members(cls)
    rules = [name for name, value in ours.items() if isinstance(value, staticmethod)]
    hooks = {("state",): rules, ("self", "keys"): ["start"] if "start" in ours else []}
    methods = list(_own_methods(cls, staticmethod, FunctionType))
    used = names_in(cls).union(ours, *(function.__code__.co_names for _, function in methods))
    for (name, function), (arguments, names) in product(methods, hooks.items()):
        is_like = function.__code__.co_varnames[: len(arguments)] == arguments
        if is_like and name not in used and (meant := get_close_matches(name, names, 1, 0.75)):
            raise RuleError(
                f"{function.__qualname__} is never called: is it meant to be {meant[0]}?"
            )


def _check_randomness(function: Function) -> None:
    named, value = named_in(function), None
    for step in dis.get_instructions(function):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            value = named.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(value, ModuleType):
            value = getattr(value, step.argval, None)
        else:
            value = None
        home = type(getattr(value, "__self__", value)).__module__
        home = value.__name__ if isinstance(value, ModuleType) else home
        if home.lstrip("_").startswith(_RANDOM):
            raise RuleError(
                f"{function.__qualname__} ({function.__code__.co_filename}, line "
                f"{step.positions and step.positions.lineno}) draws from {home}, so no run could "
                "be repeated. Use uniform(key) or normal(key) from gym_bandits.kernels"
            )
