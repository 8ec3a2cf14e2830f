"""Independent posteriors of one trial's arms on a shared grid, and probabilities from them.

``grid[0, arm]`` holds the mass of each cell, and ``grid[1, arm]`` the mass below it.
"""

import math

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.maths import exp, log, squared

MOST_CELLS = 3000
_REACH, _STEP = 6.0, 0.25  # standard deviations


@subroutine
def fill_grid(
    is_beta: bool, first: Floats, second: Floats, active: Floats, grid: Floats
) -> tuple[int, float]:
    """Lay out Beta(first, second) or N(first, second²). Return the cells' number and width."""
    low, high, step = math.inf, -math.inf, math.inf
    for k in range(len(active)):
        if active[k]:
            mean, spread = first[k], second[k]
            if is_beta:
                mean = first[k] / (first[k] + second[k])
                spread = math.sqrt(mean * (1 - mean) / (first[k] + second[k] + 1))
            low, high = min(low, mean - _REACH * spread), max(high, mean + _REACH * spread)
            step = min(step, _STEP * spread)
    if is_beta:
        low, high = max(low, 0.0), min(high, 1.0)
    n = int(min((high - low) / step + 1, MOST_CELLS))
    step, logs, other_logs = (high - low) / n, grid[2, 0], grid[2, 1]
    for i in range(n if is_beta else 0):
        logs[i], other_logs[i] = log(low + (i + 0.5) * step), log(1 - low - (i + 0.5) * step)
    for k in range(len(active)):
        if active[k]:
            mass, a, b = grid[0, k], first[k], second[k]
            if is_beta:
                for i in range(n):
                    mass[i] = (a - 1) * logs[i] + (b - 1) * other_logs[i]
            else:
                for i in range(n):
                    mass[i] = -0.5 * squared((low + (i + 0.5) * step - a) / b)
            _normalise(mass, grid[1, k], n)
    return n, step


@inlined
def _normalise(mass: Floats, below: Floats, n: int) -> None:
    """Turn log densities into masses that sum to 1, and add those up."""
    top, total = -math.inf, 0.0
    for i in range(n):
        top = max(top, mass[i])
    for i in range(n):
        mass[i] = exp(max(mass[i] - top, -60.0))
    for i in range(n):
        below[i] = total
        total += mass[i]
    for i in range(n):
        mass[i], below[i] = mass[i] / total, below[i] / total


@inlined
def _below(grid: Floats, arm: int, n: int, cell: int, shift: float) -> float:
    """Return the mass below a point that lies ``shift`` cells above the middle of a cell."""
    place = min(max(cell + 0.5 + shift, 0.0), n - 1e-9)
    return grid[1, arm, int(place)] + (place - int(place)) * grid[0, arm, int(place)]


@subroutine
def fill_chances(grid: Floats, n: int, active: Floats, chances: Floats) -> None:
    """Fill in each active arm's chance of being the highest among them."""
    products, total = grid[2, 0], 0.0
    for k in range(len(active)):
        chances[k] = 0.0
        if active[k]:
            for i in range(n):
                products[i] = grid[0, k, i]
            for j in range(len(active)):
                for i in range(n if active[j] and j != k else 0):
                    products[i] *= grid[1, j, i] + 0.5 * grid[0, j, i]
            chance = 0.0
            for i in range(n):
                chance += products[i]
            chances[k], total = chance, total + chance
    for k in range(len(active)):
        chances[k] /= total


@subroutine
def chance_of_lead_below(grid: Floats, n: int, arm: int, other: int, cells: float) -> float:
    """Return P(arm − other < so many cells)."""
    chance = 0.0
    for i in range(n):
        chance += grid[0, other, i] * _below(grid, arm, n, i, cells)
    return chance


@subroutine
def chance_of_range_below(grid: Floats, n: int, active: Floats, cells: float) -> float:
    """Return P(highest − lowest < so many cells), by summing over which arm is the lowest."""
    chance = 0.0
    for i in range(n):
        within, lowest = 1.0, 0.0  # over the arms so far: all in reach, and one of them here
        for k in range(len(active)):
            if active[k]:
                inside = _below(grid, k, n, i, cells) - grid[1, k, i] - 0.5 * grid[0, k, i]
                within, lowest = within * inside, lowest * inside + within * grid[0, k, i]
        chance += lowest
    return chance
