"""A user's table: one or more sources under one header, read in chunks."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gym_bandits.core.arrays import Bools
from gym_bandits.core.checks import shown
from gym_bandits.data.sources import IsKnown, Sheet, Source, open_sheets
from gym_bandits.data.text import as_list, as_text, code, folded, listing

MAX_ROWS = 25_000_000
_SAMPLE = 20_000
ORIGIN = -1  # the column that names each row's file or sheet

Sources: TypeAlias = Source | Sequence[Source] | Mapping[str, Source]
Where: TypeAlias = str | Sequence[str] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Rows:
    """Some of a table's rows. The frame's columns are positions in ``titles``, and ``ORIGIN``."""

    frame: pd.DataFrame
    titles: Mapping[int, str]
    separator: str

    def __len__(self) -> int:
        return len(self.frame)

    def only(self, kept: Bools) -> "Rows":
        """Return the rows that are marked."""
        return self if kept.all() else Rows(self.frame[kept], self.titles, self.separator)

    def distinct(self, column: int) -> tuple[np.ndarray, Any]:
        """Return each row's place among a column's distinct cells, and those cells."""
        try:
            return pd.factorize(self.frame[column], use_na_sentinel=False)
        except TypeError:
            raise ValueError(
                f"column {self.titles[column]!r} must hold one value per cell"
            ) from None

    def parsed(self, column: int, parse: Callable[[Any], Any], dtype: Any = object) -> np.ndarray:
        """Parse each distinct cell once. A ValueError from ``parse`` gets the row and column."""
        codes, cells = self.distinct(column)
        values = np.empty(len(cells), dtype)
        for i, cell in enumerate(cells):
            try:
                values[i] = parse(cell)
            except ValueError as error:
                self.refuse(codes == i, column, str(error))
        return values[codes]

    def refuse(self, bad: Bools, column: int, problem: str) -> None:
        """Raise an error about the first of the marked rows, if there is one."""
        if bad.any():
            text = as_text(self.frame[column].iloc[bad.argmax()])
            raise ValueError(
                f"{self.place(int(bad.argmax()))}, column {self.titles[column]!r}: "
                f"{shown(text) if text else 'the empty cell'} {problem}"
            )

    def place(self, row: int) -> str:
        """Return where the user finds a row."""
        origin = self.frame[ORIGIN].iloc[row]
        return f"row {self.frame.index[row]}" + (f" of {origin!r}" if origin else "")


class Table:
    """Rows under one header, without empty rows and titles.

    Args:
        sources: A file or a DataFrame, or several with the same columns, as a list or by name.
        is_known: Whether a folded text is a title that the reader looks for.
        sheet: The sheet of a workbook, or several.
        where: The rows to keep, as ``"COLUMN=VALUE"``, ``"COLUMN!=VALUE"`` or ``{column: value}``.
            Several values for one column are alternatives.
        encoding: The encoding of text files.
    """

    def __init__(
        self, sources: Sources, is_known: IsKnown, sheet: Any, where: Where, encoding: str
    ) -> None:
        self._sheets: dict[str, Sheet] = {}
        named = _named(sources)
        for name, source in named.items():
            sheets = open_sheets(source, as_list(sheet), is_known, encoding)
            for title, opened in sheets.items():
                parts = [name if len(named) > 1 else "", title if len(sheets) > 1 else ""]
                self._sheets[" ".join(filter(None, parts))] = opened
        self.has_origins = len(self._sheets) > 1
        first = next(iter(self._sheets.values()))
        self.titles = {i: title for i, title in enumerate(first.titles) if title}
        self._filters: dict[tuple[int, bool], set[str]] = {}
        self.conditions = _conditions(where)
        for condition in self.conditions:
            title, _, value = condition.partition("=")
            key = self.find(title.removesuffix("!")), not title.endswith("!")
            self._filters.setdefault(key, set()).add(code(value))

    def find(self, name: str) -> int:
        """Return the position of the column with this title."""
        found = [i for i, title in self.titles.items() if folded(title) == folded(name)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}")
        if not found:
            titles = listing(self.titles.values())
            raise ValueError(f"there is no column {name!r}; the columns are {titles}")
        return found[0]

    @property
    def filtered(self) -> list[int]:
        """The columns that ``where`` names."""
        return [column for column, _ in self._filters]

    @cached_property
    def sample(self) -> Rows:
        """The first rows, by which columns are judged."""
        first = next(self.chunks())
        return first.only(np.arange(len(first)) < _SAMPLE)

    def whole(self, limit: int) -> Rows:
        """Return all rows at once."""
        chunks = list(self.chunks(limit))
        return replace(chunks[0], frame=pd.concat([rows.frame for rows in chunks]))

    def chunks(self, limit: int = MAX_ROWS) -> Iterator[Rows]:
        """Yield the rows that ``where`` keeps, and refuse more than ``limit`` of them."""
        count, seen = 0, {key: set[str]() for key in self._filters}
        for name, sheet in self._sheets.items():
            order = self._order(name, sheet)
            for chunk in sheet.chunks():
                frame = _filled(chunk, sheet.titles).iloc[:, order].set_axis(self.titles, axis=1)
                frame.insert(0, ORIGIN, pd.Categorical([name]).repeat(len(frame)))
                rows = Rows(frame, {**self.titles, ORIGIN: "file or sheet"}, sheet.separator)
                kept = np.ones(len(rows), dtype=bool)
                for (column, is_wanted), values in self._filters.items():
                    codes = pd.Series(rows.parsed(column, code), dtype=object)
                    seen[column, is_wanted].update(codes.unique())
                    kept &= codes.isin(values).to_numpy() == is_wanted
                if (count := count + int(kept.sum())) > limit:
                    raise ValueError(f"the table has more than the limit of {limit:,} rows")
                if kept.any():
                    yield rows.only(kept)
        for key, values in self._filters.items():
            if absent := values - seen[key]:
                raise ValueError(
                    f"no row has {min(absent)!r} in {self.titles[key[0]]!r}, whose values are "
                    f"{listing(sorted(seen[key]))}"
                )
        if not count:
            cause = "that meet --where" if self._filters else "under its header"
            raise ValueError(f"the table has no rows {cause}")

    def _order(self, name: str, sheet: Sheet) -> list[int]:
        """Return where a source has each of the table's columns."""
        own = {i: folded(title) for i, title in enumerate(sheet.titles) if title}
        wanted = [folded(title) for title in self.titles.values()]
        if sorted(own.values()) != sorted(wanted):
            raise ValueError(
                f"{name!r} has the columns {listing(filter(None, sheet.titles))}, but the first "
                f"table has {listing(self.titles.values())}"
            )
        places = {title: i for i, title in own.items()}
        return list(own) if list(own.values()) == wanted else [places[title] for title in wanted]


