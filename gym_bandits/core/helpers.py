"""Decorators for the functions that kernels call.

Numba would optimise each such function and generate its machine code, and then do both again in
every caller. Here a helper stays unoptimised until it is linked into a kernel, which saves a third
of the time to compile. From Python, a helper is the plain function.
"""

import inspect
from functools import cache
from typing import Any

import numba
from numba import extending, types
from numba.core import compiler
from numba.core.cpu_options import FastMathOptions
from numba.core.registry import cpu_target
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global

from gym_bandits.core.jit import Function, OptimisedOnce, is_ours


def inlined(function: Function) -> Function:
    """Let compiled rules call a function, which is copied into their loops."""
    # Ours never allocate, and so can do without reference counts.
    return _register(function, forceinline=True, nrt=not is_ours(function))


def subroutine(function: Function) -> Function:
    """Let kernels call a function that allocates, is large or is seldom reached."""
    return _register(function, nrt=True)


def reduction(function: Function) -> Function:
    """Let kernels call a function whose sums over runs may be reordered, and so vectorised."""
    return _register(function, nrt=False, fastmath=FastMathOptions({"reassoc", "nsz"}))


def allow(function: Function) -> Function:
    """Let kernels call a plain function, unless numba has its own version of it."""
    _refresh()
    try:
        cpu_target.typing_context.resolve_value_type(function)
    except (ValueError, numba.TypingError):
        inlined(function)
        _refresh()
    return function


def _refresh() -> None:
    """Make numba see what has been registered, also in the middle of a compilation."""
    cpu_target.target_context.refresh()
    cpu_target.typing_context.refresh()


def allow_callees(function: Function) -> None:
    """Let a user's rule call the plain functions that it names, so they need no decorator."""
    if not is_ours(function):
        named = inspect.getclosurevars(function)
        for value in filter(
            inspect.isfunction, [*named.globals.values(), *named.nonlocals.values()]
        ):
            allow(value)


class _LinkedOnly(OptimisedOnce):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _register(function: Function, **options: Any) -> Function:
    @cache
    def compiled(arguments: tuple[types.Type, ...]) -> Any:
        allow_callees(function)
        flags: Any = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model = "numpy"
        for name, value in options.items():
            setattr(flags, name, value)
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _LinkedOnly(contexts[1].codegen(), function.__name__)
        return compiler.compile_extra(*contexts, function, arguments, None, flags, {}, library)

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: Any, kws: Any) -> Any:
            if kws:
                raise numba.TypingError(f"{function.__name__} takes no keywords in a rule")
            arguments = tuple(map(types.unliteral, args))
            return signature(compiled(arguments).signature.return_type, *arguments)

    @extending.lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, sig: Any, arguments: Any) -> Any:
        result = compiled(tuple(sig.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, sig, arguments)

    infer_global(function, types.Function(Template))
    return function
