"""The progress bar of long jobs."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]

_REPORT_SECONDS = 0.25


def ignore(amount: float) -> None:
    """Take progress that nobody watches."""


@contextmanager
def throttled(report: Advance) -> Iterator[Advance]:
    """Yield a function that adds progress up, and reports it a few times a second."""
    unreported, last = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal unreported, last
        unreported += amount
        if time.monotonic() - last > _REPORT_SECONDS:
            report(unreported)
            unreported, last = 0.0, time.monotonic()

    yield advance
    report(unreported)


@contextmanager
def progress_bar(title: str, total: float, show: bool) -> Iterator[Advance]:
    """Yield a function that advances a bar on stderr, if that is a terminal."""
    if not (show and (getattr(sys.stderr, "isatty", bool)() or "FORCE_COLOR" in os.environ)):
        yield ignore
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    console = Console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("left")
    with Progress(
        TextColumn(title), *columns, console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
