"""Loads a file's cells. What they mean is decided elsewhere."""

import csv
import io
import json
import lzma
import re
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from gzip import BadGzipFile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pandas.io.common import get_handle

from gym_bandits.core.options import option
from gym_bandits.data.header import SAMPLE, find_header
from gym_bandits.data.text import TEXT, as_text, folded, listing

MAX_BYTES = 2 * 2**30  # when unpacked
MAX_ROWS = 25_000_000
PACKED = r"\.(gz|bz2|xz|zip)$"
_DAMAGED = "is damaged, or is not what its name says"
_TOO_LONG = "has more cells than the header: put a cell with a separator in quotes, or add a title"
_SPACES = r"\s+"
_SEPARATORS = {"tab": "\t", r"\t": "\t", "space": _SPACES, " ": _SPACES}


class Sheet(NamedTuple):
    """Titles, and the cells under them with their rows numbered as the user would count."""

    titles: list[str]
    cells: pd.DataFrame
    separator: str | None = None
    hidden_rows: int = 0


def load(
    path: Path, sheets: Sequence[str], encoding: str, separator: str | None, header_row: int | None
) -> dict[str, Sheet]:
    """Return a file's table, or those of the chosen sheets by name."""
    kind = Path(re.sub(PACKED, "", path.name.lower())).suffix
    is_workbook = kind in (".xlsx", ".xlsm")
    if sheets and not is_workbook:
        raise ValueError(f"{path} has no sheets: leave out {option('sheet')}")
    if not (stat.S_ISREG(path.stat().st_mode) or path.is_dir()):
        raise ValueError(f"{path} is not a file")
    if kind in (".parquet", ".pq") or path.is_dir():
        return {"": from_frame(_parquet(path))}
    with _explaining_errors(path, encoding):
        _check_size(path, is_workbook)
        if is_workbook:
            return _workbook(path, sheets, header_row)
        if kind in (".jsonl", ".ndjson", ".json"):
            return {"": from_frame(_json_lines(path, encoding))}
        return {"": _text_file(path, encoding, separator, header_row)}


def from_frame(frame: pd.DataFrame) -> Sheet:
    """Return a DataFrame as a sheet. An index that has a name is one of its columns."""
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return Sheet(list(map(as_text, frame.columns)), frame.set_axis(range(frame.shape[1]), axis=1))


def _check_size(path: Path, is_workbook: bool) -> None:
    n_bytes, n_lines = path.stat().st_size, 0
    if is_workbook:
        with zipfile.ZipFile(path) as packed:
            n_bytes = sum(entry.file_size for entry in packed.infolist())
    elif n_bytes <= MAX_BYTES:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            while (n_bytes := file.handle.tell()) <= MAX_BYTES and (
                block := file.handle.read(2**18)
            ):
                n_lines += block.count(b"\n")
    if n_bytes > MAX_BYTES or n_lines > MAX_ROWS + SAMPLE:
        limit = f"{MAX_BYTES // 2**30} GB" if n_bytes > MAX_BYTES else f"{MAX_ROWS:,} rows"
        raise ValueError(f"{path} holds more than the limit of {limit}")


def _parquet(path: Path) -> pd.DataFrame:
    """Read a file or a folder of them, in such a way that no long id becomes a float."""
    from pyarrow.dataset import dataset

    try:
        if dataset(path).count_rows() > MAX_ROWS:
            raise ValueError(f"{path} holds more than the limit of {MAX_ROWS:,} rows")
        return pd.read_parquet(path, dtype_backend="numpy_nullable")
    except (pa.ArrowException, OSError) as error:
        problem = _DAMAGED
        if path.is_dir():
            problem = "is a folder, and does not hold just the Parquet files of one table"
        elif re.search(PACKED, path.name.lower()):
            problem = "is no plain Parquet file: if it was packed afterwards, unpack it"
        raise ValueError(f"{path} {problem}. {error}") from None


def _json_lines(path: Path, encoding: str) -> pd.DataFrame:
    rows = {}
    with get_handle(path, "r", encoding=encoding, compression="infer") as file:
        for number, line in enumerate(file.handle, start=1):
            if text := line.removeprefix("\ufeff").strip():
                try:
                    rows[number] = json.loads(text)
                except (ValueError, RecursionError):
                    rows[number] = None
                if not isinstance(rows[number], dict):
                    raise ValueError(
                        f"line {number} of {path} is not one whole JSON object, as each line of "
                        "JSON Lines must be"
                    )
    return pd.DataFrame(list(rows.values()), list(rows), dtype=object)


