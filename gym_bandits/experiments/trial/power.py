"""Finds the number of patients with which each design reaches a power."""

from collections.abc import Callable, Iterable

import numpy as np
import scipy

from gym_bandits.core.arrays import Floats

MAX_PATIENTS = 20_000
MOST_TIMES = 5  # the multiple of a fair coin's need beyond which a design counts as out of reach
_ROUNDS = (0.4, 0.4, 0.4, 3, 3, 3, 3)  # the trials of each, as a multiple of the study's
PRECISION = _ROUNDS[-1]


def coin_size(rates: Floats, power: float, alpha: float) -> int:
    """Return roughly the patients that the χ² test needs under an even split."""
    freedom, effect = len(rates) - 1, rates.var() / max(rates.mean() * (1 - rates.mean()), 1e-300)
    critical = scipy.special.chdtri(freedom, alpha)
    needed = scipy.optimize.brentq(
        lambda x: 1 - scipy.special.chndtr(critical, freedom, x) - power, 0, 1e3
    )
    if not effect:
        raise ValueError("the arms have the same rate, so no size gives any power")
    if needed > MAX_PATIENTS * effect:
        raise ValueError(
            f"these rates are so close that a power of {power:.0%} takes more than the limit of "
            f"{MAX_PATIENTS:,} patients; `gym-bandits design` can simulate larger trials"
        )
    return max(round(needed / effect), 2 * len(rates))


def mean_z(power: Floats | float, alpha: float) -> Floats:
    """Return the mean z that gives a power. It grows about as the root of the size."""
    return np.maximum(
        scipy.special.ndtri(np.clip(power, 0.01, 0.99)) - scipy.special.ndtri(alpha / 2), 0.1
    )


def find_sizes(
    designs: Iterable[str],
    start: int,
    power: float,
    alpha: float,
    n_runs: int,
    powers_at: Callable[[dict[str, int], float], dict[str, float]],
) -> dict[str, int | None]:
    """Return each design's size, or None where it is out of reach.

    Args:
        designs: The labels.
        start: What a fair coin needs.
        power: The power to reach.
        alpha: The test's level.
        n_runs: The study's number of trials.
        powers_at: Simulates some designs, each at its own size, with a multiple of the trials.
    """
    most, target = MOST_TIMES * start, np.log(mean_z(power, alpha))
    tried: dict[str, list[tuple[int, float, float]]] = {design: [] for design in designs}
    sizes: dict[str, int | None] = dict.fromkeys(tried, start)
    found_at: dict[str, int] = {}  # the least size that has been seen to reach the power
    settled: set[str] = set()
    error = np.sqrt(power * (1 - power) / (PRECISION * n_runs))
    for effort in _ROUNDS:
        new = {design: n for design, n in sizes.items() if n is not None and design not in settled}
        for design, found in powers_at(new, effort).items():
            tried[design].append((new[design], found, effort))
            if effort == PRECISION and found >= power - error:
                found_at[design] = min(new[design], found_at.get(design, most))
                if found <= power + error:
                    settled.add(design)
            n, powers, efforts = np.array(tried[design]).T
            x, y = np.log(n), np.log(mean_z(powers, alpha)) - target
            # A line through the points near the target, with a slope that leans towards ½.
            weights = 1 / (y**2 + 0.001 / efforts)
            dx, dy = (each - np.average(each, weights=weights) for each in (x, y))
            slope = np.clip((weights @ (dx * dy) + 2 * 0.5) / (weights @ dx**2 + 2), 0.1, 1)
            size = np.exp(np.average(x - y / slope, weights=weights))
            if effort == PRECISION and found < power - error:  # small sizes move in steps
                size = max(size, 1.03 * new[design] + 1)
            is_beyond = size > most and n.max() == most and powers[n.argmax()] < power
            sizes[design] = None if is_beyond else int(np.clip(round(size), 4, most))
    return sizes | found_at
