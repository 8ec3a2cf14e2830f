"""The options that every simulation takes, and what is done with its result."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from gym_bandits.experiments import Study

EnvId = Annotated[str, Argument(metavar="ENV", help="An id from `gym-bandits list`.")]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="An env argument; repeatable.")
]
Specs = Annotated[
    list[str] | None,
    Option("--agent", metavar="SPEC", help="An agent as name:key=value,key=value; repeatable."),
]
Encoding = Annotated[str, Option(help="The file's text encoding.")]
Runs = Annotated[int, Option(help="Simulated runs.")]
Seed = Annotated[int, Option(help="Picks the runs.")]
Jobs = Annotated[
    int | None, Option(help="Worker processes; -1 is one a core. By default, as many as pay.")
]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Write report.html, figures, CSVs and results here.")
]


def deliver(
    simulate: Callable[..., "Study"], jobs: int | None, json: bool, out: Path | None
) -> None:
    """Run a study, then print it and write it."""
    from gym_bandits.report import print_report, report_of, write_report
    from gym_bandits.report.files import as_json

    report = report_of(simulate(n_jobs=jobs))
    if out is not None:
        write_report(report, out)
    if json:
        sys.stdout.write(as_json(report))
    else:
        print_report(report)


def env_kwargs(sets: list[str] | None) -> dict[str, Any]:
    """Read the ``--set`` options."""
    from gym_bandits.experiments.specs import parse_pairs

    return parse_pairs(sets or [])


def items(texts: list[str] | str | None) -> list[str]:
    """Read an option that is repeated, or has commas between its values, or both."""
    joined = texts if isinstance(texts, str) else ",".join(texts or [])
    return [item.strip() for item in joined.split(",") if item.strip()]


def values(texts: list[str] | str | None) -> list[Any]:
    """Read such an option's values as numbers, where they are."""
    from gym_bandits.experiments.specs import parse_value

    return [parse_value(item) for item in items(texts)]
