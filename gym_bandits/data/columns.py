"""Decides which column holds what. Where a table could mean two things, it asks."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from gym_bandits.data.table import ORIGIN, Table
from gym_bandits.data.text import folded, listing


@dataclass(frozen=True)
class Role:
    """What a column can be for.

    Attributes:
        noun: What it holds.
        option: The option that names it.
        usual: A pattern for the whole of its usual titles.
    """

    noun: str
    option: str
    usual: str = "(?!)"

    def is_usual(self, title: str) -> bool:
        """Return whether a title is one of the usual ones."""
        return bool(re.fullmatch(self.usual, re.sub(r"[\s.-]+", " ", folded(title))))


def known_titles(given: Mapping[Role, str | None], *more: str) -> Callable[[str], bool]:
    """Return a test for the titles by which the header is recognised."""
    named = {folded(name) for name in (*given.values(), *more) if name}
    return lambda title: title in named or any(role.is_usual(title) for role in given)


class Columns:
    """The columns of a table that have been given a role.

    Args:
        table: The table.
        given: The title that the user gave for each role: None if none, and "" for "no column".
    """

    def __init__(self, table: Table, given: Mapping[Role, str | None]) -> None:
        self._table, self._given = table, given
        self.roles = {role: table.find(name) for role, name in given.items() if name}
        if len(set(self.roles.values())) < len(self.roles):
            raise ValueError("the same column is given for two things")

    @property
    def free(self) -> list[int]:
        """The columns without a role."""
        return [column for column in self._table.titles if column not in self.roles.values()]

    def optional(self, role: Role) -> int | None:
        """Return a role's column: as given, or the only one with a usual title."""
        if self._given[role] is None and role not in self.roles:
            if len(usual := self.usual(role)) > 1:
                raise self.question(role, usual)
            if usual:
                self.roles[role] = usual[0]
        return self.roles.get(role)

    def required(self, role: Role) -> int:
        """Return a role's column, or ask for it."""
        if (column := self.optional(role)) is None:
            raise self.question(role, self.free)
        return column

    def labels(self, role: Role) -> int:
        """Return the column that names the variants or arms. Several sources name their own."""
        if self.optional(role) is None and self._table.has_origins:
            self.roles[role] = ORIGIN
        return self.required(role)

    def usual(self, role: Role) -> list[int]:
        """Return the free columns that have one of a role's usual titles."""
        return [column for column in self.free if role.is_usual(self._table.titles[column])]

    def question(self, role: Role, candidates: Iterable[int], advice: str = "") -> ValueError:
        """Return the error that asks which column has a role."""
        titles = [self._table.titles[column] for column in candidates]
        if not titles:
            found = listing(self._table.titles.values())
            return ValueError(f"no column can hold the {role.noun}; the header has {found}")
        return ValueError(
            f"which column holds the {role.noun}? The candidates are {listing(titles)}. "
            f"Give {advice or f'{role.option} COLUMN'.replace('= ', '=')}."
        )

    def note(self, also_used: Iterable[int] = ()) -> str:
        """Say what was read from where, and what was not used."""
        table = self._table
        read = [
            f"the {role.noun} from "
            + ("the name of each file or sheet" if c == ORIGIN else repr(table.titles[c]))
            for role, c in sorted(self.roles.items(), key=lambda pair: pair[1])
        ]
        text = f"Read {', '.join(read)}."
        if table.conditions:
            text += f" Kept the rows where {', '.join(table.conditions)}."
        if unused := [table.titles[c] for c in self.free if c not in {*also_used, *table.filtered}]:
            text += f" Columns not used: {listing(unused)}."
        return text