def _named(sources: Sources) -> Mapping[str, Source]:
    if isinstance(sources, Mapping):
        return sources
    each = as_list(sources)
    if not all(isinstance(source, str | os.PathLike | pd.DataFrame) for source in each):
        raise ValueError(f"a table must be a file or a DataFrame, got {type(sources).__name__}")
    named = {"" if isinstance(s, pd.DataFrame) else Path(s).stem: s for s in each}
    if not each or len(named) < len(each):
        raise ValueError("give one table, files with different names, or a dict of tables by name")
    return named


def _conditions(where: Where) -> list[str]:
    if isinstance(where, Mapping):
        return [f"{title}={value}" for title in where for value in as_list(where[title])]
    if bad := [
        condition for condition in as_list(where) if not re.match(r"[^=]*[^=<>]=", condition)
    ]:
        raise ValueError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, got {bad[0]!r}")
    return as_list(where)


def _filled(chunk: pd.DataFrame, titles: Sequence[str]) -> pd.DataFrame:
    """Drop empty rows and copies of the header, and refuse cells to the right of the header."""
    width = max((i + 1 for i, title in enumerate(titles) if title), default=0)
    kept = np.ones(len(chunk), dtype=bool)
    for pattern in ([""] * width, titles[:width]):
        rows = np.arange(len(chunk))
        for i, text in enumerate(pattern):
            cells = chunk.iloc[rows, i]
            rows = rows[(cells.isin([text, f"{text} "]) | cells.isna()).to_numpy()]
        kept[rows] = False
    for i in range(width, chunk.shape[1]):
        cells = chunk.iloc[:, i]
        if extra := [cell for cell in cells.unique() if as_text(cell)]:
            raise ValueError(f"row {(cells == extra[0]).idxmax()} has more cells than the header")
    return chunk if kept.all() else chunk[kept]
