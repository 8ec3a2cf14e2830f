"""Decides which column holds what. Where a table could mean two things, it asks."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from gym_bandits.data.roles import Role
from gym_bandits.data.table import ORIGIN, Cells
from gym_bandits.data.text import listing


class Columns:
    """The columns of a table that have been given a role.

    Args:
        table: The table.
        given: The title that the user gave for each role: None if none, and "" for "no column".

    Attributes:
        also_used: Further columns that were read.
    """

    def __init__(self, table: Cells, given: Mapping[Role, str | None]) -> None:
        self.table, self.given = table, given
        self.roles = {r: table.find(name) for r, name in given.items() if name not in (None, "")}
        self.also_used: list[int] = []
        if len(set(self.roles.values())) < len(self.roles):
            raise ValueError("the same column is given for two things")

    @property
    def free(self) -> list[int]:
        """The columns that are not used."""
        used = {*self.roles.values(), *self.also_used, ORIGIN}
        return [column for column in self.table.titles if column not in used]

    def optional(self, role: Role) -> int | None:
        """Return a role's column: as given, or the only one with a usual title."""
        if self.given[role] is None and role not in self.roles:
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
        is_named = role in self.roles or any(map(self.table.varies, self.usual(role)))
        if ORIGIN in self.table.titles and not is_named:
            self.roles[role] = ORIGIN
        return self.required(role)

    def usual(self, role: Role) -> list[int]:
        """Return the free columns that have one of a role's usual titles."""
        usual = [column for column in self.free if role.is_usual(self.table.titles[column])]
        varying = usual if role.if_constant == "take" else list(filter(self.table.varies, usual))
        return varying if varying or role.if_constant == "skip" else usual

    def question(self, role: Role, candidates: Iterable[int], advice: str = "") -> ValueError:
        """Return the error that asks which column has a role."""
        titles = listing(self.table.titles[column] for column in candidates)
        text = (
            f"which column holds the {role.noun}? The candidates are {titles}. "
            f"Give {advice or f'{role.option} COLUMN'}."
        )
        if titles == listing([]):
            found = listing(self.table.titles.values())
            text = f"no column can hold the {role.noun}; the header has {found}."
        return ValueError(f"{text} {role.shape}".strip())

    def note(self) -> str:
        """Say what was read from where, and what was not used."""
        titles = self.table.titles
        read = [
            f"the {role.noun} from "
            + ("the name of each file or sheet" if c == ORIGIN else repr(titles[c]))
            for role, c in sorted(self.roles.items(), key=lambda pair: pair[1])
        ]
        unused = (
            [f"Columns not used: {listing(titles[c] for c in self.free)}."] if self.free else []
        )
        return " ".join([f"Read {', '.join(read)}.", *unused, *self.table.notes])


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Let errors name options as keywords, where no command reads the table."""
    try:
        yield
    except ValueError as error:
        text = re.sub(r"--([a-z-]+) ", lambda m: f"{m[1].replace('-', '_')}=", str(error))
        raise ValueError(text) from None
