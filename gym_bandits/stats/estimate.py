"""A simulated figure with its Monte Carlo error."""

import math
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from gym_bandits.core.arrays import Floats

_ROUNDING = 1e-12  # relative; what adding the same numbers in another order can leave


class Estimate(NamedTuple):
    """A mean over runs with its error. What too few runs cannot give is NaN.

    Attributes:
        mean: The mean.
        error: Its standard error.
        n: The number of runs.
    """

    mean: float
    error: float
    n: int

    @classmethod
    def of(cls, values: ArrayLike) -> "Estimate":
        """Summarise one value per run, leaving out the runs that have none (NaN)."""
        array = np.asarray(values, dtype=float)
        array = array[~np.isnan(array)]
        n = len(array)
        error = float(array.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
        if n > 1 and np.ptp(array) <= _ROUNDING * abs(array[0]):
            error = 0.0
        return cls(float(array.mean()) if n else math.nan, error, n)

    @classmethod
    def of_differences(cls, first: Floats, second: Floats) -> "Estimate":
        """Summarise paired differences, unless rounding alone explains them all."""
        differences = first - second
        is_rounding = np.all(abs(differences) <= _ROUNDING * abs(first))
        return cls.of(np.zeros(len(first)) if is_rounding else differences)

    @property
    def is_clear(self) -> bool:
        """Whether its 95% interval leaves out zero."""
        return self.n > 1 and bool(
            abs(self.mean) > scipy.special.stdtrit(self.n - 1, 0.975) * self.error
        )

    def text(self, decimals: int | None = None, percent: bool = False) -> str:
        """Return ``mean ± error``, by default to two digits of the error."""
        if math.isnan(self.mean):
            return "no data"
        if percent and self.n > 1 and self.error == 0 and self.mean in (0, 1):
            # No run differed, which leaves room for up to 1 − 0.05^(1/n) of them to (95%).
            reach = 100 * (1 - 0.05 ** (1 / self.n))
            places = max(math.ceil(math.log10(self.n / 300)), 1)
            return (
                f"100% (≥ {100 - reach:.{places}f}%)"
                if self.mean
                else f"0% (≤ {reach:.{places}f}%)"
            )
        mean, error = (100 * self.mean, 100 * self.error) if percent else self[:2]
        if (
            decimals is None
            and not percent
            and 0 < (size := error if error > 0 else abs(mean)) < 1e-5
        ):
            digits = min(max(math.floor(math.log10(abs(mean) / size or 1)), 0) + 1, 12)
            return f"{mean:.{max(digits, 2)}e} ± {'?' if math.isnan(error) else f'{error:.1e}'}"
        if decimals is None:
            decimals = 1 if percent else _decimals(error if error > 0 else abs(mean) / 100)
        if percent and 0 < error < 0.5 * 10.0**-decimals:  # it would be shown as zero
            decimals += 1
        unit = "%" if percent else ""
        spread = "?" if math.isnan(error) else f"{error:,.{decimals}f}"
        return f"{mean:z,.{decimals}f}{unit} ± {spread}"

    def __str__(self) -> str:
        return self.text()


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Divide, with NaN for "no data" where the denominator is zero."""
    return np.asarray(numerator) / np.where(np.asarray(denominator) == 0, np.nan, denominator)


def _decimals(size: float) -> int:
    return min(max(1 - math.floor(math.log10(size)), 0), 6) if size > 0 else 1
