"""Rules start as Python, and are compiled when that pays. The results are the same either way.

A rule switches once it has spent, or is about to spend, as long as loading or compiling it takes.
So a short run never imports numba, and a long one loses at most that much time again.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any, Literal

import numpy as np

from gym_bandits.core import cache as disk
from gym_bandits.core.helpers import Function, is_ours
from gym_bandits.core.sources import forget_if_changed, sources_of
from gym_bandits.core.struct import Kind, Struct, kind_of

Tier = Literal["python", "compiled"]

SECONDS_PER_CELL = 2e-6  # in Python, for one arm of one run
_SECONDS_TO_IMPORT, _SECONDS_TO_LOAD, _SECONDS_TO_COMPILE = 0.3, 0.003, 0.6

IS_TRIAL: ContextVar[bool] = ContextVar("is_trial", default=False)
"""Whether a user's rules are being tried, as Python."""

_COLLECTED: ContextVar[list["Rule"] | None] = ContextVar("collected", default=None)
_IS_CHECKED: ContextVar[bool] = ContextVar("is_checked", default=False)
_RULES: dict[Any, "Rule"] = {}
_LOCK = threading.RLock()


class Rule:
    """A function for one kind of arguments.

    Attributes:
        call: Calls it. Once it is compiled, the types of the arguments are not checked.
        address: Where its machine code starts, or 0 while it runs as Python.
        roots: The function, and the classes whose rules it may call.
        key: Starts the name of its machine code on disk. A user's rule has none.
        compiled: Its machine code, unless there is none of the present source.
    """

    tier: Tier | None = "python" if os.environ.get("NUMBA_DISABLE_JIT", "0") != "0" else None
    _all_seconds = 0.0

    def __init__(
        self, function: Function, kinds: tuple[Kind, ...], releases_gil: bool = False
    ) -> None:
        self.function, self.kinds, self.releases_gil = function, kinds, releases_gil
        self.call: Function = self._as_python
        self.address, self._seconds = 0, 0.0
        self.compiled: Any = None
        classes = [kind[1][0] for kind in kinds if kind[0] == "struct" and kind[1][0]]
        self.roots = function, *classes
        self.key = disk.key_of(function, kinds) if all(map(is_ours, self.roots)) else None
        self._is_on_disk: bool | None = None

    def expect(self, seconds: float) -> None:
        """Switch now, if so many more seconds in Python would make that pay."""
        if self.call == self._as_python and (self.address or self.pays(seconds)):
            self.compile()

    def pays(self, seconds: float) -> bool:
        """Return whether it is worth switching before so many more seconds in Python."""
        if Rule.tier is not None or self.key is None:
            # A user's rule is compiled at once, so that what numba refuses shows at once.
            return Rule.tier != "python" and not IS_TRIAL.get()
        is_imported = "gym_bandits.core.native" in sys.modules
        if not is_imported and Rule._all_seconds + seconds < _SECONDS_TO_IMPORT:
            return False
        own = self._seconds + seconds
        return own > _SECONDS_TO_COMPILE or (own > _SECONDS_TO_LOAD and self.is_on_disk)

    @property
    def is_on_disk(self) -> bool:
        """Whether its machine code seemed to be there when that was first asked."""
        if self._is_on_disk is None:
            self._is_on_disk = self.key is not None and disk.seems_to_hold(self.key)
        return self._is_on_disk

    @property
    def digest(self) -> str:
        """Differs whenever anything that goes into its machine code does."""
        return disk.digest([sources_of(root).digest for root in self.roots])

    @property
    def has_users_code(self) -> bool:
        """Whether a user's function runs in it, or may have written into its state."""
        return any(sources_of(root).users_functions for root in self.roots)

    def compile(self) -> None:
        """Load or compile the machine code. Without numba, it stays Python."""
        with _LOCK:
            if (native := _native()) is not None:
                drop_stale_code()
                self.compiled = self.compiled or native.compiled(self)
                self.address, self.call = self.compiled.address, self.compiled.function

    def _as_python(self, *arguments: Any) -> Any:
        self.expect(0.0)
        if self.address:
            return self.call(*arguments)
        start = time.perf_counter()
        with np.errstate(all="ignore"):  # hashes overflow on purpose, as compiled code lets them
            result = self.function(*arguments)
        seconds = time.perf_counter() - start
        self._seconds += seconds
        Rule._all_seconds += seconds
        return result


