"""Quads: four numbers that rules add, multiply and divide at once, and read as ``quad[0]``.

In Python a quad is an array, and in compiled code a vector register. Both give the same bits, which
a sum that the compiler vectorises would not.
"""

from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined

Quad = Floats


def quad(a: float, b: float, c: float, d: float) -> Quad:
    """Return the quad of four numbers."""
    return np.array((a, b, c, d))


def load(values: Floats, at: Any) -> Quad:
    """Return the four values from ``at`` on."""
    return values[at:][:4].copy()


def store(values: Floats, at: Any, four: Quad) -> None:
    """Replace the four values from ``at`` on."""
    values[at:][:4] = four


@inlined
def zeros() -> Quad:
    """Return a quad of zeros."""
    return quad(0.0, 0.0, 0.0, 0.0)


@inlined
def total(a: Quad) -> float:
    """Return a quad's sum."""
    return (a[0] + a[2]) + (a[1] + a[3])


@inlined
def totals(a: Quad, b: Quad, c: Quad, d: Quad) -> Quad:
    """Return the sums of four quads, in the order that takes the fewest instructions."""
    p = quad(a[0], b[0], a[2], b[2]) + quad(a[1], b[1], a[3], b[3])
    q = quad(c[0], d[0], c[2], d[2]) + quad(c[1], d[1], c[3], d[3])
    return quad(p[0], p[1], q[0], q[1]) + quad(p[2], p[3], q[2], q[3])
