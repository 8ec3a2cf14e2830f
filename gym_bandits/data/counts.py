"""``read_counts``: an A/B test's visitors and conversions, by variant and period."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.data import periods, roles
from gym_bandits.data.columns import Columns, Role, known_titles
from gym_bandits.data.roles import CONVERSIONS, FAILURES, ID, NAME, PERIOD, VALUE, VISITORS
from gym_bandits.data.summaries import add_summaries
from gym_bandits.data.table import ORIGIN, Sources, Table, Where
from gym_bandits.data.tally import Tally
from gym_bandits.data.text import folded, listing
from gym_bandits.data.values import numbers
from gym_bandits.data.visitors import add_visitors


@dataclass(frozen=True, eq=False)
class Counts:
    """An A/B test's data. Arrays are ``(n_periods, n_variants)``; without periods there is one row.

    Attributes:
        names: The variants' names.
        visitors: The visitors.
        conversions: The conversions, the failures or the summed amounts.
        note: How the table was read.
        periods: The periods' labels, in order of time, if the table has any.
        squares: For amounts, the sums of the visitors' squared amounts.
        lower_is_better: Whether the best variant has the lowest rate.
        dated_by: "visit" if the table itself shows that conversions are dated by the visit.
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
    cumulative: bool | None = None,
    lower_is_better: bool = False,
    cap: float | None = None,
    empty: str | None = None,
    sheet: Any = None,
    where: Where = None,
    encoding: str = "utf-8",
) -> Counts:
    """Read a table with a row per variant, per variant and period, or per visitor.

    A column that is not named is taken only if its whole title is a usual one and no other column
    could fill its role. An empty name, such as ``period_column=""``, says that there is none.

    Args:
        source: A text file, an .xlsx file or a DataFrame. For one per variant, give a list of files
            or a dict by name.
        name_column: Names the variant.
        visitors_column: Counts visitors. Without one, each row is a visitor.
        conversions_column: Counts or marks events of which more is better.
        failures_column: Counts or marks events of which fewer is better.
        value_column: An amount per visitor, such as revenue.
        squares_column: Where amounts are summed, the sum of the visitors' squared amounts.
        period_column: Names the period. Visitors' timestamps are grouped by day.
        id_column: Identifies a visitor, who then counts once however many rows they have.
        cumulative: Whether the counts are running totals. It is needed where they look so.
        lower_is_better: Whether a lower amount is better.
        cap: The most that one visitor's amount counts for. Choose it before seeing the results.
        empty: "zero" or "skip", for visitors without an outcome.
        sheet: The sheet of a workbook, or a list with one per variant.
        where: The rows to keep: ``{column: value}``, ``"COLUMN=VALUE"`` or ``"COLUMN!=VALUE"``.
        encoding: The encoding of a text file.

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
    table = Table(source, known_titles(given), sheet, where, encoding)
    columns = Columns(table, given)
    name, period = columns.labels(NAME), columns.optional(PERIOD)
    per_visitor = _has_row_per_visitor(table, columns, visitors_column)
    metric = _metric(table, columns, per_visitor)
    if (lower_is_better or cap is not None) and metric is not VALUE:
        raise ValueError("--lower-is-better and --cap go with --value-column")
    if cumulative if per_visitor else (cap is not None or empty is not None):
        raise ValueError("--cap and --empty need a row per visitor, and --cumulative needs counts")
    tally = Tally(is_binary=metric is not VALUE)
    if per_visitor:
        most = math.inf if cap is None else checks.number("cap", cap, 1e-9)
        checks.one_of("empty", empty, [None, "zero", "skip"])
        tally.notes += [] if cap is None else [f"Amounts were capped at {most:,g}."]
        add_visitors(
            tally, table, columns, columns.roles[metric], empty, 1 if tally.is_binary else most
        )
    else:
        add_summaries(tally, table, columns, columns.roles[metric], pool=period_column == "")
        if cumulative is None and re.match(
            roles.CUMULATIVE, folded(table.titles[columns.roles[VISITORS]])
        ):
            cumulative = True
    grid, labels = _by_period(tally, False if per_visitor else cumulative)
    names = tally.variants.names
    # The order of visitors' rows is chance, so it must not decide which variant is the control.
    order = np.argsort(list(map(folded, names))) if per_visitor and name != ORIGIN else slice(None)
    grid = grid[:, :, order] if period is not None else grid[:, :, order].sum(1, keepdims=True)
    counts = Counts(
        names=tuple(np.array(names, dtype=object)[order]),
        visitors=grid[0].astype(np.int64),
        conversions=grid[1].astype(np.int64) if tally.is_binary else grid[1],
        note=" ".join([columns.note(), *tally.notes]),
        periods=labels,
        squares=None if tally.is_binary else grid[2],
        lower_is_better=lower_is_better or metric is FAILURES,
        dated_by="visit" if per_visitor else None,
    )
    _check_variants(counts)
    return counts


def _has_row_per_visitor(table: Table, columns: Columns, visitors_column: str | None) -> bool:
    if visitors_column is not None:
        return not visitors_column
    if ID in columns.roles or any(folded(table.titles[c]) != "id" for c in columns.usual(ID)):
        return True
    if columns.optional(VISITORS) is not None:
        return False
    # Counts have one row for each variant in each period, or a few where the period is not known.
    rows = table.sample
    counts = [c for c in columns.free if (_numbers_in(table, c) > 1).all()]
    outcomes = [c for c in rows.titles if np.isin(_numbers_in(table, c), (0, 1)).all()]
    repeats = rows.frame[columns.labels(NAME)].duplicated().any()
    if repeats and (outcomes or not counts or VALUE in columns.roles or columns.usual(VALUE)):
        return True
    raise columns.question(VISITORS, counts or columns.free)


def _numbers_in(table: Table, column: int) -> Floats:
    """Return the known values of a column of counts or of yes and no, and otherwise NaN."""
    with suppress(ValueError):
        values = numbers(table.sample, column, whole=True, words=True)
        if not np.isnan(values).all():
            return np.nan_to_num(values)
    return np.full(len(table.sample), np.nan)


def _metric(table: Table, columns: Columns, per_visitor: bool) -> Role:
    """Return which kind of outcome the table has, and give its column that role."""
    given = [role for role in (CONVERSIONS, FAILURES, VALUE) if role in columns.roles]
    if len(given) > 1:
        raise ValueError("give one of --conversions-column, --failures-column and --value-column")
    if given:
        return given[0]
    most = 1 if per_visitor else _numbers_in(table, columns.roles[VISITORS])
    usual, ids = columns.usual(CONVERSIONS), columns.usual(ID) + columns.usual(VALUE)
    could = [c for c in columns.free if c in usual or np.all(_numbers_in(table, c) <= most)]
    could = [column for column in could if column not in ids + table.filtered]
    says_so = len(usual) == 1 and folded(table.titles[usual[0]]).startswith("conver")
    if says_so or (len(usual) == 1 and could == usual):
        columns.required(CONVERSIONS)
        return CONVERSIONS
    if per_visitor and not could and columns.optional(VALUE) is not None:
        return VALUE
    advice = (
        "--conversions-column COLUMN if more is better, or --failures-column COLUMN if fewer is"
    )
    if per_visitor and not could:
        raise columns.question(VALUE, [column for column in columns.free if column not in ids])
    if not could and not per_visitor:
        advice = "a column that counts them, not a rate; for a total amount, use --value-column"
    raise columns.question(CONVERSIONS, could or columns.free, advice)


def _by_period(tally: Tally, cumulative: bool | None) -> tuple[Floats, tuple[str, ...]]:
    """Return each period's own counts, and the periods' labels, in order of time."""
    labels = np.array(tally.periods.names, dtype=object)
    order = (
        periods.time_order(tally.periods.names) if len(labels) else np.arange(tally.grid.shape[1])
    )
    order = order[order < tally.grid.shape[1]]
    grid = tally.grid[:, order]
    if cumulative is None and periods.look_cumulative(grid):
        raise ValueError(
            "the counts only rise, from the first period to the last or the reverse, as running "
            "totals do: "
            "give --cumulative if that is what they are, or --no-cumulative if not"
        )
    if cumulative:
        grid, kept = periods.own_counts(
            grid, [*(labels[order] if len(labels) else map(str, order + 1))], tally.variants.names
        )
        order = order[kept]
        tally.notes.append("The counts were taken as running totals.")
    periods.credit_late_conversions(grid, tally.is_binary)
    shown = grid.any(axis=(0, 2))
    return grid[:, shown], tuple(labels[order[shown]]) if len(labels) else ()


def _check_variants(counts: Counts) -> None:
    names = np.array(counts.names, dtype=object)
    if len(names) < 2:
        raise ValueError(f"a test needs at least 2 variants, but the table has {listing(names)}")
    over = (counts.conversions > counts.visitors) & (counts.squares is None)
    problems = {
        "has no visitors": counts.visitors.sum(axis=0) == 0,
        "has more conversions than it has had visitors": over.any(axis=0),
        "has a negative total, so it has no lift": counts.conversions.sum(axis=0) < 0,
    }
    for problem, bad in problems.items():
        if bad.any():
            raise ValueError(f"the variant {names[bad][0]!r} {problem}")
