"""A regression's covariance A⁻¹, kept as TᵀDT with T unit lower triangular and D diagonal.

Bierman's (1977) update of these factors stays accurate where that of A⁻¹ itself would not, as with
a column of Unix times. And Tx needs only the columns of T in which x is not 0.

T lies in one array, row by row. The rules take four rows at a time, so each row is padded with
zeros to the length of the last of its four.
"""

import math
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.helpers import inlined
from gym_bandits.core.quads import Quad, load, quad, store, total, totals, zeros
from gym_bandits.kernels import State, derive, normal

Four = tuple[Any, Any, Any, Any]

SMALL = 3  # quads in x, up to which loops are unrolled and zeros are not worth skipping


def padded(n_weights: int) -> int:
    """Return the size of the factors, which is a multiple of four."""
    return -(-n_weights // 4) * 4


def packed(triangle: Floats) -> Floats:
    """Return T as it is kept, given as a square in its last two axes."""
    n, size = triangle.shape[-1], padded(triangle.shape[-1])
    whole = np.zeros((*triangle.shape[:-2], size, size)) + np.eye(size)
    whole[..., :n, :n] = triangle
    fours = np.arange(size) // 4
    return whole[..., fours <= fours[:, None]]


@inlined
def _four_rows(j: int) -> Four:
    """Return where four rows start. Unsigned indices need no test for being negative."""
    start, length = np.uint64(j * (j + 4) >> 1), np.uint64(j + 4)
    return start, start + length, start + length + length, start + length + length + length


@inlined
def list_quads(places: Indices, x: Floats, n_quads: int) -> None:
    """List where the quads of x start that are not all 0, and then where x ends."""
    if n_quads > SMALL:
        n = np.uint64(0)
        for block in range(n_quads):
            part, places[n] = load(x, 4 * block), 4 * block
            n += np.uint64(total(part * part) != 0)
        places[n] = len(x)


@inlined
def project(state: State, run: Any, model: Any, x: Floats, n_quads: int) -> float:
    """Set a model's ``_z`` = Tx, and return xᵀA⁻¹x. Call ``list_quads`` first."""
    factor, variances = state.factors[run, model], state.variances[run, model]
    z, places, squares = state._z[run, model], state._places, zeros()
    for block in range(n_quads):
        j, rows = np.uint64(4 * block), _four_rows(4 * block)
        sums, k = (zeros(), zeros(), zeros(), zeros()), np.uint64(0)
        for column in range(block + 1 if n_quads <= SMALL else 0):
            sums = _add_columns(sums, factor, rows, np.uint64(4 * column), x)
        while n_quads > SMALL and places[k] <= j:
            sums, k = _add_columns(sums, factor, rows, places[k], x), k + np.uint64(1)
        own = totals(sums[0], sums[1], sums[2], sums[3])
        store(z, j, own)
        squares += own * own * load(variances, j)
    return total(squares)


@inlined
def dot(a: Floats, b: Floats, n_quads: int) -> float:
    """Return the product of two vectors."""
    sums = zeros()
    for block in range(n_quads):
        sums += load(a, 4 * block) * load(b, 4 * block)
    return total(sums)


@inlined
def trace(factor: Floats, variances: Floats, n_weights: int) -> float:
    """Return the trace of A⁻¹, which no xᵀA⁻¹x / xᵀx exceeds."""
    found = 0.0
    for j in range(n_weights):
        row = factor[_four_rows(j & -4)[j & 3] :]
        found += variances[j] * dot(row, row, (j >> 2) + 1)
    return found


@inlined
def _add_columns(sums: Four, factor: Floats, rows: Four, i: Any, x: Floats) -> Four:
    part = load(x, i)
    return (
        sums[0] + load(factor, rows[0] + i) * part,
        sums[1] + load(factor, rows[1] + i) * part,
        sums[2] + load(factor, rows[2] + i) * part,
        sums[3] + load(factor, rows[3] + i) * part,
    )


@inlined
def draw_deviation(factor: Floats, variances: Floats, key: int, drawn: Floats) -> None:
    """Fill ``drawn`` with a draw from N(0, A⁻¹), which is Tᵀ√D times standard normals."""
    drawn[:] = 0.0
    for j in range(len(variances)):
        size, row = math.sqrt(variances[j]) * normal(derive(key, j)), _four_rows(j & -4)[j & 3]
        for i in range(j + 1):
            drawn[i] += size * factor[row + np.uint64(i)]


@inlined
def add_row(state: State, run: Any, model: Any, step: float, weight: float, n_quads: int) -> None:
    """Add step·A⁻¹x to a model's weights, and then weight·xxᵀ to its A, given its ``_z`` = Tx."""
    factor, variances = state.factors[run, model], state.variances[run, model]
    weights, z, gain = state.weights[run, model], state._z[run, model], state._gain
    so_far = 1 / max(weight, 1e-200)
    for block in range(n_quads):
        j, rows = 4 * block, _four_rows(4 * block)
        own, spreads = load(z, j), load(variances, j)
        scaled = spreads * own
        terms = scaled * own
        second = so_far + terms[0]
        before = quad(so_far, second, second + terms[1], second + terms[1] + terms[2])
        so_far, steps = before[3] + terms[3], own / before
        store(variances, j, spreads * (before / (before + terms)))
        store(gain, j, zeros())
        for column in range(block + 1):
            i = np.uint64(4 * column)
            part = _update(factor, rows[0] + i, steps[0], scaled[0], load(gain, i))
            part = _update(factor, rows[1] + i, steps[1], scaled[1], part)
            part = _update(factor, rows[2] + i, steps[2], scaled[2], part)
            store(gain, i, _update(factor, rows[3] + i, steps[3], scaled[3], part))
    for block in range(n_quads):
        store(weights, 4 * block, load(weights, 4 * block) + step * load(gain, 4 * block))


@inlined
def _update(factor: Floats, at: Any, step: float, scaled: float, gain: Quad) -> Quad:
    """Update entries of T by the gain of the rows above them, and add their own to that gain."""
    entries = load(factor, at)
    store(factor, at, entries - step * gain)
    return gain + scaled * entries
