"""Reads an A/B test's counts: a row for each variant, or for each variant in each period."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gym_bandits.core.arrays import Ints
from gym_bandits.data.columns import (
    CONVERSIONS,
    NAME,
    PERIOD,
    VISITORS,
    find_columns,
    header_likeness,
    says_cumulative,
)
from gym_bandits.data.table import Source, Table, folded, read_table
from gym_bandits.data.values import as_number

MAX_VARIANTS = 200
MAX_PERIODS = 5000
MAX_COUNT = 10**10

_TOTALS = {"total", "totals", "grand total", "subtotal", "sum", "overall", "all"}
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}((?P=mark)\d{3})*(?!(?P=mark))([.,]0+)?")


@dataclass(frozen=True, eq=False)
class Counts:
    """Visitors and conversions, each ``(n_periods, n_variants)``; without periods there is one.

    Attributes:
        note: How the table was read.
    """

    names: tuple[str, ...]
    visitors: Ints
    conversions: Ints
    note: str = ""


def read_counts(
    source: Source,
    *,
    name_column: str | None = None,
    visitors_column: str | None = None,
    conversions_column: str | None = None,
    period_column: str | None = None,
    cumulative: bool | None = None,
    encoding: str = "utf-8",
) -> Counts:
    """Read counts from a CSV file or a DataFrame.

    Columns that are not named are found by their usual names, or else by their order: name,
    visitors, conversions. An empty ``period_column`` says that there is none. ``cumulative`` says
    whether the periods' counts are running totals; it is needed where they look so.

    Raises:
        ValueError: If a count is unreadable or impossible, or a name repeats. It names the row.
    """
    given = {
        NAME: name_column,
        VISITORS: visitors_column,
        CONVERSIONS: conversions_column,
        PERIOD: period_column,
    }
    table = read_table(source, lambda cells: header_likeness(cells, given), encoding)
    columns = find_columns(table, given)
    names = table.parsed(columns[NAME], _label)
    periods = table.parsed(columns[PERIOD], _label) if PERIOD in columns else [""] * len(names)
    counts = np.array(
        [
            table.parsed(columns[role], lambda text: _count(text, table.delimiter))
            for role in (VISITORS, CONVERSIONS)
        ]
    ).T
    for row in np.flatnonzero(counts[:, 1] > counts[:, 0]).tolist():
        raise table.error(
            row, columns[CONVERSIONS], f"is more than its {counts[row, 0]:,} visitors"
        )
    rows = _without_totals(table, columns[NAME], names, periods, counts)
    seen: dict[tuple[str, str], int] = {}
    for row in rows:
        if (earlier := seen.setdefault((periods[row], names[row]), row)) != row:
            hint = "in its period" if PERIOD in columns else "(for periods, give --period-column)"
            raise table.error(row, columns[NAME], f"repeats row {table.rows[earlier][0]} {hint}")
    first_rows = {names[row]: row for row in reversed(rows)}
    variants = {name: k for k, name in enumerate(dict.fromkeys(names[row] for row in rows))}
    times = {period: p for p, period in enumerate(dict.fromkeys(periods[row] for row in rows))}
    if not 2 <= len(variants) <= MAX_VARIANTS or len(times) > MAX_PERIODS:
        raise ValueError(
            f"a test needs from 2 to {MAX_VARIANTS} variants and at most {MAX_PERIODS:,} periods; "
            f"found {len(variants):,} and {len(times):,}"
        )
    grid = np.zeros((2, len(times), len(variants)), dtype=np.int64)
    for row in rows:
        grid[:, times[periods[row]], variants[names[row]]] = counts[row]
    for name, k in variants.items():
        if not grid[0, :, k].any():
            raise table.error(first_rows[name], columns[NAME], "has no visitors")
    if cumulative is None:
        cumulative = says_cumulative(table.header[columns[VISITORS]])
        if not cumulative and _only_rise(grid):
            raise ValueError(
                "the counts rise in every period, as running totals do: "
                "give --cumulative if they are, or --no-cumulative if not"
            )
    if cumulative:
        grid = _own_counts(grid)
    read = ", ".join(f"{role} from {table.header[column]!r}" for role, column in columns.items())
    note = f"Read {read}." + " Rows of totals were left out." * (len(rows) < len(names))
    note += " The counts were taken as running totals." * cumulative
    cells = table.cells(columns[NAME])
    return Counts(tuple(cells[first_rows[name]] for name in variants), grid[0], grid[1], note)


def _only_rise(grid: Ints) -> bool:
    """Whether three or more periods, in the file's order or reversed, look like running totals."""
    traffic = grid[0].sum(axis=1)
    steps = np.diff(grid, axis=1) * (1 if traffic[-1] >= traffic[0] else -1)
    spread = traffic.max() >= len(traffic) / 2 * traffic.min()
    return bool(len(traffic) >= 3 and spread and np.all(steps >= 0))


def _own_counts(totals: Ints) -> Ints:
    """Turn running totals, in any order, into each period's own counts."""
    own = np.diff(totals[:, np.argsort(totals[0].sum(axis=1))], axis=1, prepend=0)
    if np.any((own[1] < 0) | (own[1] > own[0])):
        raise ValueError(
            "these cannot be running totals: from one period to the next, a count falls or "
            "conversions rise by more than visitors"
        )
    return own


def _label(text: str) -> str:
    if not text:
        raise ValueError("must be filled in")
    return folded(text)


def _count(text: str, delimiter: str) -> int:
    """Read a whole number. Since it is whole, 3,052 and 3.052 can only be thousands."""
    if grouped := _GROUPED.fullmatch(text):
        may_be_decimal = grouped["mark"] == "." or (grouped["mark"] == "," and delimiter == ";")
        if may_be_decimal and re.fullmatch(r"\d+[.,]000", text):
            raise ValueError("may have decimals or thousands: write counts without grouping")
        text = text.replace(grouped["mark"], "")
    number = as_number(text)
    if number is not None and number < 0:
        raise ValueError("is negative")
    if number is not None and number > MAX_COUNT:
        raise ValueError(f"is past the limit of {MAX_COUNT:,}")
    if number is None or not number.is_integer():
        raise ValueError("is not a whole number")
    return int(number)


def _without_totals(
    table: Table, column: int, names: Sequence[str], periods: Sequence[str], counts: Ints
) -> list[int]:
    """Return the rows that are variants. A row of totals must be the sum of what it stands for."""
    totals = np.array([bool(_TOTALS & set(labels)) for labels in zip(names, periods, strict=True)])
    sums: dict[tuple[str | None, str | None], Ints] = {}
    for row in np.flatnonzero(~totals).tolist():
        for scope in [(None, None), (names[row], None), (None, periods[row])]:
            sums[scope] = sums.get(scope, 0) + counts[row]
    for row in np.flatnonzero(totals).tolist():
        name, period = (None if x in _TOTALS else x for x in (names[row], periods[row]))
        if not np.array_equal(sums.get((name, period), -1), counts[row]):
            raise table.error(
                row, column, "reads as a total but is not the sum: rename or remove it"
            )
    return np.flatnonzero(~totals).tolist()
