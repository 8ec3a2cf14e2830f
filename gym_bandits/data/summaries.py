"""Reads a table that has a row for each variant, or for each variant in each period."""

import re

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.data.columns import Columns
from gym_bandits.data.roles import NAME, PERIOD, SQUARES, VISITORS
from gym_bandits.data.table import Rows, Table
from gym_bandits.data.tally import MAX_PERIODS, MAX_VARIANTS, Tally
from gym_bandits.data.text import folded, listing
from gym_bandits.data.values import numbers

_TOTALS = "totals?|grand total|subtotal|sum|overall|all"
_PERHAPS_TOTALS = rf"({_TOTALS})\b.*|.* totals?"  # such as "all users", if the numbers add up


def add_summaries(tally: Tally, table: Table, columns: Columns, outcome: int, pool: bool) -> None:
    """Check each row's counts and add them up.

    Args:
        tally: What to add them to.
        table: The table.
        columns: Its columns.
        outcome: The column of conversions or summed amounts.
        pool: Whether a variant may have several rows although there is no period column.
    """
    name, period = columns.labels(NAME), columns.optional(PERIOD)
    squares = outcome if tally.is_binary else columns.optional(SQUARES)
    if squares is None:
        raise ValueError(
            "a total amount does not show how much visitors differ: give a row for each visitor, "
            "or the sum of the visitors' squared amounts with --squares-column"
        )
    rows = table.whole((MAX_PERIODS + 1) * (MAX_VARIANTS + 1))
    wanted = [columns.required(VISITORS), outcome, squares]
    counts = np.array([numbers(rows, c, whole=tally.is_binary or c == wanted[0]) for c in wanted])
    blank = np.isnan(counts).all(axis=0)
    if blank.any():
        places = ", ".join(rows.place(row) for row in np.flatnonzero(blank)[:10].tolist())
        tally.notes.append(f"Rows skipped for having no counts: {blank.sum():,} ({places}).")
    rows, counts = rows.only(~blank), counts[:, ~blank]
    for column, values in zip(wanted, counts, strict=True):
        rows.refuse(np.isnan(values), column, "is not a number")
    labelled = [name] if period is None else [name, period]
    try:
        totals = _rows_of_totals(rows, labelled, counts[:2], _PERHAPS_TOTALS)
    except ValueError:
        totals = _rows_of_totals(rows, labelled, counts[:2], _TOTALS)
    if totals.any():
        tally.notes.append("Rows of totals were left out.")
    rows, counts = rows.only(~totals), counts[:, ~totals]

    visitors, is_late = counts[0], (counts[0] == 0) & (period is not None)
    if not tally.is_binary:
        too_small = visitors * counts[2] < counts[1] ** 2 * (1 - 1e-6)
        rows.refuse(too_small & ~is_late, squares, "is too small for a sum of squared amounts")
    elif (over := (counts[1] > visitors) & ~is_late).any():
        rows.refuse(over, outcome, f"is more than its {visitors[over][0]:,.0f} visitors")
    variants = rows.parsed(name, tally.variants, int)
    periods = np.zeros_like(variants) if period is None else rows.parsed(period, tally.periods, int)
    earlier = pd.Series(variants).groupby([periods, variants]).cumcount().to_numpy()
    if earlier.any() and not pool:
        row = int(earlier.astype(bool).argmax())
        first = np.argmax((variants == variants[row]) & (periods == periods[row]))
        advice = _advice_on_repeats([table.titles[c] for c in columns.free], period is not None)
        rows.refuse(earlier > 0, name, f"repeats {rows.place(int(first))}{advice}")
    tally.add(earlier if pool else periods, variants, list(counts))


def _advice_on_repeats(unused: list[str], has_periods: bool) -> str:
    ways = ["--period-column '' to add up each variant's rows"]
    if unused:
        ways.insert(0, "--where COLUMN=VALUE to keep some rows")
    if unused and not has_periods:
        ways.insert(0, "--period-column COLUMN if the rows are periods")
    others = f"; the other columns are {listing(unused)}" if unused else ""
    return f"{' in its period' if has_periods else ''}. Give {', or '.join(ways)}{others}"


def _rows_of_totals(rows: Rows, labelled: list[int], counts: Floats, pattern: str) -> Bools:
    """Return the rows that say they are totals. Each must be the sum of what it stands for."""
    labels = pd.DataFrame({column: rows.parsed(column, folded) for column in labelled})
    words = [
        label for label in pd.unique(labels.to_numpy().ravel()) if re.fullmatch(pattern, label)
    ]
    totals, spans = labels.isin(words).any(axis=1).to_numpy(), labels.isin([*words, ""])
    for span, group in spans[totals].groupby(labelled):
        keys = [c for c, is_all in zip(labelled, span, strict=True) if not is_all]
        parts = pd.DataFrame(counts.T * ~totals[:, None])
        sums = parts.groupby([labels[c] for c in keys] or np.zeros(len(rows))).transform("sum")
        wrong = labels.index.isin(group.index) & ~np.isclose(sums, counts.T, 1e-9, 0.01).all(axis=1)
        column = next(c for c in labelled if c not in keys)
        rows.refuse(wrong, column, "is in a row of totals that is not the sum: rename or remove it")
    return totals
