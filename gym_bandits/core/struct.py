"""``Struct``: named arrays and numbers that Python and compiled rules both read as attributes.

Compiled code sees a struct as one pointer to a table of 64-bit words: a word for each number, and
the address and the shape of each array. So passing one costs the same whatever it holds, and the
loop, which only hands structs on, is compiled once for all agents and worlds.
"""

import ctypes
import inspect
import zlib
from array import array
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import extending, from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

from gym_bandits.core.helpers import allow
from gym_bandits.core.jit import is_ours


class Constant(int):
    """A field that is compiled into the code, so that tests of it cost nothing."""


class Struct:
    """Fields that keep their types. From Python, any may be replaced by another of its type.

    A field is a float, an int, a ``Constant``, a C-contiguous array or another struct. Rules may
    write into the arrays. They see an array with no axes as a number that they may assign to.

    Args:
        rules: The class whose static methods rules reach as ``struct.rules.name``.
        **fields: The fields.
    """

    def __init__(self, rules: type | None = None, **fields: Any) -> None:
        kinds = tuple(zip(fields, map(_kind, fields.values()), strict=True))
        words = array("q", [word for value in fields.values() for word in _words(value)])
        own = {"rules": rules, "layout": (rules, kinds), "address": words.buffer_info()[0]}
        vars(self).update(
            zip(fields, map(_held, fields.values()), strict=True), _words=words, **own
        )

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __setattr__(self, name: str, value: Any) -> None:
        held = getattr(self, name)
        if isinstance(held, np.ndarray) and held.ndim == 0:
            held[...] = value
        elif _kind(value) == _kind(held):
            at, words = _offsets(self.layout[1])[name], array("q", _words(value))
            self._words[at : at + len(words)] = words
            vars(self)[name] = _held(value)
        else:
            raise TypeError(f"{name} must stay {_kind(held)}, got {_kind(value)}")

    def __reduce__(self) -> tuple[Any, ...]:
        fields = {name: vars(self)[name] for name, _ in self.layout[1]}
        return _restored, (type(self), self.rules, fields)


def _restored(cls: type[Struct], rules: type | None, fields: dict[str, Any]) -> Struct:
    struct = object.__new__(cls)
    Struct.__init__(struct, rules, **fields)
    return struct


def _words(value: Any) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        return _address(value), *value.shape
    if isinstance(value, float):
        return tuple(array("q", array("d", [value]).tobytes()))
    return (value.address if isinstance(value, Struct) else value,)


def _address(values: np.ndarray) -> int:
    """Return where an array's data starts. The first way is three times as quick."""
    if values.size and values.flags.writeable:
        return ctypes.addressof(ctypes.c_char.from_buffer(values))  # type: ignore[arg-type]
    return values.ctypes.data


def _held(value: Any) -> Any:
    """As NumPy's floats, those of interpreted rules divide by zero as compiled ones do."""
    return np.float64(value) if isinstance(value, float) else value


def _kind(value: Any) -> tuple[Any, ...]:
    if isinstance(value, np.ndarray) and value.flags.c_contiguous:
        return "array", value.dtype.char, value.ndim
    if isinstance(value, Struct):
        return "struct", value.layout
    if isinstance(value, Constant):
        return "constant", int(value)
    if isinstance(value, float | int):
        return "number", "f8" if isinstance(value, float) else "i8"
    raise TypeError(f"a field must be a number or a C-contiguous array, got {type(value).__name__}")


@cache
def _offsets(kinds: tuple[tuple[str, Any], ...]) -> dict[str, int]:
    """Return the first word of each field."""
    offsets, size = {}, 0
    for name, kind in kinds:
        offsets[name] = size
        size += 1 + (kind[2] if kind[0] == "array" else 0)
    return offsets


class _Rules:
    """A class as numba sees it: a module whose functions are its static methods."""

    def __init__(self, cls: type) -> None:
        self._cls = cls

    def __getattr__(self, name: str) -> Any:
        value = getattr(vars(self).get("_cls"), name)
        return allow(value) if inspect.isfunction(value) else value

    def __repr__(self) -> str:
        return self._cls.__qualname__


@cache
def rules_type(cls: type) -> types.Type:
    """Return the numba type through which rules call the static methods of a class."""
    return types.Module(_Rules(cls))


