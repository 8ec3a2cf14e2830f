"""Asks about unused columns that show a table to mean something other than it seems."""

import re
from collections.abc import Iterable, Iterator
from shlex import quote

import pandas as pd

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.data.dates import TIME, UNIX_TIME, days
from gym_bandits.data.roles import ANY_PERSON, CONVERSIONS, PERIOD, TALLY, VALUE
from gym_bandits.data.table import Cells
from gym_bandits.data.text import as_text
from gym_bandits.stats.traffic import are_assigned_together, split_differs

_FEW = 10


def repeated_ids(table: Cells, columns: Iterable[int], variants: Ints) -> Iterator[int]:
    """Yield the columns that repeat and look like an id.

    One does if the rows of each value share their variant, or if its title says so.
    """
    for column in columns:
        if _is_time(table, column, as_number=False) or not _may_be_label(table, column):
            continue
        codes, title = table.distinct(column)[0], table.titles[column]
        is_filled = ~table.blanks(column)
        n_values, n_rows = is_filled.sum(), is_filled[codes].sum()
        is_named = ANY_PERSON.is_usual(title) and n_rows <= _FEW * n_values
        if _FEW <= n_values < n_rows and (is_named or are_assigned_together(codes, variants)):
            yield column


def uneven_column(
    table: Cells, columns: Iterable[int], variants: Ints, strata: Ints, visitors: Floats | None
) -> int | None:
    """Return a column by which the split differs within strata, if there is one."""
    for column in columns:
        if _is_time(table, column):
            codes = pd.factorize(days(table, column), use_na_sentinel=False)[0]
        else:
            codes = table.distinct(column)[0] * _may_be_label(table, column)
        if 0 < codes.max() < len(table) / 2 and split_differs(codes, variants, strata, visitors):
            return column
    return None


def check_split(
    table: Cells, columns: Iterable[int], variants: Ints, strata: Ints, visitors: Floats | None
) -> None:
    """Ask about a column by which the split differs, since pooling over it can reverse a lift."""
    if (column := uneven_column(table, columns, variants, strata, visitors)) is not None:
        title = table.titles[column]
        advice = f"--where {quote(f'{title}=')}VALUE to take one part, or --within"
        raise ValueError(
            f"the split between the variants differs by {title!r}, so pooling over it can mislead. "
            f"Give {'--period-column' if _is_time(table, column) else advice} {quote(title)} to "
            "compare within its values. Only if the variant itself affects that column, ignore it "
            "with --within ''"
        )


def check_not_tallied(table: Cells, columns: Iterable[int]) -> None:
    """Refuse a table that has a row per combination of values, and a column of counts."""
    for column in (column for column in columns if TALLY.is_usual(table.titles[column])):
        others = [c for c in table.titles if c != column]
        has_no_id = all(len(table.distinct(c)[1]) < len(table) for c in others)
        if has_no_id and table.varies(column) and not table.frame.duplicated(others).any():
            raise ValueError(
                f"{table.titles[column]!r} seems to count the people in each row, but this table "
                "is read with a row per person. Repeat each row that often, or if each is one "
                "person, give --id-column ''"
            )


def _is_time(table: Cells, column: int, as_number: bool = True) -> bool:
    first = "".join(map(as_text, table.frame[column].head(20).dropna()[:1]))
    is_date = re.search(rf"{TIME}|^\d{{1,4}}[-/]\d\d?[-/]\d{{2,4}}$", first)
    is_number = as_number and re.fullmatch(rf"{UNIX_TIME}|4\d{{4}}[.,]\d{{3,}}", first)
    return bool(is_date or is_number) or PERIOD.is_usual(table.titles[column])


def _may_be_label(table: Cells, column: int) -> bool:
    """Return whether a column is neither an outcome nor a measurement."""
    title, first = table.titles[column], table.distinct(column)[1][:100]
    n_fractions = sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", as_text(cell))) for cell in first)
    return n_fractions < _FEW and not (CONVERSIONS.is_usual(title) or VALUE.is_usual(title))
