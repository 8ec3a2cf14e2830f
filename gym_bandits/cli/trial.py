"""The ``trial`` command."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gym_bandits.cli.common import (
    Common,
    Encoding,
    Sheets,
    Specs,
    Where,
    items,
    simulation,
    values,
)
from gym_bandits.core.text import printable

Many = list[str] | None


def _column(text: str) -> Any:
    return Option(metavar="COLUMN", help=text)


def _values(meaning: str) -> Any:
    return Option(metavar="V,V", help=f"Outcome values that mean {meaning}.")


@simulation(runs=500)
def trial(
    common: Common,
    cohort: Annotated[
        str | None, Option(help="inpatient or outpatient: one reconstructed cohort, not both.")
    ] = None,
    rates: Annotated[str | None, Option(metavar="P,P", help="The arms' success rates.")] = None,
    records: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Your table of patients; repeat it for a file per arm."),
    ] = None,
    arm_column: Annotated[Many, _column("Names the arm; repeat it to cross columns.")] = None,
    outcome_column: Annotated[str | None, _column("Holds the outcome.")] = None,
    success: Annotated[Many, _values("success")] = None,
    failure: Annotated[Many, _values("failure (with --success, by default all others)")] = None,
    missing: Annotated[Many, _values("unknown, besides an empty cell and NA")] = None,
    merge: Annotated[
        Many, Option(metavar="OLD=NEW", help="Count one arm label as another.")
    ] = None,
    id_column: Annotated[str | None, _column("Identifies the patient; '' if none does.")] = None,
    days_column: Annotated[str | None, _column("Days in treatment, for retention.")] = None,
    adverse_column: Annotated[Many, _column("Counts adverse events; repeatable.")] = None,
    score_column: Annotated[Many, _column("A score to average; repeatable.")] = None,
    sheet: Sheets = None,
    where: Where = None,
    encoding: Encoding = "utf-8",
    delay_days: Annotated[
        float | None,
        Option(help="Days until an outcome is known: 14, but required with --records."),
    ] = None,
    patients: Annotated[int, Option(help="Patients in a trial.")] = 360,
    accrual_days: Annotated[float, Option(help="Days over which they arrive.")] = 210,
    sweep: Annotated[
        str | None, Option(metavar="N,N", help="Also find the power at these numbers of patients.")
    ] = None,
    drift: Annotated[float, Option(help="Drift of equal arms, to check false positives.")] = 0.25,
    reruns: Annotated[int, Option(help="Reruns of the re-randomization test.")] = 199,
    agent: Specs = None,
) -> None:
    """Weigh adaptive trial designs: patients helped against power."""
    from gym_bandits.experiments import simulate_trial

    source: Any = cohort
    if not records:
        about_file = (arm_column, outcome_column, success, failure, missing, merge, days_column)
        if any((*about_file, adverse_column, score_column, id_column, sheet, where)):
            raise ValueError("the options about columns and values need --records FILE")
    elif cohort is not None:
        raise ValueError("give --records or --cohort, not both")
    elif delay_days is None:
        raise ValueError("--records needs --delay-days, the days until an outcome is known")
    else:
        from gym_bandits.data import read_records

        source = read_records(
            records,
            arm_column,
            outcome_column,
            success=items(success),
            failure=items(failure),
            missing=items(missing),
            merge=_merges(merge or []),
            id_column=id_column,
            days_column=days_column,
            adverse_columns=adverse_column or (),
            score_columns=score_column or (),
            sheet=sheet,
            where=where,
            encoding=encoding,
        )
    study = partial(
        simulate_trial,
        source,
        None if rates is None else values(rates),
        agent or None,
        n_patients=patients,
        accrual_days=accrual_days,
        delay_days=delay_days,
        drift=drift,
        sweep=values(sweep),
        reruns=reruns,
    )
    common.deliver(study, records or [])
    if records and source.other_outcomes:  # shown here only, since it may be free text
        print(printable(source.other_outcomes), file=sys.stderr)


def _merges(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise ValueError(f"--merge takes OLD=NEW, got {pair!r}")
    return dict(pair.split("=", 1) for pair in pairs)
