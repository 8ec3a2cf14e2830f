"""The options that say how to read a table of patients."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gym_bandits.cli.common import Encoding, Sheets, Where, column, items
from gym_bandits.core.text import printable

if TYPE_CHECKING:
    from gym_bandits.worlds.cohort import Cohort

Many = list[str] | None


def _values(meaning: str) -> Any:
    return Option(metavar="V,V", help=f"Outcome values that mean {meaning}.")


@dataclass(frozen=True)
class Reading:
    """What ``trial`` and ``analyse`` both take."""

    arm_column: Annotated[Many, column("Names the arm; repeat it to cross columns.")] = None
    outcome_column: Annotated[str | None, column("Holds the outcome.")] = None
    success: Annotated[Many, _values("success")] = None
    failure: Annotated[Many, _values("failure; with --success, by default all others")] = None
    missing: Annotated[Many, _values("unknown, besides an empty cell and NA")] = None
    merge: Annotated[Many, Option(metavar="OLD=NEW", help="Count one arm label as another.")] = None
    id_column: Annotated[str | None, column("Identifies the patient; '' if none does.")] = None
    sheet: Sheets = None
    where: Where = None
    encoding: Encoding = "utf-8"

    @property
    def is_given(self) -> bool:
        """Whether any of these options was given."""
        return any(value for name, value in vars(self).items() if name != "encoding")

    def read(self, files: list[Path], **more: Any) -> "Cohort":
        """Read the records."""
        from gym_bandits.data import read_records

        if bad := [pair for pair in self.merge or [] if "=" not in pair]:
            raise ValueError(f"--merge takes OLD=NEW, got {bad[0]!r}")
        options: dict[str, Any] = vars(self) | {
            name: items(getattr(self, name)) for name in ("success", "failure", "missing")
        }
        options["merge"] = dict(pair.split("=", 1) for pair in self.merge or [])
        return read_records(files, **options, **more)


def show_other_outcomes(records: "Cohort") -> None:
    """Print the outcomes that no file may hold, since they may be free text."""
    if records.other_outcomes:
        print(printable(records.other_outcomes), file=sys.stderr)
