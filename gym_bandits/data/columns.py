"""Finds which columns of a table of counts hold what."""

import re
from collections.abc import Mapping, Sequence

from gym_bandits.core.checks import shown
from gym_bandits.data.table import Table, folded
from gym_bandits.data.values import as_number

NAME, VISITORS, CONVERSIONS, PERIOD = "name", "visitors", "conversions", "period"

_WORDS = {
    NAME: "name variant variation version arm group headline subject treatment label bucket",
    VISITORS: "visitor visit impression user session view sent recipient trial exposure",
    CONVERSIONS: "conversion converted click success successes order purchase signup sale",
    PERIOD: "period day date week month batch",
}
_NOT_A_COUNT = re.compile(
    r"%|\b(rate|ctr|cvr|percent|per|non|not|no|unconverted|without|lost|fail\w*|bounce\w*|revenue|value)\b"
)


def says_cumulative(title: str) -> bool:
    """Whether a column's title says that it holds running totals."""
    return bool(re.search(r"\b(cum|cumul\w*|running|to date|so far)\b", folded(title)))


def _roles(title: str) -> set[str]:
    """Return the roles that a column's title suggests."""
    if _NOT_A_COUNT.search(folded(title)):
        return set()
    words = {form for w in re.findall(r"\w+", folded(title)) for form in (w, w.removesuffix("s"))}
    roles = {role for role, usual in _WORDS.items() if words & set(usual.split())}
    if CONVERSIONS in roles:  # "converted users" are conversions
        return {CONVERSIONS}
    return roles if len(roles) == 1 else set()


def header_likeness(cells: Sequence[str], given: Mapping[str, str | None]) -> float:
    """Score a row as the header: three or more cells, no number, and known names."""
    wide = sum(map(bool, cells)) >= 3
    if not wide or any(as_number(cell) is not None for cell in cells):
        return wide / 2
    named = {folded(name) for name in given.values() if name}
    return 1 + len(named & set(map(folded, cells))) + len(set().union(*map(_roles, cells)))


def find_columns(table: Table, given: Mapping[str, str | None]) -> dict[str, int]:
    """Return each role's column: as given, by its title, or by its place among those left."""
    if header_likeness(table.header, given) < 1:
        raise ValueError(
            "the table needs a header with a name, a visitors and a conversions column; "
            f"found {shown(table.header)}"
        )
    columns = {role: table.find(name) for role, name in given.items() if name}
    if len(set(columns.values())) < len(columns):
        raise ValueError("the same column is given for two things")
    for role in (role for role, name in given.items() if name is None):
        fitting = [
            i
            for i, title in enumerate(table.header)
            if role in _roles(title) and i not in columns.values()
        ]
        if len(fitting) > 1:
            titles = " and ".join(repr(table.header[i]) for i in fitting)
            raise ValueError(f"{titles} could each be the {role}: choose with --{role}-column")
        if fitting:
            columns[role] = fitting[0]
    lacking = [role for role in (NAME, VISITORS, CONVERSIONS) if role not in columns]
    left = [i for i in range(len(table.header)) if i not in columns.values()]
    doubtful = any(_NOT_A_COUNT.search(folded(table.header[i])) for i in left)
    columns |= zip(lacking, left, strict=False)
    if lacking and (
        len(left) != len(lacking) or doubtful or columns[VISITORS] > columns[CONVERSIONS]
    ):
        raise ValueError(
            f"cannot tell which column is the {lacking[0]} among {shown(table.header)}: "
            f"name it with --{lacking[0]}-column"
        )
    return {role: columns[role] for role in given if role in columns}
