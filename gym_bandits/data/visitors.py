"""Reads a table that has a row for each visitor."""

from shlex import quote

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Floats
from gym_bandits.data.columns import Columns
from gym_bandits.data.entries import Entries, entries_of
from gym_bandits.data.roles import ID, NAME
from gym_bandits.data.table import ORIGIN, Cells
from gym_bandits.data.text import UNKNOWN
from gym_bandits.data.unused import check_not_tallied, check_split, repeated_ids

_MOST_CROSSED = 0.1  # the share of ids that may be in several variants, if the ids are real


def read_visitors(columns: Columns, values: Floats, within: list[str], cap: float) -> Entries:
    """Count each visitor once, in the period of their first row.

    Args:
        columns: The table's columns.
        values: Each row's outcome; NaN where the row is to be skipped.
        within: The titles of the segments' columns.
        cap: The most that one visitor counts for, on either side of zero.
    """
    if skipped := np.isnan(values).sum():
        columns.table.notes.append(f"Rows skipped for having no outcome: {skipped:,}.")
    table, values = columns.table.only(~np.isnan(values)), values[~np.isnan(values)]
    identity, entries = columns.optional(ID), entries_of(table, columns, within, is_visitors=True)
    variants, strata = entries.variants, entries.strata
    if identity is not None:
        people = _people(table, identity, columns.labels(NAME) == ORIGIN)
        if people.max() + 1 < len(table):
            kept, values, strata = _once_each(table, identity, people, entries, values)
            table, variants = table.only(kept), variants[kept]
    check_not_tallied(table, columns.free if columns.given[ID] is None else [])
    ids = list(repeated_ids(table, columns.free, variants))
    if ids and columns.given[ID] is None:
        raise ValueError(
            f"{(title := table.titles[ids[0]])!r} looks like an id, and repeats. Give --id-column "
            f"{quote(title)} to count each visitor once, or --id-column '' if no one repeats"
        )
    if "" not in within:
        check_split(table, [c for c in columns.free if c not in ids], variants, strata, None)
    values = values.clip(-cap, cap)
    return entries._replace(variants=variants, strata=strata, measures=(None, values, values**2))


def _people(table: Cells, column: int, is_per_source: bool) -> np.ndarray:
    """Number the visitors, in order of appearance."""
    codes, ids = table.distinct(column)
    problem = "is no id: correct it, or give --id-column '' to take each row as a visitor"
    table.refuse(table.blanks(column, [*UNKNOWN, "NA", "NULL"])[codes], column, problem)
    return pd.factorize(codes + len(ids) * table.distinct(ORIGIN)[0])[0] if is_per_source else codes


def _once_each(
    table: Cells, column: int, people: np.ndarray, entries: Entries, values: Floats
) -> tuple[np.ndarray, ...]:
    """Return a row for each visitor who saw one variant, with their total and first stratum."""
    is_first = np.diff(np.maximum.accumulate(people), prepend=-1) > 0
    is_crossed = np.bincount(people, entries.variants != entries.variants[is_first][people]) > 0
    if is_crossed.mean() > _MOST_CROSSED:
        raise ValueError(
            f"{is_crossed.sum():,} values of {table.titles[column]!r} occur in more than one "
            "variant. If each row is a different visitor, give --id-column ''"
        )
    table.notes.append(
        f"Visitors with several rows: {(np.bincount(people) > 1).sum():,}. Of these, "
        f"{is_crossed.sum():,} saw more than one variant and were left out, and the others count "
        "once, in their first period."
    )
    np.minimum.at(strata := entries.strata[is_first], people, entries.strata)
    totals = np.bincount(people, values)
    return is_first & ~is_crossed[people], totals[~is_crossed], strata[~is_crossed]
