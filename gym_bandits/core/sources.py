"""Finds all that goes into a rule's machine code, and notices when any of it changes.

Numba reads helpers, globals and class constants once, whereas Python reads them at every call.
"""

import dis
import inspect
import operator
import threading
import zlib
from collections.abc import Callable, Iterator
from enum import Enum
from functools import lru_cache, partial
from numbers import Number
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gym_bandits.core.cache import digest
from gym_bandits.core.helpers import Function, is_ours

Reader = Callable[[], Any]

_CONSTANTS = Number, Enum, str, bytes, tuple, np.generic, np.ndarray, type(None)
_FOUND: dict[Any, "Sources"] = {}
_PLACES: set[tuple[int, str]] = set()  # that are watched
_READERS: list[Reader] = []  # one for each
_VALUES: list[Any] = []  # what they gave
_LOCK = threading.RLock()
_ARRAYS: dict[int, tuple[np.ndarray, Any]] = {}  # users' arrays, which may be written into


class Sources:
    """The functions and constants that a function, or the rules of a class, can reach.

    Attributes:
        users_functions: Those functions that are not ours, nor NumPy's.
        jitted: Those under numba's own decorators, which keep their own machine code.
        digest: Differs whenever the machine code might.
    """

    def __init__(self, root: Any) -> None:
        self.users_functions: list[Function] = []
        self.jitted: list[Any] = []
        self._seen: set[Any] = set()
        self.digest = digest(self._describe(root, (), True))

    def _describe(self, value: Any, names: tuple[str, ...], is_users: bool) -> Any:
        """Return what matters of a value, for code that mentions these names."""
        if isinstance(value, np.ndarray):
            if is_users:
                _ARRAYS[id(value)] = value, _content(value)
            return _content(value)
        if isinstance(value, tuple):
            items = [self._describe(item, names, is_users) for item in value]
            return getattr(value, "_fields", ()), items
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        if isinstance(value, _CONSTANTS):
            return repr(value)
        if isinstance(value, CodeType):
            constants = self._describe(value.co_consts, (), False)
            return value.co_code, constants, value.co_varnames, names_used(value)
        name = type(value).__name__, getattr(value, "__name__", None)
        if hasattr(type(value), "recompile"):
            self.jitted.append(value)
            value = value.py_func
        visit = id(value), names if isinstance(value, ModuleType) else ()
        if visit in self._seen:
            return name
        self._seen.add(visit)
        if _is_plain(value):
            names, is_users = names_used(value.__code__), not is_ours(value)
            self.users_functions += [value] if is_users else []
        found = {}
        for home, key, reader in _readers(value, names):
            part = reader()
            if (id(home), key) not in _PLACES:
                _PLACES.add((id(home), key))
                _READERS.append(reader)
                _VALUES.append(part)
            found[key] = self._describe(part, names, is_users)
        return name, found


def sources_of(root: Any) -> Sources:
    """Return the sources of a function or a class, as they were when changes were last sought."""
    with _LOCK:
        return _FOUND.get(root) or _FOUND.setdefault(root, Sources(root))


def forget_if_changed() -> bool:
    """Forget all sources if any has been replaced or written into, and return whether one was."""
    with _LOCK:
        # Every new agent asks this, and `map` is twice as quick as a loop.
        is_same = all(map(operator.is_, map(operator.call, _READERS), _VALUES))
        if is_same and all(_content(array) == content for array, content in _ARRAYS.values()):
            return False
        for known in (_FOUND, _PLACES, _READERS, _VALUES, _ARRAYS):
            known.clear()
    return True


@lru_cache(4096)
def names_used(code: CodeType) -> tuple[str, ...]:
    """Return the names by which some code may reach a helper or a constant."""
    return tuple(name for part in _with_inner(code) for name in part.co_names)


def named_in(function: Function) -> dict[str, Any]:
    """Return the globals and the enclosing variables that a function reads."""
    return {name: reader() for _, name, reader in _variables(function)}


def _readers(value: Any, names: tuple[str, ...]) -> Iterator[tuple[Any, str, Reader]]:
    """Yield the home, the name and a reader of each part of a value that compiled code sees."""
    attributes: Any = ()
    if isinstance(value, ModuleType):
        attributes = [name for name in names if name in vars(value)]
    elif isinstance(value, type):
        members = (pair for base in value.__mro__ for pair in vars(base).items())
        attributes = sorted({name for name, member in members if _is_for_rules(name, member)})
    elif _is_plain(value):
        attributes = [
            "__code__",
            *["__defaults__"] * bool(value.__defaults__ or not is_ours(value)),
        ]
        yield from _variables(value)
    for name in attributes:
        yield value, name, partial(getattr, value, name, None)


def _variables(function: Function) -> Iterator[tuple[Any, str, Reader]]:
    code, space = function.__code__, function.__globals__
    if is_ours(function):  # this is ten times as quick, but takes attributes for globals too
        names = [name for name in names_used(code) if name in space]
    else:
        steps = (step for part in _with_inner(code) for step in dis.get_instructions(part))
        names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
    for name in dict.fromkeys(names):
        yield space, name, partial(space.get, name)
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        yield cell, name, partial(_held, cell)


def _held(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # the variable has not been assigned yet
        return None


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


def _is_plain(value: Any) -> bool:
    """Numba has its own versions of NumPy's functions."""
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] != "numpy"


def _is_for_rules(name: str, member: Any) -> bool:
    if isinstance(member, FunctionType):
        function = inspect.unwrap(member)
        return not (is_ours(function) or function.__code__.co_varnames[:1] == ("self",))
    return not name.startswith("__") and isinstance(member, (staticmethod, *_CONSTANTS))


def _content(array: np.ndarray) -> Any:
    return array.dtype.str, array.shape, zlib.crc32(array.tobytes())
