"""A cell as text, and the forms under which two cells are the same."""

import datetime
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from gym_bandits.core.checks import shown

TEXT = pd.ArrowDtype(pa.string())  # pandas reads it without a Python object per cell
YES = frozenset({"1", "yes", "y", "true"})
NO = frozenset({"0", "no", "n", "false"})
FAILED = frozenset({"failure", "fail", "failed"})
FLAGS = dict.fromkeys(YES, 1.0) | dict.fromkeys(NO, 0.0)
UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "missing", ".", "-", "?"})

BROKEN = re.compile(r"#[a-z/0]+[!?]")  # a spreadsheet's error, such as #REF!
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")


def as_text(cell: Any) -> str:
    """Return a cell's text with plain single spaces, and without invisible padding."""
    if pd.isna(cell) is True:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    elif isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    return " ".join(unicodedata.normalize("NFC", str(cell)).split()).strip("\0\x1a\u200b\ufeff ")


def folded(cell: Any) -> str:
    """Return the form under which names are the same: no case, and a space for an underscore."""
    return as_text(unicodedata.normalize("NFKC", as_text(cell)).casefold().replace("_", " "))


def code(cell: Any) -> str:
    """Return the form under which outcomes are the same, so that 1.0 is 1 and YES is yes."""
    text = folded(cell).replace("−", "-")
    return f"{float(text.replace(',', '.')):z.15g}" if is_number(text) else text


def is_number(text: str) -> bool:
    """Return whether a folded text spells a number, with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(text))


def as_list(values: Any) -> list[Any]:
    """Return an option that takes one value or several as a list."""
    if values is None:
        return []
    is_one = isinstance(values, str | pd.DataFrame) or not isinstance(values, Iterable)
    return [values] if is_one else list(values)


def listing(texts: Iterable[Any], most: int = 30) -> str:
    """Return the first few texts, quoted, for a message."""
    texts = list(texts)
    more = [f"{len(texts) - most:,} more"] if len(texts) > most else []
    return ", ".join([*map(shown, texts[:most]), *more]) or "none"
