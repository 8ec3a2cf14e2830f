"""Opens a text file, a sheet or a DataFrame, and finds its header."""

import csv
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from gym_bandits.data.text import as_text, folded, listing

MAX_BYTES = 2 * 2**30  # of a text file, or of a workbook when unpacked
_CELLS_PER_CHUNK = 3_000_000
_HEADER_WITHIN = 100  # rows
_WHITESPACE = r"\s+"

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
IsKnown: TypeAlias = Callable[[str], bool]


class Sheet(NamedTuple):
    """A header, and a function that reads the rows below it, indexed as the user would count."""

    titles: list[str]
    chunks: Callable[[], Iterator[pd.DataFrame]]
    separator: str = ","


def open_sheets(
    source: Source, sheets: Sequence[str], is_known: IsKnown, encoding: str
) -> dict[str, Sheet]:
    """Return a source's table, or those of the chosen sheets, by name.

    The header is the first row with the most titles for which ``is_known`` holds.
    """
    if isinstance(source, pd.DataFrame):
        return {"": _in_memory(source.columns, source)}
    path = Path(source)
    _check_size(path, path.stat().st_size)
    if not path.is_file():
        raise ValueError(f"{path} is not a file")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _workbook(path, sheets, is_known)
    if sheets:
        raise ValueError(f"{path} has no sheets: leave out --sheet")
    return {"": _text_file(path, is_known, encoding)}


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} holds more than the limit of {MAX_BYTES // 2**30} GB")


def _likeness(cells: Sequence[Any], is_known: IsKnown) -> tuple[int, int]:
    """Score a row as the header, by its known titles and then by its width."""
    texts = [folded(cell) for cell in cells]
    return sum(map(is_known, texts)), max((i + 1 for i, t in enumerate(texts) if t), default=0)


def _in_memory(header: Any, rows: pd.DataFrame) -> Sheet:
    size = _CELLS_PER_CHUNK // max(len(header), 1)
    return Sheet(
        list(map(as_text, header)),
        lambda: (rows.iloc[start : start + size] for start in range(0, len(rows), size)),
    )


def _workbook(path: Path, wanted: Sequence[str], is_known: IsKnown) -> dict[str, Sheet]:
    try:
        with zipfile.ZipFile(path) as packed:
            _check_size(path, sum(entry.file_size for entry in packed.infolist()))
        book = pd.ExcelFile(path, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError):
        raise ValueError(f"{path} is not an Excel workbook") from None
    with book:
        filled = {
            folded(n): n
            for n in book.sheet_names
            if len(pd.read_excel(book, n, nrows=_HEADER_WITHIN))
        }
        names = [filled.get(folded(name)) for name in wanted or filled]
        if not names or None in names or (len(names) > 1 and not wanted):
            raise ValueError(
                f"the sheets with data in {path} are {listing(filled.values())}: choose one with "
                "--sheet NAME, or repeat that for a sheet per variant"
            )
        frames = pd.read_excel(book, names, header=None, dtype=object, na_filter=False)
    sheets = {}
    for name, frame in frames.items():
        frame.index += 1
        scores = [_likeness(row, is_known) for row in frame.head(_HEADER_WITHIN).to_numpy()]
        at = scores.index(max(scores))
        sheets[name] = _in_memory(frame.iloc[at], frame.iloc[at + 1 :])
    return sheets


def _text_file(path: Path, is_known: IsKnown, encoding: str) -> Sheet:
    with _opened(path, encoding) as file:
        start = file.read(csv.field_size_limit()).removeprefix("\ufeff")
    options = []
    for separator in (",", ";", "\t", "|", _WHITESPACE):
        is_blank = separator == _WHITESPACE
        text = re.sub(r"(?m) $", "", re.sub(r"[ \t]+", " ", start)) if is_blank else start
        mark = " " if is_blank else separator
        rows = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True)
        first = list(islice(rows, _HEADER_WITHIN))
        usual = mode([len(row) for row in reversed(first) if row] or [0])
        for at, row in enumerate(first):
            known, width = _likeness(row, is_known)
            if width and not (is_blank and len(row) != usual):  # any title has spaces in it
                options.append(((known, width > 1, not is_blank, width, -at), separator, at, row))
    if not options:
        raise ValueError(f"{path} is empty")
    _, separator, at, header = max(options, key=lambda option: option[0])

    def chunks() -> Iterator[pd.DataFrame]:
        with _opened(path, encoding) as file:
            for chunk in pd.read_csv(
                file,
                sep=separator,
                skiprows=at,
                names=range(len(header) + 1),  # one more, to notice rows that are too long
                index_col=False,
                dtype=object,
                na_filter=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
                chunksize=_CELLS_PER_CHUNK // len(header),
            ):
                chunk.index += at + 1
                _check_quotes(chunk, separator)
                yield chunk

    return Sheet(list(map(as_text, header)), chunks, separator)


def _check_quotes(chunk: pd.DataFrame, separator: str) -> None:
    """Refuse a cell that runs over several lines and holds enough separators to be a row."""
    for _, cells in chunk.items():
        if "\n" in "".join(cells.to_numpy()):
            marks = cells.str.count(separator if separator == _WHITESPACE else re.escape(separator))
            swallows = cells.str.contains("\n") & (marks >= chunk.shape[1] - 2)
            if swallows.any():
                raise _open_quote(swallows.idxmax())


def _open_quote(row: Any) -> ValueError:
    return ValueError(f'row {row} opens a quote (") that it does not close')


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[Any]:
    """Open a text file, and put what goes wrong in reading it in plain words."""
    try:
        with path.open(encoding=encoding) as file:
            yield file
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text: save it as CSV UTF-8 or .xlsx, or give its encoding, "
            "such as --encoding cp1252 or --encoding utf-16"
        ) from None
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}") from None
    except pd.errors.ParserError as error:
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise _open_quote(int(found[1]) + 1) from None
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise ValueError(f"row {found[1]} has more cells than the header") from None
        raise
