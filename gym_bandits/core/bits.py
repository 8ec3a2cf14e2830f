"""Counting bits. Compiled rules use the processor's own instructions for the first two."""

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined

WORD = 64


def count_bits(word: int) -> int:
    """Return how many bits of a 64-bit word are set."""
    return (int(word) % 2**64).bit_count()


def lowest_bit(word: int) -> int:
    """Return the position of the lowest set bit of a 64-bit word that is not 0."""
    return (int(word) & -int(word)).bit_length() - 1


@inlined
def nan_bits(values: Floats, start: int) -> int:
    """Return a bit for each NaN among the ``WORD`` values from ``start``.

    A loop that vectorises marks its rare hard cases with NaN, and this finds them quickly.
    """
    bits = 0
    for i in range(min(WORD, len(values) - start)):
        value = values[np.uint64(start + i)]
        bits |= int(value != value) << i
    return bits
