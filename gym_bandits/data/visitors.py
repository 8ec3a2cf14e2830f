"""Reads a table that has a row for each visitor or visit, or that tallies such rows."""

import numpy as np
import pandas as pd
from pandas.util import hash_array

from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.core.options import option
from gym_bandits.data.columns import Columns
from gym_bandits.data.dates import clocks
from gym_bandits.data.entries import Entries, entries_of
from gym_bandits.data.roles import ID, NAME, PERIOD
from gym_bandits.data.segments import check_split, check_within
from gym_bandits.data.table import ORIGIN, Cells
from gym_bandits.data.tallies import holds_fractions
from gym_bandits.data.text import UNKNOWN
from gym_bandits.data.unused import follows_outcome, repeated_ids


def read_visitors(
    columns: Columns, values: Floats, counts: Floats | None, within: list[str], cap: float
) -> Entries:
    """Count each visitor once, under the variant and the period of their earliest row.

    Args:
        columns: The table's columns.
        values: Each row's outcome; NaN where the row is to be skipped.
        counts: The visitors that each row stands for, unless that is one.
        within: The titles of the segments' columns.
        cap: The most that one visitor counts for, on either side of zero.
    """
    if skipped := np.isnan(values).sum():
        columns.table.notes.append(f"Rows skipped for having no outcome: {skipped:,}.")
    is_known = ~np.isnan(values)
    table, values = columns.table.only(is_known), values[is_known]
    counts = None if counts is None else counts[is_known]
    identity = columns.optional(ID) if counts is None else None
    entries = entries_of(table, columns, within, is_visitors=True, is_tally=counts is not None)
    if identity is not None:
        people = _people(table, identity, columns.labels(NAME) == ORIGIN)
        if people.max() + 1 < len(table):
            _note_repeats(table, columns, people, entries.variants)
            kept = _earliest_rows(table, columns, people, entries)
            totals = np.asarray(np.bincount(people, values), dtype=float)
            table, values = table.only(kept), totals[people[kept]]
            entries = entries._replace(variants=entries.variants[kept], strata=entries.strata[kept])
    ids = [] if counts is not None else list(repeated_ids(table, columns.free, entries.variants))
    if ids and columns.given[ID] is None:
        raise ValueError(
            f"{(title := table.titles[ids[0]])!r} looks like an id, and repeats. Give "
            f"{option('id_column', title)} to count each visitor once, or "
            f"{option('id_column', '')} if no one repeats"
        )
    if caused := [t for t in within if t and follows_outcome(table, table.find(t), values)]:
        raise ValueError(
            f"{caused[0]!r} follows from the outcome: leave out {option('within', caused[0])}"
        )
    check_within(table, within, entries, counts)
    if "" not in within:
        others = ids if counts is None else [c for c in columns.free if holds_fractions(table, c)]
        others += [c for c in columns.free if follows_outcome(table, c, values)]
        check_split(table, [c for c in columns.free if c not in others], entries, counts)
    values = values.clip(-cap, cap)
    totals = values if counts is None else counts * values
    return entries._replace(measures=(counts, totals, totals * values))


def _people(table: Cells, column: int, is_per_source: bool) -> Ints:
    """Number the visitors."""
    codes, ids = table.distinct(column)
    problem = (
        f"is no id: correct it, or give {option('id_column', '')} to take each row as a visitor"
    )
    table.refuse(table.blanks(column, [*UNKNOWN, "NA", "NULL"])[codes], column, problem)
    return pd.factorize(codes + len(ids) * table.distinct(ORIGIN)[0])[0] if is_per_source else codes


def _note_repeats(table: Cells, columns: Columns, people: Ints, variants: Ints) -> None:
    """Say how many saw several variants, or ask if each variant may number its own visitors."""
    n_variants, title = variants.max() + 1, table.titles[columns.roles[ID]]
    seen_by, seen = np.divmod(pd.unique(people * n_variants + variants), n_variants)
    is_crossed = np.bincount(seen_by) > 1
    sizes, shared = np.bincount(seen), np.bincount(seen, is_crossed[seen_by])
    is_swallowed = (sizes >= 10) & (shared > 0.8 * sizes)
    only_cross = len(seen) == len(table) and is_crossed.mean() > 0.1
    if columns.given[ID] is None and (is_swallowed.any() or only_cross):
        raise ValueError(
            f"{is_crossed.sum():,} values of {title!r} occur in more than one variant. Give "
            f"{option('id_column', title)} if those are the same visitors, or "
            f"{option('id_column', '')} if each row is a different one"
        )
    note = (
        f"Visitors with several rows: {(np.bincount(people) > 1).sum():,}. Each counts once, under "
        "the variant and the period of their earliest row; a hash settles ties in time."
    )
    if is_crossed.any():
        note += (
            f" Of these, {is_crossed.sum():,} saw more than one variant, which dilutes the lift."
        )
    table.notes.append(note)


def _earliest_rows(table: Cells, columns: Columns, people: Ints, entries: Entries) -> Bools:
    """Mark each visitor's earliest row."""
    periods = entries.strata // entries.n_segments
    np.minimum.at(firsts := np.full(people.max() + 1, periods.max()), people, periods)
    rows = np.flatnonzero(periods == firsts[people])
    (chosen := np.empty(len(firsts), dtype=np.int64))[people[rows]] = rows
    cells = entries.strata * len(entries.names) + entries.variants
    is_open = np.bincount(people[rows], cells[rows] != cells[chosen[people[rows]]]) > 0
    if is_open.any():
        is_rival = (periods == firsts[people]) & is_open[people]
        ranked = _by_time_and_hash(table, columns, cells, is_rival)[::-1]
        chosen[people[ranked]] = ranked
    (kept := np.zeros(len(table), dtype=bool))[chosen] = True
    return kept


def _by_time_and_hash(table: Cells, columns: Columns, cells: Ints, is_rival: Bools) -> Ints:
    """Put some rows in order of their time of day. Of those that tie, each is as likely first.

    Neither names nor the file's order may decide, so a row is known by its visitor's id and by
    those of all who share its variant, period and segment.
    """
    codes, ids = table.distinct(columns.roles[ID])
    hashes = hash_array(np.asarray(ids.astype(str), dtype=object), categorize=False)[codes]
    cells = pd.factorize(cells)[0]
    np.add.at(company := np.zeros(cells.max() + 1, dtype=np.uint64), cells, hashes)
    keys = hash_array(hashes[is_rival] + hash_array(company)[cells[is_rival]])
    times = np.zeros(len(keys))
    if PERIOD in columns.roles:
        times = clocks(table.only(is_rival), columns.roles[PERIOD])
    repeats = pd.Series(keys).groupby([keys, times]).cumcount().to_numpy(np.uint64)
    return np.flatnonzero(is_rival)[np.lexsort([hash_array(keys + repeats), times])]
