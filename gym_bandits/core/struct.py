"""``Struct``: named arrays and numbers that Python and compiled rules both read as attributes.

Compiled code sees a struct as one pointer to a table of 64-bit words: a word for each number, and
the address and the shape of each array. So passing one costs the same whatever it holds, and the
loop, which only hands structs on, is compiled once for all agents and worlds.
"""

import ctypes
from array import array
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np

Kind = tuple[Any, ...]
"""What compiled code must know of a value: "array", "number", "constant" or "struct", and more."""

RESERVED = ("rules", "layout", "address")


class Constant(int):
    """A field that is compiled into the code, so that tests of it cost nothing."""


def variable(value: float = 0) -> np.ndarray:
    """Return a field for one number that rules may assign to."""
    return np.array(value, np.float64 if isinstance(value, float) else np.int64)


class _Variable:
    """Reads the ``variable`` of one name as a number, in any struct that has it."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, struct: Any, owner: type) -> Any:
        if struct is None or self._name not in struct._variables:
            raise AttributeError(f"the state has no {self._name!r}")
        return struct._variables[self._name][()]


class Struct:
    """Fields that keep their types and shapes. From Python, one may be replaced by its like.

    A field is a float, an int, a ``Constant``, a ``variable``, a C-contiguous array or another
    struct. Rules may write into the arrays. Structs may share arrays, also after pickling.

    Args:
        rules: The class whose static methods rules reach as ``struct.rules.name``.
        **fields: The fields.
    """

    def __init__(self, rules: type | None = None, **fields: Any) -> None:
        kinds, words, held, variables = [], array("q"), vars(self), {}
        for name, value in fields.items():
            kinds.append((name, kind := kind_of(value)))
            words.extend(_words(value))
            if kind[-1] == 0 and kind[0] == "array":
                variables[name] = value
                if name not in vars(Struct):
                    setattr(Struct, name, _Variable(name))
            else:
                held[name] = _held(value) if kind[0] == "number" else value
        held.update(rules=rules, layout=(rules, tuple(kinds)), address=words.buffer_info()[0])
        held.update(_words=words, _variables=variables)

    if TYPE_CHECKING:  # at run time, this method would slow every other attribute down

        def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._variables:
            self._variables[name][()] = value
            return
        held, rules = getattr(self, name), self.rules
        # Compiled rules trust the shapes, and the numbers that say what they are.
        if isinstance(held, np.ndarray) and (shape := np.shape(value)) != held.shape:
            is_longer = shape[1:] == held.shape[1:] and shape > held.shape
            if not (is_longer and rules and rules.grows(name)):
                raise ValueError(f"{name} must keep its shape {held.shape}, got {shape}")
        elif isinstance(held, int) and rules and name in rules.sizes():
            raise AttributeError(f"{name} cannot change, since it sets the shapes of arrays")
        if kind_of(value) != kind_of(held):
            raise TypeError(f"{name} must stay {kind_of(held)}, got {kind_of(value)}")
        replace_field(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        held = vars(self) | self._variables
        fields = {
            name: _Shared.of(held[name]) if kind[0] == "array" else held[name]
            for name, kind in self.layout[1]
        }
        return _restored, (type(self), self.rules, fields)


def replace_field(struct: Struct, name: str, value: Any) -> None:
    """Give a field another value of its kind. The caller sees to it that an array's shape fits."""
    at, words = offsets(struct.layout[1])[name], array("q", _words(value))
    struct._words[at : at + len(words)] = words
    vars(struct)[name] = _held(value)


class _Shared:
    """Stands for an array in a pickle, and comes out as a writable array of its own.

    Some picklers, such as joblib's, write an array anew each time they meet it, and hand back
    read-only maps of a file. They do remember any other object that they have met.
    """

    _by_id: ClassVar["WeakValueDictionary[int, _Shared]"] = WeakValueDictionary()

    def __init__(self, values: np.ndarray) -> None:
        self._values = values

    @classmethod
    def of(cls, values: np.ndarray) -> "_Shared":
        return cls._by_id.setdefault(id(values), cls(values))

    def __reduce__(self) -> tuple[Any, ...]:
        return _own_copy, (self._values,)

    def __deepcopy__(self, memo: dict[int, Any]) -> np.ndarray:
        return deepcopy(self._values, memo)


def _own_copy(values: np.ndarray) -> np.ndarray:
    return np.array(values, values.dtype.newbyteorder("="), order="C")


def _restored(cls: type[Struct], rules: type | None, fields: dict[str, Any]) -> Struct:
    struct = object.__new__(cls)
    Struct.__init__(struct, rules, **fields)
    return struct


def _words(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        # This is three times as quick as `value.ctypes.data`.
        start = ctypes.addressof(ctypes.c_char.from_buffer(value)) if value.size else 0  # type: ignore[arg-type]
        return start, *value.shape
    if isinstance(value, float):
        return tuple(array("q", array("d", [value]).tobytes()))
    return (value.address if isinstance(value, Struct) else value,)


def _held(value: Any) -> Any:
    """As NumPy's floats, those of rules that run as Python divide by zero as compiled ones do."""
    return np.float64(value) if isinstance(value, float) else value


def kind_of(value: Any) -> Kind:
    """Return a value's kind, or raise TypeError if compiled code cannot take it."""
    if isinstance(value, np.ndarray) and (flags := value.flags).c_contiguous and flags.writeable:
        return "array", _name_of(value.dtype), value.ndim
    if isinstance(value, Struct):
        return "struct", value.layout
    if isinstance(value, Constant):
        return "constant", int(value)
    if isinstance(value, (float, int)):
        return "number", "f8" if isinstance(value, float) else "i8"
    raise TypeError(
        f"a field must be a number or a writable, C-contiguous array, got {type(value).__name__}"
    )


@cache
def _name_of(dtype: np.dtype[Any]) -> str:
    return dtype.str


@cache
def offsets(kinds: tuple[tuple[str, Kind], ...]) -> dict[str, int]:
    """Return the first word of each field."""
    found, size = {}, 0
    for name, kind in kinds:
        found[name] = size
        size += 1 + (kind[2] if kind[0] == "array" else 0)
    return found
