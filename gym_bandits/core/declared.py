"""The base of agents and worlds: declared parameters and arrays, and rules over them."""

import inspect
from abc import ABCMeta
from collections.abc import Mapping
from functools import cache, cached_property
from types import FunctionType
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numba import extending

from gym_bandits.core import checks
from gym_bandits.core.declarations import Array, Declaration, Parameter
from gym_bandits.core.struct import Struct, rules_type

State: TypeAlias = Struct
"""What a rule is given: the declared parameters and arrays, with ``n_arms`` and ``n_runs``."""

D = TypeVar("D", bound=Declaration)


class _DeclaredClass(ABCMeta):
    """Lets one rule call another through its class, as in ``UCB1.learn(state, outcomes)``."""

    @property
    def __signature__(cls: Any) -> inspect.Signature | None:
        return cls.signature()


extending.typeof_impl.register(_DeclaredClass)(lambda cls, _: rules_type(cls))


class Declared(metaclass=_DeclaredClass):
    """Builds its state from its class attributes. Its static methods are its rules.

    A subclass changes a parameter's default by assigning a plain value to its name.

    Attributes:
        parameters: The value of each parameter.
        state: What the rules work on.
    """

    name: ClassVar[str]
    parameters: dict[str, Any]
    state: State

    def __init_subclass__(cls) -> None:
        for name, value in list(vars(cls).items()):
            inherited = inspect.getattr_static(cls.__mro__[1], name, None)
            if isinstance(inherited, Parameter) and not hasattr(value, "__get__"):
                setattr(cls, name, inherited.with_default(value))
            if isinstance(inherited, staticmethod) and isinstance(value, FunctionType):
                arguments = ", ".join(inspect.signature(inherited.__func__).parameters)
                raise TypeError(
                    f"{cls.__name__}.{name} is a rule, so it must be a @staticmethod that takes "
                    f"({arguments})"
                )

    @classmethod
    def declared(cls, kind: type[D]) -> Mapping[str, D]:
        """Return the declarations of one kind: the class's own first, then its parents'."""
        return _declared(cls, kind)  # type: ignore[arg-type]

    @classmethod
    def is_by_run(cls, name: str) -> bool:
        """Return whether a field is sure to have the run as its last axis."""
        return name in cls.declared(Array)

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """Return the parameters with their defaults."""
        return {name: p.default for name, p in cls.declared(Parameter).items()}

    @classmethod
    def signature(cls) -> inspect.Signature | None:
        """Return the constructor's signature for ``help``, or None to use that of ``__init__``."""
        return None

    def by_run(self, values: np.ndarray) -> Any:
        """Return a copy of an array of the state, with the run as its first axis."""
        return np.moveaxis(values, -1, 0).copy()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out compiled rules and buffers, which are made again at first use."""
        return {
            name: value
            for name, value in dict(vars(self)).items()
            if not isinstance(inspect.getattr_static(type(self), name, None), cached_property)
        }

    def _set_parameters(self, given: Mapping[str, Any]) -> None:
        declared = self.declared(Parameter)
        checks.known_parameters(self.name, given, declared)
        self.parameters = {
            name: p.checked(given.get(name, p.default)) for name, p in declared.items()
        }

    def _build_state(self, n_runs: int, **fields: Any) -> None:
        numbers = {n: p.field(self.parameters[n]) for n, p in self.declared(Parameter).items()}
        arrays = {name: a.new(self, n_runs) for name, a in self.declared(Array).items()}
        known = {name: value for name, value in numbers.items() if value is not None}
        self.state = Struct(
            _rules_class(type(self)), **{**known, **fields}, n_runs=n_runs, **arrays
        )


# Declarations are collected at first use, because a class that is sent to a worker is created
# empty there and then filled in.
@cache
def _declared(cls: type, kind: type[D]) -> dict[str, D]:
    found: dict[str, Any] = {}
    for base in cls.__mro__:
        for name, value in vars(base).items():
            found.setdefault(name, value)
    # A parameter whose default was changed keeps its place among its parent's.
    homes = {name: base for base in cls.__mro__ for name in vars(base)}
    order = [name for base in cls.__mro__ for name in vars(base) if homes[name] is base]
    return {name: found[name] for name in order if isinstance(found[name], kind)}


@cache
def _rules_class(cls: type) -> type:
    """Return the class, or the parent to which it adds nothing, whose compiled rules then serve."""
    own = [value for name, value in vars(cls).items() if not name.startswith("__")]
    adds_rules = any(isinstance(value, staticmethod | Declaration) for value in own)
    return cls if adds_rules or len(cls.__bases__) > 1 else _rules_class(cls.__bases__[0])
