"""Reads a table that has a row for each variant, or for each variant in each period."""

import re

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.data.columns import Columns
from gym_bandits.data.entries import Entries, entries_of
from gym_bandits.data.roles import NAME, PERIOD, SEGMENT, SQUARES, VISITORS
from gym_bandits.data.table import Cells
from gym_bandits.data.text import folded, listing
from gym_bandits.data.unused import check_split
from gym_bandits.data.values import numbers

NO_VALUE = "has no value: give --empty zero to count it as 0, or --empty skip to leave the row out"
_TOTALS = "totals?|grand total|subtotal|sum|overall|all"
# These, such as "all users", are totals only if the numbers add up.
_PERHAPS_TOTALS = rf"({_TOTALS})\b.*|.* totals?|summe|gesamt|tota[al]+e?|somme"


def read_summaries(
    columns: Columns, outcome: int, is_binary: bool, within: list[str], empty: str | None
) -> Entries:
    """Check each row's counts.

    Args:
        columns: The table's columns.
        outcome: The column of conversions or summed amounts.
        is_binary: Whether it holds conversions.
        within: The titles of the segments' columns.
        empty: "zero" or "skip", for rows with visitors and no outcome.
    """
    table, name, period = columns.table, columns.labels(NAME), columns.optional(PERIOD)
    squares = outcome if is_binary else columns.optional(SQUARES)
    if squares is None:
        raise ValueError(
            "a total amount does not show how much visitors differ: give a row for each visitor, "
            "or the sum of the visitors' squared amounts with --squares-column COLUMN"
        )
    wanted = [columns.required(VISITORS), outcome, squares]
    counts = np.array([numbers(table, c, whole=is_binary or c == wanted[0]) for c in wanted])
    is_empty = np.isnan(counts[1])
    if (blank := is_empty & (np.isnan(counts[0]) | (empty == "skip"))).any():
        places = ", ".join(map(table.place, np.flatnonzero(blank)[:10].tolist()))
        table.notes.append(f"Rows skipped for having no counts: {blank.sum():,} ({places}).")
    table.refuse(is_empty & ~blank & (empty is None), outcome, NO_VALUE)
    counts[1:, is_empty] = 0
    table, counts = table.only(~blank), counts[:, ~blank]
    for column, values in zip(wanted, counts, strict=True):
        table.refuse(np.isnan(values), column, "is not a number")
    labelled = [name] if period is None else [name, period]
    if not any(within) and table.frame.duplicated(labelled).any():
        within = [*within, *(table.titles[column] for column in columns.usual(SEGMENT))]
    labelled += map(table.find, filter(None, within))
    try:
        totals = _rows_of_totals(table, labelled, counts[:2], _PERHAPS_TOTALS)
    except ValueError:
        totals = _rows_of_totals(table, labelled, counts[:2], _TOTALS)
    table.notes.extend(["Rows of totals were left out."] if totals.any() else [])
    table, counts = table.only(~totals), counts[:, ~totals]

    visitors, is_late = counts[0], (counts[0] == 0) & (period is not None)
    if not is_binary:
        too_small = visitors * counts[2] < counts[1] ** 2 * (1 - 1e-6)
        table.refuse(too_small & ~is_late, squares, "is too small for a sum of squared amounts")
    elif (over := (counts[1] > visitors) & ~is_late).any():
        table.refuse(over, outcome, f"is more than its {visitors[over][0]:,.0f} visitors")
    entries = entries_of(table, columns, within, is_visitors=False)._replace(measures=tuple(counts))
    variants, strata = entries.variants, entries.strata
    earlier = pd.Series(variants).groupby([strata, variants]).cumcount().to_numpy()
    if earlier.any() and columns.given[PERIOD] != "":
        row = int(earlier.astype(bool).argmax())
        first = table.place(int(np.argmax((variants == variants[row]) & (strata == strata[row]))))
        table.refuse(earlier > 0, name, f"repeats {first}{_advice_on_repeats(columns)}")
    if earlier.any() and "" not in within:
        check_split(table, columns.free, variants, strata, visitors)
    # Rows that are to be pooled may be running totals, so each first counts as a period.
    return entries._replace(strata=strata + earlier * entries.n_segments)


def _advice_on_repeats(columns: Columns) -> str:
    table = columns.table
    if not (unused := [table.titles[column] for column in columns.free if table.varies(column)]):
        return ", and no other column tells them apart: remove one, or add the period or segment"
    periods = "" if PERIOD in columns.roles else "--period-column COLUMN if the rows are periods, "
    return (
        f". Give {periods}--within COLUMN if they are segments, or --where COLUMN=VALUE to take "
        f"one part; the other columns are {listing(unused)}"
    )


def _rows_of_totals(table: Cells, labelled: list[int], counts: Floats, pattern: str) -> Bools:
    """Return the rows that say they are totals. Each must be the sum of what it stands for."""
    labels = pd.DataFrame({column: table.parsed(column, folded) for column in labelled})
    words = [text for text in pd.unique(labels.to_numpy().ravel()) if re.fullmatch(pattern, text)]
    totals, spans = labels.isin(words).any(axis=1).to_numpy(), labels.isin([*words, ""])
    for span, group in spans[totals].groupby(labelled):
        keys = [c for c, is_all in zip(labelled, span, strict=True) if not is_all]
        parts = pd.DataFrame(counts.T * ~totals[:, None])
        sums = parts.groupby([labels[c] for c in keys] or np.zeros(len(table))).transform("sum")
        wrong = labels.index.isin(group.index) & ~np.isclose(sums, counts.T, 1e-9, 0.01).all(axis=1)
        column = next(c for c in labelled if c not in keys)
        table.refuse(
            wrong,
            column,
            "is in a row of totals that is not the sum: use --where to take or leave out such rows",
        )
    return totals
