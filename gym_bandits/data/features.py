"""Reads a column of features, as numbers or as categories."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.data.labels import in_order
from gym_bandits.data.table import Cells
from gym_bandits.data.text import BROKEN, UNKNOWN, as_list, as_text, code, folded, is_number
from gym_bandits.data.values import numbers


def column_names(columns: Any) -> list[str]:
    """Return the titles that are given as a list, or as text with commas."""
    return columns.split(",") if isinstance(columns, str) else list(map(str, as_list(columns)))


def by_number(name: str) -> tuple[float, str]:
    """Return a key that sorts numbers by their value, and then words."""
    return float(code(name)) if is_number(folded(name)) else np.inf, folded(name)


def categories(rows: Cells, column: int) -> tuple[Ints, list[str]]:
    """Return each row's category, and their names in order."""
    codes = pd.factorize(rows.parsed(column, folded))[0]
    firsts = rows.frame[column].iloc[np.unique(codes, return_index=True)[1]]
    return in_order(codes, list(map(as_text, firsts)), by_number)


def numeric(rows: Cells, column: int) -> Floats | None:
    """Return a column's numbers, or None for categories. A slip among numbers is refused."""
    cells = rows.frame[column]
    if pd.api.types.is_datetime64_any_dtype(cells):
        return (cells - cells.min()).dt.total_seconds().to_numpy()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    with suppress(ValueError):
        return values if not np.isnan(values := numbers(rows, column)).all() else None
    known = [text for text in map(code, rows.distinct(column)[1][:1000]) if text not in UNKNOWN]
    if any(map(BROKEN.match, known)) or (
        len(known) > 10 and np.mean([*map(is_number, known)]) > 0.8
    ):
        numbers(rows, column)  # names the cell
    return None
