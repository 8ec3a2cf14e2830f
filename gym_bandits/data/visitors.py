"""Adds up a table that has a row for each visitor."""

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Floats
from gym_bandits.data.columns import Columns
from gym_bandits.data.periods import days, time_order
from gym_bandits.data.roles import ID, NAME, PERIOD
from gym_bandits.data.table import ORIGIN, Rows, Table
from gym_bandits.data.tally import Tally
from gym_bandits.data.text import UNKNOWN
from gym_bandits.data.values import numbers

_MOST_CROSSED = 0.1  # the share of ids that may be in several variants, if the ids are real


def add_visitors(
    tally: Tally, table: Table, columns: Columns, outcome: int, empty: str | None, cap: float
) -> None:
    """Count each visitor once, in the period of their first row.

    Args:
        tally: What to add them to.
        table: The table.
        columns: Its columns.
        outcome: The column of conversions or amounts.
        empty: "zero" or "skip", for rows without an outcome.
        cap: The most that one visitor counts for.
    """
    period, identity = columns.optional(PERIOD), columns.optional(ID)
    chunks = []
    for rows in table.chunks():
        chunk = {
            "value": _outcomes(rows, outcome, tally.is_binary, empty),
            "variant": rows.parsed(columns.labels(NAME), tally.variants, np.int16),
            "period": np.zeros(len(rows), dtype=np.int16),
        }
        if period is not None:
            chunk["period"] = days(rows, period).parsed(period, tally.periods, np.int16)
        if identity is not None:
            chunk["id"] = _hashed_ids(rows, identity, columns.labels(NAME) == ORIGIN)
        chunks.append(pd.DataFrame(chunk))
    frame = pd.concat(chunks, ignore_index=True)
    del chunks
    if skipped := int(frame["value"].isna().sum()):
        tally.notes.append(f"Rows skipped for having no outcome: {skipped:,}.")
        frame = frame.dropna()
    if identity is not None:
        frame = _once_each(frame, tally, table.titles[identity])
    values = frame["value"].to_numpy().clip(max=cap)
    tally.add(frame["period"].to_numpy(), frame["variant"].to_numpy(), [1.0, values, values**2])


def _outcomes(rows: Rows, column: int, is_binary: bool, empty: str | None) -> Floats:
    values = numbers(rows, column, words=is_binary)
    if is_binary:
        problem = "is not 0 or 1, or yes or no; for an amount per visitor, use --value-column"
        rows.refuse(~np.isin(values, (0, 1)) & ~np.isnan(values), column, problem)
    if empty is None:
        problem = "has no value: give --empty zero to count such visitors, or --empty skip"
        rows.refuse(np.isnan(values), column, problem)
    return np.nan_to_num(values) if empty == "zero" else values


def _hashed_ids(rows: Rows, column: int, is_per_source: bool) -> np.ndarray:
    ids = rows.frame[column]
    problem = "is no id: correct it, or give --id-column '' to take each row as a visitor"
    rows.refuse((ids.isna() | ids.isin(UNKNOWN | {"NA", "NULL"})).to_numpy(), column, problem)
    keys = rows.frame[[column, ORIGIN] if is_per_source else [column]]
    return pd.util.hash_pandas_object(keys, index=False, categorize=False).to_numpy()


def _once_each(frame: pd.DataFrame, tally: Tally, title: str) -> pd.DataFrame:
    """Join the rows that share an id, and leave out visitors who saw several variants."""
    ids = np.sort(frame["id"].to_numpy())
    repeats = frame["id"].isin(ids[1:][ids[1:] == ids[:-1]])
    if not repeats.any():
        return frame
    order = time_order(tally.periods.names or [""])
    rows = frame[repeats].assign(period=lambda rows: order.argsort()[rows["period"]])
    joined = rows.groupby("id", sort=False).agg(
        value=("value", "sum"),
        variant=("variant", "min"),
        other=("variant", "max"),
        period=("period", "min"),
    )
    joined["period"] = order[joined["period"]].astype(np.int16)
    crossed = joined.pop("other") != joined["variant"]
    if crossed.sum() > _MOST_CROSSED * (len(frame) - len(rows) + len(joined)):
        raise ValueError(
            f"{crossed.sum():,} values of {title!r} occur in more than one variant. If each row is "
            "a different visitor, give --id-column ''"
        )
    tally.notes.append(
        f"Visitors with several rows: {len(joined):,}. Of these, {crossed.sum():,} saw more than "
        "one variant and were left out, and the others count once, in their first period."
    )
    return pd.concat([frame[~repeats].drop(columns="id"), joined[~crossed]])
