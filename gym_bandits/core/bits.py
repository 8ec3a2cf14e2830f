"""The processor's bit-counting instructions, for use in kernels."""

from typing import Any

from numba import extending, types

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, the typing context


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Return how many bits of a 64-bit word are set."""
    return types.int64(types.int64), lambda _, builder, __, given: builder.ctpop(given[0])


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a 64-bit word, or 64 if there is none."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.cttz(given[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate
