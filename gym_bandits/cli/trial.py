"""The commands about clinical trials."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gym_bandits.cli.common import Common, Specs, column, simulation, values
from gym_bandits.cli.tables import Many, RecordOptions, show_other_outcomes

Alpha = Annotated[float, Option(help="The significance level.")]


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
    *,
    reading: RecordOptions,
    days_column: Annotated[str | None, column("Days in treatment, for retention.")] = None,
    adverse_column: Annotated[Many, column("Counts adverse events; repeatable.")] = None,
    score_column: Annotated[Many, column("A score to average; repeatable.")] = None,
    delay_days: Annotated[
        float | None,
        Option(help="Days until an outcome is known: 14, but required with --records."),
    ] = None,
    patients: Annotated[int, Option(help="Patients in a trial.")] = 360,
    accrual_days: Annotated[float, Option(help="Days over which they arrive.")] = 210,
    power: Annotated[
        float | None, Option(help="Find each design's size for this power, and compare failures.")
    ] = None,
    alpha: Alpha = 0.05,
    sweep: Annotated[
        str | None, Option(metavar="N,N", help="Also find the power at these numbers of patients.")
    ] = None,
    drift: Annotated[float, Option(help="Drift of equal arms, to check false positives.")] = 0.25,
    reruns: Annotated[
        int | None, Option(help="Reruns of the re-randomization test.  [default: 199]")
    ] = None,
    agent: Specs = None,
) -> None:
    """Compare ways to allocate a trial's patients one by one."""
    from gym_bandits.experiments import simulate_trial

    source: Any = cohort
    if not records:
        if reading.given or days_column or adverse_column or score_column:
            raise ValueError("the options about columns and values need --records FILE")
    elif cohort is not None:
        raise ValueError("give --records or --cohort, not both")
    elif delay_days is None:
        raise ValueError("--records needs --delay-days, the days until an outcome is known")
    else:
        columns = {"adverse_columns": adverse_column or (), "score_columns": score_column or ()}
        source = reading.read(records, days_column=days_column, **columns)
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
        power=power,
        alpha=alpha,
        reruns=reruns,
    )
    common.deliver(study, records or [])
    if records:
        show_other_outcomes(source)


@simulation(runs=10_000)
def design(
    common: Common,
    file: Annotated[Path, Argument(metavar="FILE.toml", help="The designs and the scenarios.")],
) -> None:
    """Calibrate and simulate trials with interim looks."""
    from gym_bandits.experiments import compare_designs, read_designs

    common.deliver(partial(compare_designs, *read_designs(file)), [file])


@simulation(runs=9999)
def analyse(
    common: Common,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="A table with a row per patient.")
    ],
    could_stop_early: Annotated[
        bool | None,
        Option(
            "--could-stop-early/--fixed-size",
            help="Whether results could have ended the trial early; required.",
        ),
    ] = None,
    looks: Annotated[
        int | None, Option(metavar="N", help="The planned looks, if it could stop early.")
    ] = None,
    fixed_allocation: Annotated[
        bool, Option("--fixed-allocation", help="The allocation never changed; no order is needed.")
    ] = False,
    order_column: Annotated[
        str | None, column("Numbers or dates that order the patients; '' if the rows do.")
    ] = None,
    batch_column: Annotated[str | None, column("Names the allocation batches, if known.")] = None,
    block_size: Annotated[int, Option(help="Patients in a block, without batches.")] = 20,
    control: Annotated[str | None, Option(metavar="NAME", help="The control arm.")] = None,
    alpha: Alpha = 0.05,
    agent: Annotated[
        str | None,
        Option(metavar="SPEC", help="The allocation rule, for the re-randomization test."),
    ] = None,
    lag: Annotated[
        int | None, Option(help="With --agent: earlier patients whose outcome was still unknown.")
    ] = None,
    delay_days: Annotated[
        float | None, Option(help="With --agent: days until an outcome was known.")
    ] = None,
    *,
    reading: RecordOptions,
) -> None:
    """Estimate the effect from one finished adaptive trial.

    --runs is the number of reruns in the re-randomization test.
    """
    from gym_bandits.experiments import analyse_trial

    if could_stop_early is None and looks is None:
        raise ValueError(
            "could the results have ended this trial early? Give --could-stop-early or --fixed-size"
        )
    if delay_days is not None and order_column == "":
        raise ValueError("--delay-days needs a column of days or dates; without one, give --lag")
    order: dict[str, Any] = (
        {} if fixed_allocation else {"in_order": True, "order_column": order_column}
    )
    records = reading.read(files, batch_column=batch_column, **order)
    timing: dict[str, Any] = {"rule": agent, "lag": lag, "delay_days": delay_days}
    study = partial(
        analyse_trial,
        records,
        could_stop_early is not False,
        looks=looks,
        fixed_allocation=fixed_allocation,
        control=control,
        block_size=block_size,
        alpha=alpha,
        **timing,
    )
    common.deliver(study, files)
    show_other_outcomes(records)
