"""Reads single cells: numbers, and the usual words for yes, no and unknown."""

import math
import re
from collections.abc import Set

from gym_bandits.core.checks import MAX_MAGNITUDE
from gym_bandits.data.table import Table, folded

YES = frozenset({"1", "yes", "y", "true", "success"})
NO = frozenset({"0", "no", "n", "false", "failure", "fail"})
UNKNOWN = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "missing", ".", "-", "?"})

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def as_number(text: str) -> float | None:
    """Return the number that a cell spells with a decimal point or comma, if it spells one."""
    text = folded(text).replace("−", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def code(text: str) -> str:
    """Return the form under which coded values are the same, so that 1.0 is 1 and YES is yes."""
    number = as_number(text)
    return folded(text) if number is None else f"{number:z.15g}"


def numbers(
    table: Table, column: int, lowest: float, unknown: Set[str], words: bool = False
) -> list[float]:
    """Return a column of numbers, NaN where unknown. With ``words``, yes is 1 and no is 0."""
    plain = [text for text in set(table.cells(column)) if not _MAYBE_THOUSANDS.fullmatch(text)]
    decimal_comma = any("," in text for text in plain)

    def parse(text: str) -> float:
        if code(text) in unknown:
            return math.nan
        if words and code(text) in YES | NO:
            return float(code(text) in YES)
        if _MAYBE_THOUSANDS.fullmatch(text) and ("," in text) != decimal_comma:
            raise ValueError("may have decimals or thousands: write numbers without grouping")
        number = as_number(text)
        if number is None or abs(number) > MAX_MAGNITUDE:
            raise ValueError("is not a number")
        if number < lowest:
            raise ValueError(f"is below {lowest:g}")
        return number

    values = table.parsed(column, parse)
    if all(map(math.isnan, values)):
        raise ValueError(f"column {table.header[column]!r} has no values")
    return values
