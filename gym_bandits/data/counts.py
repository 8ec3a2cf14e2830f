"""``read_counts``: an A/B test's visitors and conversions, by variant and period."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any, Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.data import roles, running
from gym_bandits.data.columns import Columns
from gym_bandits.data.entries import Entries
from gym_bandits.data.header import is_word
from gym_bandits.data.roles import CONVERSIONS, FAILURES, ID, NAME, PERIOD, VALUE, VISITORS, Role
from gym_bandits.data.summaries import NO_VALUE, read_summaries
from gym_bandits.data.table import Cells, Reading, Sources, read_table
from gym_bandits.data.text import FAILED, FLAGS, as_list, folded
from gym_bandits.data.values import numbers
from gym_bandits.data.visitors import read_visitors

_MANY = re.compile(r"[2-9]|\d[\d., ']+")  # a number above 1
_WORDS = {
    CONVERSIONS: FLAGS | {"success": 1.0} | dict.fromkeys(FAILED, 0.0),
    FAILURES: FLAGS | {"success": 0.0} | dict.fromkeys(FAILED, 1.0),
}


@dataclass(frozen=True, eq=False)
class Counts:
    """An A/B test's data. Arrays have a row per period, or one, and a column per variant.

    Attributes:
        names: The variants' names.
        visitors: The visitors.
        conversions: The conversions, the failures or the summed amounts.
        note: How the table was read.
        periods: The periods' labels, in order of time, if the table has any.
        squares: For amounts, the sums of the visitors' squared amounts.
        lower_is_better: Whether the best variant has the lowest rate.
        dated_by: "visit" if the table itself shows that conversions are dated by the visit.
        period_starts: If a period has a row for each of its segments, each period's first row.
        new_variants: Those that the table lists without any visitors. They are not in ``names``.
    """

    names: tuple[str, ...]
    visitors: Ints
    conversions: Ints | Floats
    note: str = ""
    periods: tuple[str, ...] = ()
    squares: Floats | None = None
    lower_is_better: bool = False
    dated_by: str | None = None
    period_starts: tuple[int, ...] | None = None
    new_variants: tuple[str, ...] = ()


def read_counts(
    source: Sources,
    *,
    name_column: str | None = None,
    visitors_column: str | None = None,
    conversions_column: str | None = None,
    failures_column: str | None = None,
    value_column: str | None = None,
    squares_column: str | None = None,
    period_column: str | None = None,
    id_column: str | None = None,
    within: Any = None,
    cumulative: bool | None = None,
    lower_is_better: bool = False,
    cap: float | None = None,
    empty: str | None = None,
    **reading: Unpack[Reading],
) -> Counts:
    """Read a table with a row per variant, per variant and period, or per visitor.

    A column that is not named is taken only if its whole title is a usual one and no other column
    could fill its role. An empty name, such as ``period_column=""``, says that there is none.

    Args:
        source: A file or a DataFrame. For one per variant, give a list of files or a dict by name.
        name_column: Names the variant.
        visitors_column: Counts visitors. Without one, each row is a visitor.
        conversions_column: Counts or marks events of which more is better.
        failures_column: Counts or marks events of which fewer is better.
        value_column: An amount per visitor, such as revenue.
        squares_column: Where amounts are summed, the sum of the visitors' squared amounts.
        period_column: Names the period. Visitors' timestamps are grouped by day.
        id_column: Identifies a visitor, who then counts once however many rows they have.
        within: The column or columns of segments, within which variants are compared as within
            periods. "" says to ignore the others.
        cumulative: Whether the counts are running totals. It is needed where they look so.
        lower_is_better: Whether a lower amount is better.
        cap: The most that one visitor's amount or refund counts for. Choose it before the test.
        empty: "zero" or "skip", for rows without an outcome.
        **reading: See ``Reading``.

    Raises:
        ValueError: If the table could mean two things, or a value is unreadable or impossible.
    """
    given = {
        NAME: name_column,
        VISITORS: visitors_column,
        CONVERSIONS: conversions_column,
        FAILURES: failures_column,
        VALUE: value_column,
        roles.SQUARES: squares_column,
        PERIOD: period_column,
        ID: id_column,
    }
    columns = Columns(table := read_table(source, reading), given)
    _find_variants(columns)
    has_periods, per_visitor = columns.optional(PERIOD) is not None, _has_row_per_visitor(columns)
    metric, segments = _metric(columns, per_visitor), list(map(str, as_list(within)))
    outcome, is_binary = columns.roles[metric], metric is not VALUE
    checks.one_of("empty", empty, [None, "zero", "skip"])
    if (lower_is_better or cap is not None) and is_binary:
        raise ValueError("--lower-is-better and --cap go with --value-column")
    if cumulative if per_visitor else cap is not None:
        raise ValueError("--cap needs a row per visitor, and --cumulative needs counts")
    if per_visitor:
        most = math.inf if cap is None else checks.number("cap", cap, 1e-9)
        table.notes.extend([] if cap is None else [f"Amounts were capped at ±{most:,g}."])
        values = _outcomes(table, outcome, metric, empty)
        entries = read_visitors(columns, values, segments, 1 if is_binary else most)
        cumulative = False
    else:
        entries = read_summaries(columns, outcome, is_binary, segments, empty)
        if re.match(roles.CUMULATIVE, folded(table.titles[columns.roles[VISITORS]])):
            cumulative = cumulative is not False
    grid, labels = _by_period(entries, cumulative, is_binary)
    table.notes.extend(["The counts were taken as running totals."] if cumulative else [])
    grid = grid if has_periods else grid.sum(axis=1, keepdims=True)
    grid = grid.reshape(3, -1, entries.n_segments, len(entries.names))
    period_of, _ = np.nonzero(is_shown := grid.any(axis=(0, 3)))
    kept, starts = np.unique(period_of, return_index=True)
    has_data: Any = grid.any(axis=(0, 1, 2))
    visitors, totals, squares = grid[:, is_shown][..., has_data]
    counts = Counts(
        names=tuple(compress(entries.names, has_data)),
        visitors=visitors.astype(np.int64),
        conversions=totals.astype(np.int64) if is_binary else totals,
        note=columns.note(),
        periods=tuple(labels[period] for period in kept) if has_periods else (),
        squares=None if is_binary else squares,
        lower_is_better=lower_is_better or metric is FAILURES,
        dated_by="visit" if per_visitor else None,
        period_starts=tuple(starts.tolist()) if entries.n_segments > 1 else None,
        new_variants=tuple(compress(entries.names, ~has_data & _is_listed_last(entries))),
    )
    _check_variants(counts)
    return counts


def _find_variants(columns: Columns) -> None:
    """Give the variants their column. A question offers only those that could hold names."""
    try:
        columns.labels(NAME)
    except ValueError:
        table, others = columns.table, columns.usual(PERIOD)
        is_counts = [
            (n > 1).all() and n.max() > 20 for n in (_counts_in(table, c) for c in columns.free)
        ]
        could = [
            c for c, no in zip(columns.free, is_counts, strict=True) if not no and c not in others
        ]
        raise columns.question(NAME, columns.usual(NAME) or could) from None


def _has_row_per_visitor(columns: Columns) -> bool:
    table = columns.table
    if columns.given[VISITORS] is not None:
        return not columns.given[VISITORS]
    if ID in columns.roles or any(folded(table.titles[c]) != "id" for c in columns.usual(ID)):
        return True
    usual = columns.usual(VISITORS)
    if any(table.varies(c) or _MANY.fullmatch(folded(table.frame[c].iloc[0])) for c in usual):
        columns.required(VISITORS)
        return False
    # Counts have one row for each variant in each period, or a few where the period is not known.
    values = {c: _counts_in(table, c) for c in [*columns.free, *columns.roles.values()]}
    counts = [c for c in columns.free if (values[c] > 1).all()]
    has_flags = any(each.min() == 0 and each.max() == 1 for each in values.values())
    has_amounts = (
        VALUE in columns.roles or columns.usual(VALUE) or not any(map(table.varies, counts))
    )
    if len(table.distinct(columns.roles[NAME])[1]) < len(table) and (has_flags or has_amounts):
        return True
    raise columns.question(VISITORS, counts or columns.free)


def _counts_in(table: Cells, column: int) -> Floats:
    """Return the known values of a column of counts or of yes and no, and otherwise NaN."""
    with suppress(ValueError):
        for rows in (table.only(np.arange(len(table)) < 100), table):  # most fail at once
            values = numbers(rows, column, whole=True, words=_WORDS[CONVERSIONS])
        if not np.isnan(values).all():
            return np.nan_to_num(values)
    return np.array([np.nan])


def _metric(columns: Columns, per_visitor: bool) -> Role:
    """Return which kind of outcome the table has, and give its column that role."""
    table, usual = columns.table, columns.usual(CONVERSIONS)
    given = [role for role in (CONVERSIONS, FAILURES, VALUE) if role in columns.roles]
    if len(given) > 1:
        raise ValueError("give one of --conversions-column, --failures-column and --value-column")
    if given:
        return given[0]
    if len(usual) == 1 and table.varies(usual[0]) and "conver" in folded(table.titles[usual[0]]):
        columns.required(CONVERSIONS)
        return CONVERSIONS
    most = 1 if per_visitor else _counts_in(table, columns.roles[VISITORS])
    others = [c for c in columns.free if c not in columns.usual(ID) + columns.usual(VALUE)]
    could = [
        c
        for c in others
        if c in usual or (table.varies(c) and np.all(_counts_in(table, c) <= most))
    ]
    if len(could) == 1 and (usual or "success" in map(folded, table.distinct(could[0])[1])):
        columns.roles[CONVERSIONS] = could[0]
        return CONVERSIONS
    if could or (per_visitor and others and all(is_word(table.frame[c].iloc[0]) for c in others)):
        advice = (
            "--conversions-column COLUMN if more is better, or --failures-column COLUMN if fewer is"
        )
    elif not per_visitor:
        advice = "a column that counts them, not a rate; for a total amount, use --value-column"
    elif columns.optional(VALUE) is None:
        raise columns.question(VALUE, others)
    else:
        return VALUE
    raise columns.question(CONVERSIONS, could or columns.free, advice)


def _outcomes(table: Cells, column: int, metric: Role, empty: str | None) -> Floats:
    values = numbers(table, column, words=_WORDS.get(metric))
    problem = "is not 0 or 1, or yes or no; for an amount per visitor, use --value-column"
    table.refuse(
        (abs(values - 0.5) != 0.5) & ~np.isnan(values) & (metric is not VALUE), column, problem
    )
    table.refuse(np.isnan(values) & (empty is None), column, NO_VALUE)
    return np.nan_to_num(values) if empty == "zero" else values


def _by_period(
    entries: Entries, cumulative: bool | None, is_binary: bool
) -> tuple[Floats, list[str]]:
    """Return each period's own counts, and the periods' labels."""
    grid = entries.summed()
    labels = entries.periods or [str(period + 1) for period in range(grid.shape[1])]
    if cumulative is None and running.look_cumulative(grid):
        raise ValueError(
            "the counts keep rising, from the first period to the last or the reverse, as running "
            "totals do: give --cumulative if that is what they are, or --no-cumulative if not"
        )
    if cumulative:
        grid, kept = running.own_counts(grid, labels, entries.names * entries.n_segments)
        labels = [labels[period] for period in kept]
    running.credit_late_conversions(grid, is_binary)
    return grid, labels


def _is_listed_last(entries: Entries) -> Bools:
    """Return which variants have a row in the latest period with visitors, or after it."""
    periods, visitors = entries.strata // entries.n_segments, entries.measures[0]
    latest = (periods if visitors is None else periods[visitors > 0]).max(initial=0)
    return np.isin(np.arange(len(entries.names)), entries.variants[periods >= latest])


def _check_variants(counts: Counts) -> None:
    if len(counts.names) < 2:
        which = f"only {counts.names[0]!r} has" if counts.names else "no variant has"
        raise ValueError(f"{which} had visitors, so there is nothing to compare: split evenly")
    over = (counts.conversions > counts.visitors) & (counts.squares is None)
    problems = {
        "has no visitors": counts.visitors.sum(axis=0) == 0,
        "has more conversions than it has had visitors": over.any(axis=0),
        "has a negative mean. A lift is a ratio, so it needs positive means: compare an amount "
        "that is positive on average, such as revenue in place of profit": counts.conversions.sum(
            axis=0
        )
        < 0,
    }
    for problem, bad in problems.items():
        if bad.any():
            raise ValueError(f"the variant {counts.names[bad.argmax()]!r} {problem}")
