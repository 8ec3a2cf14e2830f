"""Periods: their order, days from timestamps, and running totals."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.data.table import Rows
from gym_bandits.data.text import as_text, folded, is_number
from gym_bandits.data.values import numbers

_CORRECTION = 0.05  # the share by which a running total may fall


def time_order(labels: Sequence[str]) -> Ints:
    """Return the order of numbers, of labels such as "week 3", or of dates; else that given."""
    texts = pd.Series(labels, dtype=object)
    if texts.str.replace(r"\d+$", "", regex=True).nunique() == 1:
        return np.argsort([int(re.split(r"\D", label)[-1] or 0) for label in labels], kind="stable")
    if not (readings := _as_dates(texts)):
        return np.arange(len(labels))
    # A test's days lie close together, which tells 01/02 from 02/01.
    return min(readings, key=lambda dates: dates.max() - dates.min()).argsort().to_numpy()


def _as_dates(texts: pd.Series) -> list[pd.Series]:
    """Return the different ways in which all of the texts can be read as dates of one layout."""
    with warnings.catch_warnings(action="ignore"):  # pandas warns where it overrules dayfirst
        layouts = [guess_datetime_format(texts.iloc[0], first) for first in (False, True)]
    readings: list[pd.Series] = []
    for layout in (
        ["ISO8601"]
        if re.match(r"\d{4}-", texts.iloc[0])
        else filter(None, layouts[: 1 if re.match(r"\d{4}", texts.iloc[0]) else 2])
    ):
        with suppress(ValueError, OverflowError):
            dates = pd.to_datetime(texts, format=layout, utc=True)
            readings += [] if readings and dates.equals(readings[0]) else [dates]
    return readings


def times(rows: Rows, column: int) -> Floats:
    """Return a column of numbers as it is, or one of dates as days since the first."""
    texts = pd.Series(rows.parsed(column, as_text), dtype=object)
    rows.refuse((texts == "").to_numpy(), column, "must be filled in")
    if is_number(folded(texts.iloc[0])):
        return numbers(rows, column, unknown=frozenset())
    if len(readings := _as_dates(texts)) != 1:
        problem = (
            "could be day first or month first" if readings else "holds neither numbers nor dates"
        )
        raise ValueError(f"column {rows.titles[column]!r} {problem}: write dates as 2024-03-01")
    return ((readings[0] - readings[0].min()) / pd.Timedelta(days=1)).to_numpy()


def days(rows: Rows, column: int) -> Rows:
    """Replace each timestamp by its day: as written, or for a Unix time in UTC."""
    cells = rows.frame[column]
    if re.fullmatch(r"20\d\d[01]\d[0-3]\dT?(\d\d){1,3}Z?", as_text(cells.iloc[0])):  # 20240301T0930
        cells = cells.map(lambda cell: as_text(cell)[:8])
    elif re.fullmatch(r"\d{10,}(\.\d*)?", as_text(cells.iloc[0])):
        times = pd.to_numeric(cells, errors="coerce").to_numpy(float)
        rows.refuse(~(times >= 1e9), column, "is not a Unix time")
        seconds = times / 1000 ** ((np.log10(times) - 9) // 3)  # also from milliseconds and less
        rows.refuse(seconds > 5e9, column, "is not a Unix time")
        cells = pd.Series(pd.to_datetime(seconds, unit="s"))
    elif re.fullmatch(r"\d{5}([.,]\d+)?", as_text(cells.iloc[0])):  # a spreadsheet's day number
        cells = pd.Series(np.floor(numbers(rows, column)))
    if pd.api.types.is_datetime64_any_dtype(cells):
        cut = cells.dt.tz_localize(None).dt.floor("D").to_numpy()
    else:  # cutting at the minutes leaves few distinct cells to look at
        texts = (cell if isinstance(cell, str) else as_text(cell) for cell in cells.to_numpy())
        cut = np.array([text[: text.find(":") + 1 or None] for text in texts], dtype=object)
    codes, distinct = pd.factorize(pd.Series(cut), use_na_sentinel=False)
    labels = np.array([_day(cell) for cell in distinct], dtype=object)
    problem = "has no date: correct it, or give --period-column '' to pool all visitors"
    rows.refuse((labels == "")[codes], column, problem)
    frame = rows.frame.copy(deep=False)
    frame[column] = pd.Categorical(labels).take(codes)
    return Rows(frame, rows.titles, rows.separator)


def _day(cell: Any) -> str:
    return re.sub(r"[t ,]*\d{1,2}:$", "", folded(cell))


def look_cumulative(grid: Floats) -> bool:
    """Return whether visitors rise and no count really falls, in either order of the periods.

    ``grid`` is ``(measures, periods, variants)``, with visitors first.
    """
    visitors = np.where(grid[0] > 0, grid[0], np.nan)
    growth = np.nanmax([1, *np.fmax.reduce(visitors) / np.fmin.reduce(visitors)])
    if growth < 1.25 and _has_gap(grid[0]).any():
        return False  # running totals seldom skip a period, and this is steady traffic
    slack = _CORRECTION if growth >= 1.5 else 0
    return any(
        (_steps(each)[0] > 0).any() and not _falls(each, slack).any()
        for each in (grid, grid[:, ::-1])
    )


def own_counts(totals: Floats, labels: Sequence[str], names: Sequence[str]) -> tuple[Floats, Ints]:
    """Turn running totals into each period's own counts. Also return the periods that remain."""
    given = np.arange(totals.shape[1])
    orders = given, given[::-1], totals[0].max(axis=1).argsort(kind="stable")
    order = min(orders, key=lambda each: (_steps(totals[:, each])[0] < 0).sum())
    # A period that one variant skips joins the next, so that all variants count the same days.
    order = order[~_has_gap(totals[0, order])]
    if (falls := _falls(totals[:, order], _CORRECTION).any(axis=0)).any():
        period, variant = np.argwhere(falls)[0]
        raise ValueError(
            f"these cannot be running totals, since a count of {names[variant]!r} falls in period "
            f"{labels[order[period + 1]]!r}: correct it, or give --no-cumulative"
        )
    # A correction, such as a cancelled order, is taken off the periods before it.
    corrected = np.minimum.accumulate(np.nan_to_num(_carried(totals[:, order]))[:, ::-1], axis=1)
    return np.diff(corrected[:, ::-1], axis=1, prepend=0), order


def _falls(grid: Floats, share: float) -> Bools:
    """Return where a count falls by more than a share of itself."""
    return _steps(grid) < -share * abs(_carried(grid)[:, :-1])


def _has_gap(visitors: Floats) -> Bools:
    """Return which periods lack a variant that was shown both before and after."""
    shown = visitors > 0
    running = np.logical_or.accumulate(shown) & np.logical_or.accumulate(shown[::-1])[::-1]
    return np.asarray((shown != running).any(axis=1))


def _carried(grid: Floats) -> Floats:
    """Give a variant its latest counts in the periods that lack it, and NaN before its first."""
    return np.array([pd.DataFrame(each).where(grid[0] > 0).ffill() for each in grid])


def _steps(grid: Floats) -> Floats:
    return np.diff(_carried(grid), axis=1)


def credit_late_conversions(grid: Floats, is_binary: bool) -> None:
    """Move conversions that a period has no visitors for back to the periods before it."""
    for p in range(grid.shape[1] - 1, 0, -1):
        visitors, totals = grid[0, p], grid[1:, p]
        late = np.maximum(totals - visitors, 0) if is_binary else totals * (visitors == 0)
        grid[1:, p] -= late
        grid[1:, p - 1] += late