def _workbook(path: Path, wanted: Sequence[str], header_row: int | None) -> dict[str, Sheet]:
    from openpyxl import load_workbook  # pandas would hide which cells hold errors

    book = load_workbook(path, data_only=True, keep_links=False)
    filled = {folded(sheet.title): sheet for sheet in book.worksheets if sheet.max_row > 1}
    if not filled:
        raise ValueError(f"{path} has no rows of data")
    if not (filled.keys() >= set(map(folded, wanted)) if wanted else len(filled) == 1):
        raise ValueError(
            f"the sheets with data in {path} are {listing(s.title for s in filled.values())}: "
            f"choose one with {option('sheet', 'NAME')}, or give a sheet per variant"
        )
    sheets = {}
    for sheet in (filled[folded(name)] for name in wanted or filled):
        if sheet.max_row * sheet.max_column > MAX_ROWS:
            raise ValueError(f"{sheet.title!r} spans more than the limit of {MAX_ROWS:,} cells")
        cells = pd.DataFrame(list(sheet.values), range(1, sheet.max_row + 1), dtype=object)
        row, titles = find_header(cells.head(max(SAMPLE, header_row or 0)).values, header_row)
        hidden = sum(n > row and bool(each.hidden) for n, each in sheet.row_dimensions.items())
        sheets[sheet.title] = Sheet(titles, cells.iloc[row:], hidden_rows=hidden)
    return sheets


def _text_file(path: Path, encoding: str, separator: str | None, header_row: int | None) -> Sheet:
    with get_handle(path, "r", encoding=encoding, compression="infer") as file:
        start = file.handle.read(csv.field_size_limit()).removeprefix("\ufeff")
    separator = _SEPARATORS.get(separator or "", separator) or _separator(start)
    if len(separator) > 1 and separator != _SPACES:
        raise ValueError(
            f"{option('separator')} takes one character, tab or space; got {separator!r}"
        )
    sample = _split(start, separator, max(SAMPLE, header_row or 0))
    row, titles = find_header(sample, header_row)
    cells = pd.read_csv(
        path,
        sep=separator,
        encoding=encoding,
        skiprows=max(row - 1, 0),
        names=range(len(titles) + 1),  # one more, to notice rows that are too long
        index_col=False,
        dtype=TEXT,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
    )
    cells.index += max(row, 1)
    for _, column in cells.items():  # a cell of several lines with enough separators to be a row
        chunks = pa.chunked_array(pa.array(column)).chunks
        if not any(b"\n" in chunk.buffers()[2].to_pybytes() for chunk in chunks):
            continue  # which its bytes show ten times as quickly as its cells
        lines = column[column.str.contains("\n", regex=False)].astype(object)
        marks = lines.str.count(separator if separator == _SPACES else re.escape(separator))
        if (swallows := marks >= len(titles) - 1).any():
            raise ValueError(
                f'row {swallows.idxmax()} opens a quote (") that takes in what looks like further '
                "rows: close it, or if that is one cell, take its line breaks out"
            )
    for column in {max(i for i, title in enumerate(titles) if title) + 1, len(titles)}:
        if (extra := cells[column].str.strip("\0\x1a ") != "").any():
            raise ValueError(f"row {extra.idxmax()} {_TOO_LONG}")
    return Sheet([*titles, ""], cells.iloc[min(row, 1) :], separator)


def _split(text: str, separator: str, n_rows: int = SAMPLE) -> list[list[str]]:
    if separator == _SPACES:
        text, separator = re.sub(r"[ \t]+(?![^\r\n])", "", text).replace("\t", " "), " "
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice(rows, n_rows))


def _separator(text: str) -> str:
    """Return the mark that cuts most rows into equally many cells. Spaces are the last resort."""

    def equal_rows(mark: str) -> int:
        widths = Counter(len(row) for row in _split(text, mark) if len(row) > 1)
        return max(widths.values(), default=0)

    mark, n_rows = max("\t;|,", key=equal_rows), sum(map(bool, _split(text, "\t")))
    return mark if 2 * equal_rows(mark) > n_rows else max(mark, _SPACES, key=equal_rows)


@contextmanager
def _explaining_errors(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text: save it as CSV UTF-8 or .xlsx, or give its encoding, "
            f"such as {option('encoding', 'cp1252')} or {option('encoding', 'utf-16')}"
        ) from None
    except pd.errors.ParserError as error:
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            problem = f'row {int(found[1]) + 1} opens a quote (") that it does not close'
        elif found := re.search(r"fields in line (\d+)", str(error)):
            problem = f"row {found[1]} {_TOO_LONG}"
        raise ValueError(problem if found else f"{path} cannot be read: {error}") from None
    except (zipfile.BadZipFile, BadGzipFile, lzma.LZMAError, zlib.error, EOFError, KeyError):
        raise ValueError(f"{path} {_DAMAGED}") from None
    except ValueError as error:
        if not str(error).startswith("Multiple files found in ZIP"):
            raise
        raise ValueError(
            f"{path} holds more than one file, as a zip made by macOS does: unpack it, and give "
            "the table itself"
        ) from None
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None
