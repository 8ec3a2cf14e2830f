"""Further distributions for kernels. Each draw is a pure function of its key."""

import math

from gym_bandits.core.jit import inlined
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