@cache
def _native() -> Any:
    try:
        import_module("numba")
    except ImportError as error:
        print(f"gym_bandits runs as slow Python, since numba cannot load: {error}", file=sys.stderr)
        Rule.tier = "python"
        return None
    return import_module("gym_bandits.core.native")


def rule_for(function: Function, kinds: tuple[Kind, ...], releases_gil: bool = False) -> Rule:
    """Return a function's rule, which all of its callers share."""
    if IS_TRIAL.get():
        return Rule(function, kinds)
    key = function, kinds
    rule = _RULES.get(key) or _RULES.setdefault(key, Rule(function, kinds, releases_gil))
    if (collected := _COLLECTED.get()) is not None:
        collected.append(rule)
    return rule


def drop_stale_code() -> None:
    """Have each rule whose source has changed compiled anew, before it is next used."""
    if _IS_CHECKED.get():
        return
    with _LOCK:
        if not forget_if_changed() or "gym_bandits.core.native" not in sys.modules:
            return
        _native().forget_helpers()
        rules = list(_RULES.values())
        stale = [rule for rule in rules if rule.compiled and rule.compiled.digest != rule.digest]
        for rule in stale:
            # Its address stays, since a loop on another thread may be about to call it.
            rule.call, rule.compiled = rule._as_python, None
        jitted = [each for rule in stale for root in rule.roots for each in sources_of(root).jitted]
        for function in dict.fromkeys(reversed(jitted)):  # those that others call come first
            with suppress(Exception):  # the rule that needs it will say what is wrong
                function.recompile()


@contextmanager
def same_code() -> Iterator[None]:
    """Spare new agents and worlds the search for changes, where one has just been made."""
    token = _IS_CHECKED.set(True)
    try:
        yield
    finally:
        _IS_CHECKED.reset(token)


def rule_of(function: Function, state: Struct, *others: Any) -> Rule:
    """Return the rule of a function that works on a block's state, for arguments like these."""
    rule = rule_for(function, tuple(map(kind_of, (state, *others))))
    rule.expect(SECONDS_PER_CELL * state.rules.python_cost * state.n_runs * state.n_arms)
    return rule


def run_kernel(function: Function, n_cells: float, *arguments: Any) -> Any:
    """Call a function of numbers and arrays, whose inner loop runs about so many times."""
    rule = rule_for(function, tuple(map(kind_of, arguments)))
    rule.expect(SECONDS_PER_CELL * n_cells)
    return rule.call(*arguments)


@contextmanager
def forced(tier: Tier) -> Iterator[None]:
    """Run all rules in one tier for a while, also those that are already in use."""

    def start_again(tier: Tier | None) -> None:
        Rule.tier = tier
        for rule in list(_RULES.values()):
            rule.call, rule.address = rule._as_python, 0

    before = Rule.tier
    start_again(tier)
    try:
        yield
    finally:
        start_again(before)


class PythonRule(Rule):
    """A function that is always Python, where a rule is wanted."""

    def __init__(self, function: Function) -> None:
        self.call, self.address, self.key = function, 0, None

    def expect(self, seconds: float) -> None:
        """It cannot be compiled."""


@contextmanager
def collecting() -> Iterator[list[Rule]]:
    """Yield a list that gains every rule which is asked for."""
    rules: list[Rule] = []
    token = _COLLECTED.set(rules)
    try:
        yield rules
    finally:
        _COLLECTED.reset(token)
