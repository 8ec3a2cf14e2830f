"""Decorators that compile kernels with numba and cache them on disk.

A kernel may call kernels of its own file and of this folder, and no others. Numba notices changes
to a kernel's own file only, so this folder's checksum is made part of every cache entry's name.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

_SHARED = zlib.crc32(b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py"))))


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    function.__qualname__ += f"_{_SHARED:08x}"
    # Python's error model tests every division for zero, which stops loops from vectorising.
    options["error_model"] = "numpy"
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(**options)(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function with strict floating point, so no run depends on its place in a block."""
    return _compile(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a scalar formula that is copied into the loops that call it."""
    return _compile(function, forceinline=True)


def reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function whose sums over runs may be reordered, and so vectorised."""
    return _compile(function, fastmath={"reassoc", "nsz"})


def formula(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a formula that ``specialised`` kernels may close over."""
    return register_jitable(forceinline=True, error_model="numpy")(function)


def specialised(function: Callable[..., Any], to: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a kernel that closes over a ``formula`` from another file, and still cache it."""
    source = Path(to.__code__.co_filename)
    checksum = zlib.crc32(source.read_bytes() if source.is_file() else to.__code__.co_code)
    function.__qualname__ = f"{function.__name__}_{to.__name__}_{checksum:08x}"
    return _compile(function)
