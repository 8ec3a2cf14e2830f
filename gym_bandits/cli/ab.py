"""The ``ab`` command."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gym_bandits.cli.common import (
    Common,
    Encoding,
    Specs,
    simulation,
    values,
)

Column = Annotated[str | None, Option(metavar="COLUMN", help="If it is not found by itself.")]


@simulation(runs=1000)
def ab(
    common: Common,
    counts: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A CSV of name, visitors and conversions.")
    ] = None,
    rates: Annotated[str | None, Option(metavar="P,P", help="Rates, in place of a file.")] = None,
    control: Annotated[str | None, Option(help="The control's name; else the first.")] = None,
    visitors: Annotated[int | None, Option(help="Traffic to come.  [default: 100000]")] = None,
    batches: Annotated[int | None, Option(help="Times it is reallocated.  [default: 20]")] = None,
    floor: Annotated[float | None, Option(help="Least share of a batch.  [default: 0.2/K]")] = None,
    name_column: Column = None,
    visitors_column: Column = None,
    conversions_column: Column = None,
    period_column: Column = None,
    cumulative: Annotated[
        bool | None, Option(help="Whether the counts are running totals.")
    ] = None,
    encoding: Encoding = "utf-8",
    agent: Specs = None,
) -> None:
    """Read an A/B test, and say what a bandit would gain.

    With no input, it reproduces a blog post's test of three subject lines.
    """
    from gym_bandits.experiments import analyse_ab, reproduce_blog
    from gym_bandits.experiments.ab.blog import BLOG_AGENT

    columns = {
        "name_column": name_column,
        "visitors_column": visitors_column,
        "conversions_column": conversions_column,
        "period_column": period_column,
    }
    plan: dict[str, Any] = {
        "control": control,
        "visitors": visitors,
        "batches": batches,
        "floor": floor,
    }
    plan = {name: value for name, value in plan.items() if value is not None}
    if counts is None and any(columns.values()):
        raise ValueError("the options about columns need a file of counts")
    if counts is None and rates is None:
        if plan:
            raise ValueError(f"--{next(iter(plan))} needs a file of counts, or --rates")
        common.deliver(partial(reproduce_blog, agent or BLOG_AGENT))
        return
    from gym_bandits.data import read_counts

    read = (
        None
        if counts is None
        else read_counts(counts, cumulative=cumulative, encoding=encoding, **columns)
    )
    given = None if rates is None else values(rates)
    study = partial(analyse_ab, read, given, agent or None, **plan)
    common.deliver(study, [counts] if counts else [])
