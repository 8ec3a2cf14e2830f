"""Reads a CSV file or a DataFrame as text cells that remember their row."""

import csv
import io
import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from gym_bandits.core.checks import shown

MAX_BYTES = 50 * 2**20
_DELIMITERS = (",", ";", "\t", "|")
_HEADER_WITHIN = 50  # filled rows

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Row = tuple[Any, list[str]]


def folded(text: str) -> str:
    """Return the form under which names are the same: no case, and a space for an underscore."""
    return _clean(unicodedata.normalize("NFKC", text).casefold().replace("_", " "))


def _clean(cell: object) -> str:
    """Return a cell's text with plain single spaces, and without invisible padding."""
    return " ".join(unicodedata.normalize("NFC", str(cell)).split()).strip("\0\u200b\ufeff ")


@dataclass(frozen=True)
class Table:
    """A header, and rows as (line number or index label, cells)."""

    header: list[str]
    rows: list[Row]
    delimiter: str = ","

    def find(self, name: str) -> int:
        """Return the position of the column with this name."""
        found = [i for i, title in enumerate(self.header) if folded(title) == folded(name)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {name!r}")
        if not found:
            titles = ", ".join(map(shown, self.header[:30]))
            raise ValueError(f"there is no column {name!r}; the columns are {titles}")
        return found[0]

    def cells(self, column: int) -> list[str]:
        """Return a column's cells."""
        return [cells[column] for _, cells in self.rows]

    def parsed(self, column: int, parse: Callable[[str], Any]) -> list[Any]:
        """Return a column's values. A ValueError from ``parse`` gets the row and the column."""
        cells, values = self.cells(column), {}
        for text in dict.fromkeys(cells):
            try:
                values[text] = parse(text)
            except ValueError as error:
                raise self.error(cells.index(text), column, str(error)) from None
        return [values[text] for text in cells]

    def error(self, row: int, column: int, problem: str) -> ValueError:
        """Return an error about one cell."""
        label, cells = self.rows[row]
        value = shown(cells[column]) if cells[column] else "the empty cell"
        return ValueError(f"row {label}, column {self.header[column]!r}: {value} {problem}")


def read_table(source: Source, likeness: Callable[[Sequence[str]], float], encoding: str) -> Table:
    """Read a table, passing over empty rows and any title above the header.

    Args:
        source: A CSV file with any of the usual separators, or a DataFrame.
        likeness: Scores how much a row's cells look like the header. The first best row is taken.
        encoding: The file's encoding.
    """
    if isinstance(source, pd.DataFrame):
        cells = source.astype(object).where(source.notna(), "").itertuples(name=None)
        rows: Iterator[Row] = ((label, list(map(_clean, row))) for label, *row in cells)
        return _table(list(map(_clean, source.columns)), rows, ",")
    text = _read_text(Path(source), encoding)
    candidates = [
        ((likeness(cells), sum(map(bool, cells)) > 1, -position, len(cells)), delimiter, position)
        for delimiter in _DELIMITERS
        for position, (_, cells) in enumerate(islice(_rows(text, delimiter, False), _HEADER_WITHIN))
    ]
    if not candidates:
        raise ValueError(f"{source} is empty")
    _, delimiter, position = max(candidates, key=lambda candidate: candidate[0])
    rows = islice(_rows(text, delimiter, True), position, None)
    return _table(next(rows)[1], rows, delimiter)


def _read_text(path: Path, encoding: str) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB")
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not {encoding} text: save it as CSV UTF-8, or give its encoding "
            "(--encoding cp1252 or utf-16, say)"
        ) from None
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[Row]:
    """Yield the rows that are not empty. While a separator is only being tried, errors end it."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if strict and reader.line_num > line and _swallows_rows(row, delimiter):
                raise ValueError(f'row {line} opens a quote (") that it does not close')
            cells = list(map(_clean, row))
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise ValueError(f"row {line} is not valid CSV: {error}") from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines holds what looks like a row of its own."""
    later_lines = (line for cell in row for line in cell.split("\n")[1:])
    return any(line.count(delimiter) == len(row) - 1 for line in later_lines if line)


def _table(header: list[str], rows: Iterator[Row], delimiter: str) -> Table:
    width = max((i + 1 for i, title in enumerate(header) if title), default=0)
    kept = []
    for label, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise ValueError(
                f"row {label} has {len(cells)} cells where the header has {width}: "
                f"{shown(delimiter.join(cells))}"
            )
        if any(cells) and cells[:width] != header[:width]:  # joined exports repeat the header
            kept.append((label, cells))
    if not kept:
        raise ValueError("the table has no rows under its header")
    return Table(header[:width], kept, delimiter)
