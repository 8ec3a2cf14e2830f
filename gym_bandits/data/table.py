"""A user's table: one or more sources under one header."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools
from gym_bandits.data.header import SAMPLE, is_word
from gym_bandits.data.load import MAX_ROWS, PACKED, Sheet, from_frame, load
from gym_bandits.data.text import as_list, as_text, folded, listing

ORIGIN = -1  # the column that names each row's file or sheet, where there are several

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]


class Reading(TypedDict, total=False):
    """How any table is read. The last four are needed only where the reader asks for them.

    Attributes:
        sheet: The sheet of a workbook, or a list with one per variant or arm.
        where: The rows to keep: ``{column: value}``, ``"COLUMN=VALUE"`` or ``"COLUMN!=VALUE"``.
            Several values for one column are alternatives.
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

    def distinct(self, column: int) -> tuple[np.ndarray, Any]:
        """Return each row's place among a column's distinct cells, and those cells."""
        if column not in self._distinct:
            try:
                self._distinct[column] = pd.factorize(self.frame[column], use_na_sentinel=False)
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


def read_table(sources: Sources, reading: Reading, limit: int = MAX_ROWS) -> Cells:
    """Return the rows that ``where`` keeps, without empty ones and copies of the header."""
    checks.known_parameters("the reader", reading, Reading.__annotations__)
    checks.one_of("decimal", reading.get("decimal") or ".", ".,")
    sheets = _sheets(sources, reading)
    first = next(iter(sheets.values()))
    titles = {i: title for i, title in enumerate(first.titles) if title}
    frames = [_aligned(name, sheet, titles) for name, sheet in sheets.items()]
    frame, notes = frames[0], []
    if len(frames) > 1:
        origins = pd.Categorical(list(sheets)).repeat(list(map(len, frames)))
        frame, titles[ORIGIN] = pd.concat(frames), "file or sheet"
        frame[ORIGIN] = origins
    if hidden := sum(sheet.hidden_rows for sheet in sheets.values()):
        notes.append(f"Hidden rows, which were read like the others: {hidden:,}.")
    blank = (i for i, title in enumerate(first.titles) if not title)
    if untitled := [i + 1 for i in blank if any(map(as_text, pd.unique(first.cells[i])))]:
        notes.append(f"Columns that have no title and were not used: {listing(untitled)}.")
    table = _selected(Cells(frame, titles, reading | {"separator": first.separator}, notes))
    if len(table) > limit:
        raise ValueError(f"the table has more than the limit of {limit:,} rows")
    return table


def _sheets(sources: Sources, reading: Reading) -> dict[str, Sheet]:
    each = list(sources.values()) if isinstance(sources, Mapping) else as_list(sources)
    if not each or not all(isinstance(s, str | os.PathLike | pd.DataFrame) for s in each):
        raise ValueError(f"a table must be a file or a DataFrame, got {checks.shown(sources)}")
    names = [
        "" if isinstance(s, pd.DataFrame) else Path(re.sub(PACKED, "", str(s))).stem for s in each
    ]
    if len(set(names := list(map(str, sources)) if isinstance(sources, Mapping) else names)) < len(
        each
    ):
        raise ValueError("give one table, files with different names, or a dict of tables by name")
    if (row := reading.get("header_row")) is not None:
        row = checks.whole("header_row", row, 0, 10_000)
    options = (
        as_list(reading.get("sheet")),
        reading.get("encoding", "utf-8"),
        reading.get("separator"),
    )
    sheets = {}
    for name, source in zip(names, each, strict=True):
        is_frame = isinstance(source, pd.DataFrame)
        loaded = {"": from_frame(source)} if is_frame else load(Path(source), *options, row)
        for title, sheet in loaded.items():
            parts = [name if len(each) > 1 else "", title if len(loaded) > 1 else ""]
            sheets[" ".join(parts).strip()] = sheet
    return sheets


def _aligned(name: str, sheet: Sheet, titles: Mapping[int, str]) -> pd.DataFrame:
    """Return a sheet's rows of data, with its columns in the table's order."""
    own = {i: folded(title) for i, title in enumerate(sheet.titles) if title}
    wanted = {i: folded(title) for i, title in titles.items()}
    if sorted(own.values()) != sorted(wanted.values()):
        raise ValueError(
            f"{name!r} has the columns {listing(filter(None, sheet.titles))}, but the first "
            f"table has {listing(titles.values())}"
        )
    cells = sheet.cells[list(own)]
    cells = cells[~_rows_of(cells, dict.fromkeys(own, ""))]
    # A copy of the header is no data only if it puts a word into a column that has none otherwise.
    if (copies := _rows_of(cells, own)).any():
        others = cells[~copies].head(SAMPLE)
        if any(is_word(own[i]) and not any(map(is_word, others[i])) for i in own):
            cells = cells[~copies]
    places = dict(
        zip(sorted(own, key=own.__getitem__), sorted(wanted, key=wanted.__getitem__), strict=True)
    )
    return cells.rename(columns=places)[list(titles)]


def _rows_of(cells: pd.DataFrame, texts: Mapping[int, str]) -> Bools:
    """Return which rows hold just these folded texts. Columns with few values narrow them first."""
    found = np.ones(len(cells), dtype=bool)
    for i in sorted(texts, key=lambda i: len(set(map(str, cells[i].head(SAMPLE))))):
        rows = Cells(cells.loc[found, [i]], {}, {}, [])
        found[found] = rows.parsed(i, lambda cell, text=texts[i]: folded(cell) == text, bool)  # type: ignore[misc]
    return found


def _selected(table: Cells) -> Cells:
    where = table.reading.get("where")
    if isinstance(where, Mapping):
        where = [f"{title}={as_text(value)}" for title in where for value in as_list(where[title])]
    values: dict[tuple[int, bool], set[str]] = {}
    for condition in as_list(where):
        if not (parts := re.fullmatch(r"([^=]*[^=<>!])(!?)=(.*)", str(condition))):
            raise ValueError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, got {condition!r}")
        values.setdefault((table.find(parts[1]), not parts[2]), set()).add(folded(parts[3]))
    kept = np.ones(len(table), dtype=bool)
    for (column, is_wanted), wanted in values.items():
        codes, cells = table.distinct(column)
        texts = pd.Index(list(map(folded, cells)), dtype=object)
        if absent := wanted.difference(texts):
            raise ValueError(
                f"no row has {min(absent)!r} in {table.titles[column]!r}, whose values are "
                f"{listing(sorted(set(texts)))}"
            )
        kept &= texts.isin(wanted)[codes] == is_wanted
    if not kept.any():
        raise ValueError(f"the table has no rows {'that meet --where' if values else 'of data'}")
    table.notes.extend([f"Kept the rows where {', '.join(as_list(where))}."] if values else [])
    return table.only(kept)
