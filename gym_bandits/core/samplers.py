"""Further distributions for kernels. Each draw is a pure function of its key."""

import math

from gym_bandits.core.jit import inlined, subroutine
from gym_bandits.core.streams import derive, normal, uniform, ziggurat_point

UNSETTLED = -1.0  # what `try_beta_odds` returns when `beta_odds` must finish the draw

# A hash gives a gamma draw both its numbers. These 16 bits start the uniform, and the normal is
# drawn from the other 48.
_UNIFORM_BITS, _SHIFT, _STEP = 0xFFFF00, 8, 2.0**-16
_CENTRE = 0x800000


@inlined
def gamma_constants(shape: float) -> tuple[float, float]:
    """Return d and c of Marsaglia and Tsang (2000), who draw Gamma(shape) as d (1 + c x)³.

    Below 1, that draws Gamma(shape + 1), which a power of a uniform then scales down.
    """
    d = (shape + 1 if shape < 1 else shape) - 1 / 3
    return d, 1 / math.sqrt(9 * d)


@inlined
def _cubed(y: float) -> float:
    return (1 + y) * (1 + y) * (1 + y)


@inlined
def _is_surely_accepted(d: float, y: float, u: float) -> bool:
    """A squeeze: at y = c x, the chance of acceptance is at least 1 − ¾ d y⁴ / min(1, 1 + y)."""
    return (1 - u) * (1 + min(y, 0.0)) > 0.75 * d * (y * y) * (y * y)


@inlined
def _is_accepted(d: float, c: float, x: float, u: float) -> bool:
    v = _cubed(c * x)
    return _is_surely_accepted(d, c * x, u) or (
        v > 0 and math.log(u) < x * x / 2 + d * (1 - v + math.log(v))
    )


@subroutine
def _gamma(key: int, d: float, c: float) -> float:
    """Draw from Gamma(d + ⅓)."""
    while True:
        x, u = normal(key), uniform(derive(key, 3))  # `normal` uses sub-streams 0 to 2
        if _is_accepted(d, c, x, u):
            return d * _cubed(c * x)
        key = derive(key, 4)


@inlined
def _split(key: int) -> tuple[int, float]:
    """Return the key of a hash's normal, and the upper end of its uniform's interval."""
    return key & ~_UNIFORM_BITS | _CENTRE, (((key & _UNIFORM_BITS) >> _SHIFT) + 1) * _STEP


@inlined
def _try_gamma(key: int, d: float, c: float) -> tuple[float, bool]:
    """Return the first try of ``_finish_gamma``, and whether it is surely the draw."""
    normal_key, u = _split(key)
    x, is_inside = ziggurat_point(normal_key)
    return d * _cubed(c * x), is_inside & _is_surely_accepted(d, c * x, u)


@inlined
def _finish_gamma(key: int, d: float, c: float) -> float:
    """Draw from Gamma(d + ⅓), with a first try that takes both its numbers from the key."""
    normal_key, u = _split(key)
    x = normal(normal_key)
    if _is_accepted(d, c, x, u - _STEP * uniform(derive(key, 3))):
        return d * _cubed(c * x)
    return _gamma(derive(key, 4), d, c)


@inlined
def try_beta_odds(key: int, index: int, d_a: float, c_a: float, d_b: float, c_b: float) -> float:
    """Return ``beta_odds`` without a branch, or about one time in twenty ``UNSETTLED``.

    It takes the ``gamma_constants`` of both shapes. For a shape below 1, give NaN as its c.
    """
    x, is_x_settled = _try_gamma(derive(key, 2 * index), d_a, c_a)
    y, is_y_settled = _try_gamma(derive(key, 2 * index + 1), d_b, c_b)
    return x / y if is_x_settled & is_y_settled else UNSETTLED


@subroutine
def beta_odds(key: int, index: int, a: float, b: float) -> float:
    """Return draw ``index`` of x / (1 − x), for x from Beta(a, b), held within about 10^±290."""
    first, second = derive(key, 2 * index), derive(key, 2 * index + 1)
    (d_a, c_a), (d_b, c_b) = gamma_constants(a), gamma_constants(b)
    odds = _finish_gamma(first, d_a, c_a) / _finish_gamma(second, d_b, c_b)
    if min(a, b) >= 1:
        return odds
    power = math.log(uniform(derive(first, 5))) / a if a < 1 else 0.0
    power -= math.log(uniform(derive(second, 5))) / b if b < 1 else 0.0
    return odds * math.exp(min(max(power, -660.0), 660.0))


@subroutine
def binomial(key: int, n: int, p: float) -> int:
    """Draw how many of ``n`` uniforms fall below ``p``, in time that grows as log n.

    Their median is a Beta draw, which settles half of them at once (Devroye 1986, X.4.3).
    """
    below = 0
    while n > 16 and 0 < p < 1:
        rank = (n + 1) // 2
        (d_a, c_a), (d_b, c_b) = gamma_constants(rank), gamma_constants(n + 1 - rank)
        pair = derive(key, 0)
        odds = _gamma(derive(pair, 0), d_a, c_a) / _gamma(derive(pair, 1), d_b, c_b)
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
