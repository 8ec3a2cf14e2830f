"""``read_table``: one or more sources under one header."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gym_bandits.core import checks
from gym_bandits.core.arrays import Bools
from gym_bandits.data.header import SAMPLE, is_word
from gym_bandits.data.load import MAX_ROWS, PACKED, Sheet, from_frame, load
from gym_bandits.data.selection import selected
from gym_bandits.data.table import ORIGIN, Cells, Reading, Sources
from gym_bandits.data.text import as_list, as_text, folded, listing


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
    table = selected(Cells(frame, titles, reading | {"separator": first.separator}, notes))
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
        if cells[i].dtype.kind in "iuf":  # numbers are slow to turn into text
            number = pd.to_numeric(texts[i], errors="coerce")
            found &= (cells[i].isin([number]) if texts[i] else cells[i].isna()).to_numpy()
        if not found.any():
            break
        rows = Cells(cells[[i]], {}, {}, []).only(found)
        found[found] = rows.parsed(i, lambda cell, text=texts[i]: folded(cell) == text, bool)  # type: ignore[misc]
    return found
