"""The sums by period and variant that a table of counts is read into."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.data.text import as_text, folded

MAX_VARIANTS = 200
MAX_PERIODS = 5000


class Labels:
    """Numbers a column's distinct labels, and keeps the first spelling of each."""

    def __init__(self, noun: str, limit: int) -> None:
        self._noun, self._limit = noun, limit
        self._numbers: dict[str, int] = {}
        self.names: list[str] = []

    def __call__(self, cell: Any) -> int:
        """Return a label's number."""
        if not (key := folded(cell)):
            raise ValueError("must be filled in")
        if key not in self._numbers:
            if len(self.names) == self._limit:
                raise ValueError(f"is past the limit of {self._limit:,} {self._noun}")
            self._numbers[key] = len(self.names)
            self.names.append(as_text(cell))
        return self._numbers[key]


class Tally:
    """Visitors, totals and sums of squares, as ``grid``: ``(3, n_periods, n_variants)``."""

    grid: Floats

    def __init__(self, is_binary: bool) -> None:
        self.is_binary = is_binary
        self.variants = Labels("variants", MAX_VARIANTS)
        self.periods = Labels("periods", MAX_PERIODS)
        self.notes: list[str] = []

    def add(self, periods: Ints, variants: Ints, measures: Sequence[Floats | float]) -> None:
        """Sum the three measures of all rows, given each row's period and variant."""
        shape = int(periods.max(initial=0)) + 1, len(self.variants.names)
        cells = np.ravel_multi_index((periods, variants), shape)
        sums = [
            np.bincount(cells, np.broadcast_to(m, cells.shape), np.prod(shape)) for m in measures
        ]
        self.grid = np.reshape(sums, (3, *shape))
