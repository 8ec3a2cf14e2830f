"""Compiles kernels with numba, and caches ours on disk.

Numba notices changes to a kernel's own file only. So a cache entry's name holds a checksum of every
package that kernels come from. Users' kernels are never cached, since we cannot know what they use.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

Function = Callable[..., Any]

INTERPRETED = bool(numba.config.DISABLE_JIT)  # type: ignore[attr-defined]
KERNEL_PACKAGES = ("core", "stats", "agents", "worlds", "run", "sb3")

_CHECKSUM = zlib.crc32(
    b"".join(
        path.read_bytes()
        for package in KERNEL_PACKAGES
        for path in sorted(Path(__file__).parent.with_name(package).rglob("*.py"))
    )
)
# Python's error model tests every division for zero, which stops loops from vectorising.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _ForgivingCache(FunctionCache):
    """A cache whose damaged or unwritable files cost only the time to compile again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


class OptimisedOnce(JITCodeLibrary):
    """Skips the passes over single functions, which those over the whole module repeat."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Compiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *arguments: Any) -> None:
        library = OptimisedOnce(target.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing, target, library, *arguments)


def is_ours(thing: Any) -> bool:
    """Return whether a class or function is defined in this package."""
    return str(thing.__module__).startswith("gym_bandits.")


def kernel(function: Any, variant: str = "", cache: bool = True, **options: Any) -> Any:
    """Compile a function that Python calls.

    Floating point is strict, so that no run depends on its place in a block.

    Args:
        function: The function.
        variant: Gives this compilation cache files of its own. Numba can mix up the signatures
            that two processes save in one file at the same time.
        cache: Whether to keep the machine code on disk.
        **options: Numba's own.
    """
    if INTERPRETED:
        return np.errstate(all="ignore")(function)  # the hashes overflow on purpose
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = f"{function.__qualname__}{variant}_{_CHECKSUM:08x}"
    dispatcher = numba.njit(pipeline_class=_Compiler, **_OPTIONS, **options)(copy)
    if cache:
        with suppress(RuntimeError):  # neither the install nor the user's cache is writable
            dispatcher._cache = _ForgivingCache(copy)
    return dispatcher
