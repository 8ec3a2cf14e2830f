"""``exp``, ``log`` and points on a circle in plain arithmetic, with errors under 1e-13.

A loop that calls the C library's versions cannot be vectorised; one that calls these can.
"""

import math

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # their sum is ln 2
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest whole number in the low bits
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_EXP_SERIES = np.array([1 / math.factorial(k) for k in range(12)])
_ATANH_SERIES = np.array([1 / (2 * k + 1) for k in range(8)])
_SINE_SERIES = np.array([(-1) ** k / math.factorial(2 * k + 1) for k in range(8)])
_COSINE_SERIES = np.array([(-1) ** k / math.factorial(2 * k) for k in range(8)])


@inlined
def _four_terms(c: Floats, k: int, x: float) -> float:
    """Terms k to k + 3 of a series, over x**k. Spelt out: an inner loop would stop vectorising."""
    return c[k] + c[k + 1] * x + (c[k + 2] + c[k + 3] * x) * (x * x)


@inlined
def _eight_terms(c: Floats, x: float) -> float:
    return _four_terms(c, 0, x) + ((x * x) * (x * x)) * _four_terms(c, 4, x)


@inlined
def exp(x: float) -> float:
    """Return e**x: zero below x = −708, and held at e**709 above that."""
    held = min(max(x, -708.0), 709.0)
    shifted = held * (1 / math.log(2)) + _ROUNDER
    k = shifted - _ROUNDER
    two_to_k = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    r = held - k * _LN2_HIGH - k * _LN2_LOW
    r4 = (r * r) * (r * r)
    high = _four_terms(_EXP_SERIES, 4, r) + r4 * _four_terms(_EXP_SERIES, 8, r)
    return (_four_terms(_EXP_SERIES, 0, r) + r4 * high) * (two_to_k if x >= -708.0 else 0.0)


@inlined
def log(x: float) -> float:
    """Return ln x, for a finite x of at least 1e-307."""
    bits = np.float64(x).view(np.int64)
    k = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (k << 52)).view(np.float64)  # in [√½, √2)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    series = _eight_terms(_ATANH_SERIES, z)
    return float(np.int32(k) * math.log(2) + 2 * s * series)


@inlined
def circle_point(turns: float) -> tuple[float, float]:
    """Return the cosine and the sine of an angle from −½ to ½ of a turn."""
    quarter = turns * (math.pi / 2)
    square = quarter * quarter
    c, s = _eight_terms(_COSINE_SERIES, square), quarter * _eight_terms(_SINE_SERIES, square)
    c, s = (c - s) * (c + s), 2 * c * s
    return (c - s) * (c + s), 2 * c * s


# Python and compiled code round `**` and `math.lgamma` differently, so our rules use these.


@inlined
def squared(x: float) -> float:
    """Return x²."""
    return x * x


@inlined
def power(x: float, n: int) -> float:
    """Return xⁿ for a whole n of at least 0."""
    result = 1.0
    while n:
        result *= x if n & 1 else 1.0
        x, n = x * x, n >> 1
    return result


@inlined
def log_gamma(x: float) -> float:
    """Return ln Γ(x) for a positive x, by Stirling's series."""
    product = 1.0
    while x < 12:
        product, x = product * x, x + 1
    y = 1 / (x * x)
    series = (1 / 12 - y * (1 / 360 - y * (1 / 1260 - y * (1 / 1680 - y / 1188)))) / x
    return (x - 0.5) * math.log(x) - x + 0.5 * math.log(2 * math.pi) + series - math.log(product)


@inlined
def sigmoid(x: float) -> float:
    """Return 1 / (1 + e**−x)."""
    return 1 / (1 + exp(-x))


@inlined
def entropy(p: float) -> float:
    """Return a Bernoulli distribution's entropy, in nats."""
    return -p * log(max(p, 1e-300)) - (1 - p) * log(max(1 - p, 1e-300))
