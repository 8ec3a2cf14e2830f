"""The processor's bit-counting instructions, for use in kernels."""

from typing import Any

from numba import extending, types


def count_bits(word: int) -> int:
    """Return how many bits of a positive 64-bit word are set."""
    return int(word).bit_count()


def lowest_bit(word: int) -> int:
    """Return the position of the lowest set bit of a positive 64-bit word."""
    return int(word & -word).bit_length() - 1


for _function in (count_bits, lowest_bit):
    extending.type_callable(_function)(lambda _: lambda word: types.int64)


@extending.lower_builtin(count_bits, types.int64)
def _count_bits(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@extending.lower_builtin(lowest_bit, types.int64)
def _lowest_bit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], context.get_constant(types.boolean, False))