class StructType(types.Type):
    """The numba type of the structs with one layout."""

    def __init__(self, layout: tuple[Any, ...]) -> None:
        self.layout = layout
        self.rules, kinds = layout
        self.kinds, self.offsets = dict(kinds), _offsets(kinds)
        # The name goes into symbols, so a class that is defined again must get another.
        salt = None if self.rules is None or is_ours(self.rules) else id(self.rules)
        checksum = zlib.crc32(repr((layout, salt)).encode())
        super().__init__(f"{self.rules.__name__ if self.rules else 'Struct'}_{checksum:08x}")

    @property
    def key(self) -> Any:
        """What makes two types the same."""
        return self.layout

    def field_type(self, name: str) -> types.Type | None:
        """Return the type of an attribute, or None if there is no such attribute."""
        match self.kinds.get(name):
            case "array", dtype, ndim if ndim:
                return types.Array(from_dtype(np.dtype(dtype)), ndim, "C")
            case "array" | "number", dtype, *_:
                return from_dtype(np.dtype(dtype))
            case "struct", layout:
                return StructType(layout)
            case "constant", _:
                return types.int64
        return rules_type(self.rules) if name == "rules" and self.rules else None


extending.register_model(StructType)(extending.models.OpaqueModel)


@extending.infer_getattr
class _Attributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:  # type: ignore[override]
        return struct.field_type(name)


@extending.unbox(StructType)
def _unbox(_: Any, struct: Any, c: Any) -> Any:
    """Pass a struct as its ``address``. Making that name anew would double the cost of a call."""
    name = cgutils.add_global_variable(c.builder.module, c.pyapi.pyobj, "address_name")
    name.linkage, name.initializer = "internal", c.pyapi.get_null_object()
    with c.builder.if_then(cgutils.is_null(c.builder, c.builder.load(name)), likely=False):
        text = c.context.insert_const_string(c.builder.module, "address")
        c.builder.store(c.pyapi.string_from_string(text), name)
    address = c.pyapi.object_getattr(struct, c.builder.load(name))
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer)


def _word(context: Any, builder: Any, table: Any, offset: int, kind: Any) -> Any:
    """Load a word. No rule changes the table, which lets the compiler move loads out of loops."""
    place = builder.gep(table, [context.get_constant(types.intp, 8 * offset)])
    word = builder.load(builder.bitcast(place, context.get_value_type(kind).as_pointer()))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


@extending.lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, struct: StructType, table: Any, name: str) -> Any:
    if name == "rules":
        return context.get_dummy_value()
    kind, at, field = struct.kinds[name], struct.offsets[name], struct.field_type(name)
    if kind[0] == "constant":
        return context.get_constant(field, kind[1])
    if kind[0] != "array":
        return _word(context, builder, table, at, field)
    if not isinstance(field, types.Array):
        data = _word(context, builder, table, at, types.CPointer(field))
        return context.unpack_value(builder, field, data)
    data = _word(context, builder, table, at, types.CPointer(field.dtype))
    places = [at + 1 + axis for axis in range(field.ndim)]
    if struct.rules is not None and struct.rules.is_by_run(name):
        places[-1] = struct.offsets["n_runs"]  # so such arrays share the arithmetic of an index
    shape = [_word(context, builder, table, place, types.intp) for place in places]
    strides = [context.get_constant(types.intp, np.dtype(kind[1]).itemsize)]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    size = context.get_constant(types.intp, 1)
    for length in shape:
        size = builder.mul(size, length)
    members = {"nitems": size, "itemsize": strides[-1], "data": data}
    members |= {
        "shape": cgutils.pack_array(builder, shape),
        "strides": cgutils.pack_array(builder, strides),
    }
    model = context.data_model_manager[field]
    view = model.get_value_type()(None)  # it has no owner, so its references are not counted
    for member, value in members.items():
        view = model.set(builder, view, value, member)
    return view


@extending.lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (struct, given), (table, value) = signature.args, arguments
    field = struct.field_type(name)
    if struct.kinds[name][::2] != ("array", 0):
        raise TypeError(f"a rule cannot assign to {name}; it can write into an array with [...]")
    data = _word(context, builder, table, struct.offsets[name], types.CPointer(field))
    context.pack_value(builder, field, context.cast(builder, value, given, field), data)
