"""Text for people to read."""

import re

import numpy as np
from numpy.typing import ArrayLike

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out the control characters in users' text, so that no terminal obeys them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def percentages(shares: ArrayLike, decimals: int = 1) -> list[float]:
    """Round shares to percentages that sum to 100, by largest remainder."""
    units = np.asarray(shares, dtype=float)
    units = units / units.sum() * 100 * 10**decimals
    rounded = np.floor(units)
    missing = round(100 * 10**decimals - rounded.sum())
    rounded[np.argsort(rounded - units, kind="stable")[:missing]] += 1
    return [float(value) / 10**decimals for value in rounded]
