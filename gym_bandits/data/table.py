"""A user's table, as cells under a header."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools
from gym_bandits.data.ids import factorize
from gym_bandits.data.text import as_text, folded, listing

ORIGIN = -1  # the column that names each row's file or sheet, where there are several

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


class Reading(TypedDict, total=False):
    """How any table is read. The last four are needed only where the reader asks for them.

    Attributes:
        sheet: The sheet of a workbook, or a list with one per variant or arm.
        where: The rows to keep: ``{column: value}``, ``"COLUMN=VALUE"`` or ``"COLUMN!=VALUE"``.
            Several values for one column are alternatives. Numbers and dates also take ``>``,
            ``>=``, ``<`` and ``<=``, as in ``"date>=2026-03-08"``.
        merge: Labels of variants, arms or classes that count as others: ``{old: new}`` or
            ``"OLD=NEW"``. ``"COLUMN:OLD"`` means that label in one column.
        encoding: The encoding of a text file: UTF-8 unless given.
        header_row: The row of the titles, counted from 1; 0 says that there is none.
        separator: The character between cells, or "tab" or "space".
        decimal: The decimal mark, "." or ",".
        date_format: The layout of dates, such as "%d/%m/%Y"; "" says that the rows are in order.
    """

    sheet: Any
    where: Any
    merge: Any
    encoding: str
    header_row: int | None
    separator: str | None
    decimal: str | None
    date_format: str | None


@dataclass(frozen=True)
class Cells:
    """Rows under one header. A column is a key of ``titles``."""

    frame: pd.DataFrame
    titles: Mapping[int, str]
    reading: Reading
    notes: list[str]
    _distinct: dict[int, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.frame)

    def find(self, name: Any) -> int:
        """Return the column with this title."""
        found = [i for i, title in self.titles.items() if folded(title) == folded(name)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}")
        if not found:
            titles = listing(self.titles.values())
            raise ValueError(f"there is no column {name!r}; the columns are {titles}")
        return found[0]

    def only(self, kept: Bools) -> "Cells":
        """Return the rows that are marked."""
        return self if kept.all() else replace(self, frame=self.frame[kept])

    def with_column(self, column: int, cells: pd.Series) -> "Cells":
        """Return the table with other cells in one column."""
        frame = self.frame.copy(deep=False)
        frame[column] = cells.array
        return replace(self, frame=frame)

    def distinct(self, column: int) -> tuple[np.ndarray, Any]:
        """Return each row's place among a column's distinct cells, and those cells."""
        if column not in self._distinct:
            try:
                self._distinct[column] = factorize(self.frame[column])
            except TypeError:  # a list, an array or a dict
                cells = self.frame[column].map(
                    lambda x: str(x.tolist() if hasattr(x, "tolist") else x)
                )
                self._distinct[column] = pd.factorize(cells, use_na_sentinel=False)
        return self._distinct[column]

    def blanks(self, column: int, words: Sequence[str] = ("",)) -> Bools:
        """Return which of a column's distinct cells are missing, or one of some words."""
        cells = self.distinct(column)[1]
        has_text = cells.dtype.kind in "OU"  # Arrow refuses to look for words among numbers
        return np.asarray(cells.isna() | (has_text and cells.isin(words)))

    def varies(self, column: int) -> bool:
        """Return whether a column has more than one value."""
        is_mixed = len(set(map(as_text, self.frame[column].head(20)))) > 1
        return is_mixed or len(self.distinct(column)[1]) > 1

    def parsed(self, column: int, parse: Callable[[Any], Any], dtype: Any = object) -> np.ndarray:
        """Return each row's value, parsing each distinct cell once."""
        return self.parsed_distinct(column, parse, dtype)[self.distinct(column)[0]]

    def parsed_distinct(
        self, column: int, parse: Callable[[Any], Any], dtype: Any = object
    ) -> np.ndarray:
        """Return each distinct cell's value. A ValueError from ``parse`` gets the cell's place."""
        codes, cells = self.distinct(column)
        values = np.empty(len(cells), dtype)
        for i, cell in enumerate(cells):
            try:
                values[i] = parse(cell)
            except ValueError as error:
                self.refuse(codes == i, column, str(error))
        return values

    def refuse(self, bad: Bools, column: int, problem: str) -> None:
        """Raise an error about the first of the marked rows, if there is one."""
        if bad.any():
            text = as_text(self.frame[column].iloc[bad.argmax()])
            raise ValueError(
                f"{self.place(int(bad.argmax()))}, column {self.titles[column]!r}: "
                f"{checks.shown(text) if text else 'the empty cell'} {problem}"
            )

    def place(self, row: int) -> str:
        """Return where the user finds a row."""
        origin = f" of {self.frame[ORIGIN].iloc[row]!r}" if ORIGIN in self.titles else ""
        return f"row {self.frame.index[row]}{origin}"
