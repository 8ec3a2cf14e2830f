"""Further distributions for kernels. Each draw is a pure function of its key."""

import math

from gym_bandits.core.jit import inlined, kernel
from gym_bandits.core.streams import derive, normal, uniform


@inlined
def gamma(key: int, shape: float) -> float:
    """Draw from Gamma(shape, 1) (Marsaglia and Tsang 2000). The draw is never below 1e-300."""
    d = (shape + 1 if shape < 1 else shape) - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x, u = normal(key), uniform(derive(key, 3))  # `normal` uses sub-streams 0 to 2
        v = (1 + c * x) * (1 + c * x) * (1 + c * x)
        key = derive(key, 4)
        if v > 0 and (
            u < 1 - 0.0331 * (x * x) * (x * x)
            or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))
        ):
            return max(d * v * uniform(key) ** (1 / shape), 1e-300) if shape < 1 else d * v


@inlined
def beta_odds(key: int, a: float, b: float) -> float:
    """Draw x / (1 − x), for x from Beta(a, b)."""
    return gamma(derive(key, 0), a) / gamma(derive(key, 1), b)


@kernel
def binomial(key: int, n: int, p: float) -> int:
    """Draw how many of ``n`` uniforms fall below ``p``, in time that grows as log n.

    Their median is a Beta draw, which settles half of them at once (Devroye 1986, X.4.3).
    """
    below = 0
    while n > 16 and 0 < p < 1:
        rank = (n + 1) // 2
        odds = beta_odds(derive(key, 0), float(rank), float(n + 1 - rank))
        median, key = odds / (1 + odds), derive(key, 1)
        if median <= p:
            below, n, p = below + rank, n - rank, (p - median) / (1 - median)
        else:
            n, p = rank - 1, p / median
    if not 0 < p < 1:
        return below + n * (p >= 1)
    for i in range(n):
        below += uniform(derive(key, i)) < p
    return below
