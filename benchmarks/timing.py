"""Timing and printing for the benchmarks."""

import time
from collections.abc import Callable

from rich import box
from rich.console import Console
from rich.table import Table

ROUNDS = 5


def best_times(*works: tuple[Callable[[], object], int]) -> list[float]:
    """Return the least CPU nanoseconds per decision of each (function, decisions), taking turns.

    The first round compiles and fills caches, so it is never the least.
    """
    best = [float("inf")] * len(works)
    for _ in range(ROUNDS + 1):
        for i, (function, decisions) in enumerate(works):
            start = time.process_time_ns()
            function()
            best[i] = min(best[i], (time.process_time_ns() - start) / decisions)
    return best


class Scoreboard:
    """Pairs of measurements, with their ratio and its target."""

    def __init__(self, first: str, second: str, ratio: str) -> None:
        self._table = Table("", first, second, ratio, "target", box=box.MARKDOWN)

    def add(
        self, name: str, first: float, second: float, at_least: float = 0, at_most: float = 0
    ) -> None:
        """Add a line for the ratio second / first."""
        ratio, target = second / first, ""
        if at_least:
            target = f"≥ {at_least:g}, {'met' if ratio >= at_least else 'MISSED'}"
        elif at_most:
            target = f"≤ {at_most:g}, {'met' if ratio <= at_most else 'MISSED'}"
        numbers = [f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (first, second, ratio)]
        self._table.add_row(name, *numbers, target)

    def print(self) -> None:
        """Print the lines as a Markdown table."""
        Console(width=130).print(self._table)
