"""Timing and printing for the benchmarks."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable

from rich import box
from rich.console import Console
from rich.table import Table

Work = tuple[Callable[[], object], int]
"""A function, and the decisions that it makes."""

AVX2_ONLY = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
IS_AVX2_ONLY = AVX2_ONLY.items() <= os.environ.items()
SHARE = 0.8 if IS_AVX2_ONLY else 1.0  # of each target that is asked for


def hold_to_one_core() -> None:
    """Keep this process and its children on one core, since JAX and Arrow have threads."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def on_each_processor(main: Callable[..., None], *arguments: str) -> None:
    """Run a script on one core, and on x86 again with no vector instructions beyond AVX2."""
    hold_to_one_core()
    print(
        "With AVX2 only:" if IS_AVX2_ONLY else "With this machine's own instructions:", flush=True
    )
    main(*arguments)
    if not IS_AVX2_ONLY and platform.machine() in ("x86_64", "AMD64"):
        subprocess.run([sys.executable, *sys.argv], env=os.environ | AVX2_ONLY, check=True)


def best_times(*works: Work, rounds: int = 5) -> list[float]:
    """Return the least CPU nanoseconds per decision of each (function, decisions), taking turns.

    The first round compiles and fills caches, so it is never the least.
    """
    best = [float("inf")] * len(works)
    for _ in range(rounds + 1):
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
        at_least, at_most = at_least * SHARE, at_most / SHARE
        if at_least:
            target = f"≥ {at_least:.3g}, {'met' if ratio >= at_least else 'MISSED'}"
        elif at_most:
            target = f"≤ {at_most:.3g}, {'met' if ratio <= at_most else 'MISSED'}"
        numbers = [f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (first, second, ratio)]
        self._table.add_row(name, *numbers, target)

    def print(self) -> None:
        """Print the lines as a Markdown table."""
        Console(width=130).print(self._table)
