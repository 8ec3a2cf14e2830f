"""Compiles rules over structs, so that Python and the compiled loop can both call them."""

import gc
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba import errors, extending, types
from numba.core.typing import signature

from gym_bandits.core.helpers import allow_callees
from gym_bandits.core.jit import INTERPRETED, Function, is_ours, kernel
from gym_bandits.core.struct import Struct, StructType

Rule = Function
"""A compiled function. It does not check the types of its arguments."""

COMPILED: dict[Rule, Any] = {}
"""Numba's record of each rule's compilation."""


def address_of(rule: Function) -> int | None:
    """Return where a rule's machine code starts, or None if it is a Python function."""
    if (result := COMPILED.get(rule)) is None:
        return None
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def compile_rule(name: str, state: Struct, *others: Any) -> Rule:
    """Return the static method ``name`` of ``state.rules``, for arguments like these.

    Args:
        name: The rule's name.
        state: Its first argument.
        *others: Its further arguments, which are structs and whole numbers.
    """
    layouts = [other.layout if isinstance(other, Struct) else None for other in others]
    return _compile_rule(name, state.layout, *layouts)


@cache
def _compile_rule(name: str, *layouts: Any) -> Rule:
    cls = layouts[0][0]
    arguments = [StructType(layout) if layout else types.int64 for layout in layouts]
    variant = f"_{cls.__name__}_{zlib.crc32(str(arguments).encode()):08x}"
    try:
        function = getattr(cls, name)
        allow_callees(function)
        return compile_for(
            kernel(function, variant, is_ours(cls), _nrt=not is_ours(function)), *arguments
        )
    except (errors.NumbaError, TypeError) as error:
        raise ValueError(
            f"cannot compile the rules of {cls.__name__}: {_cause(error)}. "
            "NUMBA_DISABLE_JIT=1 runs them as Python"
        ) from error


def compile_for(function: Function, *arguments: types.Type) -> Rule:
    """Compile a kernel for one signature."""
    if INTERPRETED:
        return function
    dispatcher: Any = function
    with _collector_paused():
        rule = dispatcher.compile(arguments)
    COMPILED[rule] = dispatcher.overloads[arguments]
    return rule


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Numba makes so many objects that collecting garbage would take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _cause(error: Exception) -> str:
    """Return the innermost complaint in numba's long message, with its line of code."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    innermost = text.rpartition("(step: ")[2].partition("\n")[2] or text
    complaint = innermost.strip().partition("\n")[0].rstrip(".:")
    place = re.search(r'File "(.*?)", line (\d+)', innermost)
    return f"{complaint} ({place[1]}, line {place[2]})" if place else complaint


ANY_STRUCT = StructType((None, ()))


class RuleType(types.Callable):
    """The numba type of a ``Rule`` that returns nothing, given to the loop by its address."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        """Take any arguments."""
        return signature(types.none, *map(types.unliteral, args), recvr=self)

    def get_call_signatures(self) -> Any:
        """There is no fixed list."""
        return (), True

    def get_impl_key(self, sig: Any) -> Any:
        """All calls are made the same way."""
        return RuleType


ANY_RULE = RuleType("Rule")
extending.register_model(RuleType)(extending.models.OpaqueModel)


@extending.unbox(RuleType)
def _unbox(_: Any, address: Any, c: Any) -> Any:
    return extending.NativeValue(c.pyapi.long_as_voidptr(address))


@extending.lower_builtin(RuleType, RuleType, types.VarArg(types.Any))
def _call(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
    """Call a rule through its address, and pass on what it raises."""
    calls, kinds = context.call_conv, sig.args[1:]
    function_type = calls.get_function_type(types.none, kinds)
    function = builder.bitcast(arguments[0], function_type.as_pointer())
    status, _ = calls.call_function(builder, function, types.none, kinds, arguments[1:])
    with builder.if_then(status.is_error, likely=False):
        calls.return_status_propagate(builder, status)
    return context.get_dummy_value()
