"""The processor's bit-counting instructions, for use in kernels."""

from typing import Any

import numpy as np
from numba import extending, types

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined

WORD = 64


def count_bits(word: int) -> int:
    """Return how many bits of a 64-bit word are set."""
    return (int(word) % 2**64).bit_count()


def lowest_bit(word: int) -> int:
    """Return the position of the lowest set bit of a 64-bit word that is not 0."""
    return (int(word) & -int(word)).bit_length() - 1


for _function in (count_bits, lowest_bit):
    extending.type_callable(_function)(lambda _: lambda word: types.int64)


@extending.lower_builtin(count_bits, types.int64)
def _count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@extending.lower_builtin(lowest_bit, types.int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(types.boolean, False))


@inlined
def nan_bits(values: Floats, start: int) -> int:
    """Return a bit for each NaN among the ``WORD`` values from ``start``.

    A loop that vectorises marks its rare hard cases with NaN, and this finds them quickly.
    """
    bits = 0
    for i in range(min(WORD, len(values) - start)):
        bits |= int(np.isnan(values[np.uint64(start + i)])) << i
    return bits
