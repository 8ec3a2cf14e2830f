"""Lets compiled rules call plain functions.

Numba would optimise each such function and generate its machine code, and then do both again in
every caller. Here a helper stays unoptimised until it is linked into a rule, which saves a third of
the time to compile.
"""

import inspect
import secrets
from contextvars import ContextVar
from types import FunctionType
from typing import Any

import numba
from numba import extending, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global

from gym_bandits.core.bits import count_bits, lowest_bit
from gym_bandits.core.helpers import HELPERS, IN_RANGE, Function, Kind, is_ours
from gym_bandits.core.native.quads import load, quad, store
from gym_bandits.core.sources import sources_of

CHECKS_INDICES: ContextVar[bool] = ContextVar("checks_indices", default=False)
"""Whether the rule in hand works on what a user's code has written, so that it trusts no index."""

_REGISTERED: set[Function] = {count_bits, lowest_bit, quad, load, store}
_COMPILED: dict[Any, Any] = {}
_OPTIONS: dict[Kind, dict[str, Any]] = {
    "inlined": {"forceinline": True, "nrt": False},
    "subroutine": {"nrt": True},
    "reduction": {"nrt": False, "fastmath": FastMathOptions({"reassoc", "nsz"})},
}


class _OptimisedOnce(JITCodeLibrary):
    """Skips the passes over single functions, which those over the whole module repeat."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _LinkedOnly(_OptimisedOnce):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def compile_function(
    function: Function, arguments: Any, is_helper: bool = False, **options: Any
) -> Any:
    """Compile a function. Floating point is strict, so no run depends on its place in a block."""
    flags: Any = compiler.Flags()
    flags.no_cfunc_wrapper = True
    flags.no_compile = flags.no_cpython_wrapper = is_helper
    # Python's error model tests every division for zero, which stops loops from vectorising.
    flags.error_model = "numpy"
    flags.boundscheck = CHECKS_INDICES.get() and function not in IN_RANGE
    for name, value in options.items():
        setattr(flags, name, value)
    for value in sources_of(function).users_functions:  # these need no decorator
        allow(value)
    # The name goes into symbols, which must differ from those of code that another process made.
    parts = function.__code__, function.__globals__, None, function.__defaults__
    copy = FunctionType(*parts, function.__closure__)
    copy.__qualname__ = f"{function.__qualname__}_{secrets.token_hex(6)}"
    contexts = cpu_target.typing_context, cpu_target.target_context
    library = (_LinkedOnly if is_helper else _OptimisedOnce)(
        contexts[1].codegen(), function.__name__
    )
    if not is_helper:
        library.enable_object_caching()
    return compiler.compile_extra(*contexts, copy, arguments, None, flags, {}, library)


def register_helpers() -> None:
    """Make numba see the helpers of all modules that have been imported."""
    for function, kind in list(HELPERS.items()):
        if function not in _REGISTERED:
            _register(function, kind)
    _refresh()


def forget_helpers() -> None:
    """Compile helpers anew from now on."""
    _COMPILED.clear()


def allow(function: Function) -> Function:
    """Let rules call a plain function, unless numba has its own version of it."""
    if function not in _REGISTERED:
        try:
            cpu_target.typing_context.resolve_value_type(function)
        except (ValueError, numba.TypingError):
            _register(function, "inlined")
            _refresh()
    return function


def _refresh() -> None:
    cpu_target.target_context.refresh()
    cpu_target.typing_context.refresh()


def _register(function: Function, kind: Kind) -> None:
    _REGISTERED.add(function)
    # Ours say whether they allocate, and so need reference counts.
    options = _OPTIONS[kind] | ({} if is_ours(function) else {"nrt": True})

    def compiled(arguments: tuple[types.Type, ...]) -> Any:
        if (key := (function, arguments, CHECKS_INDICES.get())) not in _COMPILED:
            _COMPILED[key] = compile_function(function, arguments, is_helper=True, **options)
        return _COMPILED[key]

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: Any, kws: Any) -> Any:
            parameters = inspect.signature(function)
            try:
                given = parameters.bind(*args, **kws).arguments
            except TypeError as error:
                raise numba.TypingError(f"{function.__name__}: {error}") from None
            arguments = tuple(
                types.unliteral(given[name]) if name in given else numba.typeof(p.default)
                for name, p in parameters.parameters.items()
            )
            returned = compiled(arguments).signature.return_type
            return signature(returned, *arguments).replace(pysig=parameters)

    @extending.lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        result = compiled(tuple(sig.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, sig, arguments)

    infer_global(function, types.Function(Template))


for _function in (count_bits, lowest_bit):
    extending.type_callable(_function)(lambda _: lambda word: types.int64)


@extending.lower_builtin(count_bits, types.int64)
def _count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@extending.lower_builtin(lowest_bit, types.int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(types.boolean, False))
