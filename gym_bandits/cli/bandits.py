"""The commands about bandits in general."""

from functools import partial
from typing import Annotated, Any

from typer import Option

from gym_bandits.cli.common import (
    Common,
    EnvId,
    Sets,
    Specs,
    env_kwargs,
    given,
    items,
    simulation,
    values,
)


@simulation(runs=1000)
def paper(
    common: Common,
    full: Annotated[
        bool, Option("--full", help="Retune every agent, and judge its claims.")
    ] = False,
) -> None:
    """Rerun Kuleshov and Precup's study, beside its figures."""
    from gym_bandits.experiments import reproduce_paper

    common.deliver(partial(reproduce_paper, full=full))


Horizon = Annotated[
    int | None, Option(help="Pulls per run, across episodes; needed if the env declares none.")
]
Means = Annotated[
    str | None,
    Option(metavar="MODULE.FUNCTION", help="Returns an env's means, which gives regret."),
]
Measure = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Rank by total_regret (the default), total_reward or simple_regret."
    ),
]


@simulation(runs=None)
def compare(
    common: Common,
    env: EnvId,
    agent: Specs = None,
    sets: Sets = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="KEY=V,V", help="Compare at each value of an env argument; repeatable."),
    ] = None,
    horizon: Horizon = None,
    expected_rewards: Means = None,
    measure: Measure = None,
    curve_steps: Annotated[
        str | None, Option(metavar="log|N,N", help="Where the curves have their points.")
    ] = None,
    quantiles: Annotated[
        bool, Option("--quantiles", help="Draw bands that hold the middle 80% of runs.")
    ] = False,
) -> None:
    """Compare agents on the same runs of any env with discrete actions.

    Without --agent, it takes every classic agent that suits the env. Without --runs, it plays 1000
    runs of this package's envs and 100 of others.
    """
    from gym_bandits import experiments
    from gym_bandits.run.specs import parse_grid

    options = _env_options(sets, horizon, expected_rewards, measure)
    steps = curve_steps if curve_steps is None or curve_steps.isalpha() else values(curve_steps)
    curves = given(curve_steps=steps, quantiles=quantiles or None)
    if sweep and curves:
        raise ValueError("--sweep plots totals, so it takes neither --curve-steps nor --quantiles")
    if sweep:
        common.deliver(partial(experiments.sweep, env, agent or None, parse_grid(sweep), **options))
    else:
        common.deliver(partial(experiments.compare, env, agent or None, **options, **curves))


@simulation(runs=200)
def suite(
    common: Common,
    agent: Specs = None,
    task: Annotated[
        list[str] | None, Option(metavar="NAME", help="Play only this task; repeatable.")
    ] = None,
) -> None:
    """Score agents on the standard tasks, from 0 for uniform play to 1 for the oracle.

    Without --agent, it takes five built-in agents. Slow kinds of agent get a share of --runs.
    """
    from gym_bandits.experiments import run_suite

    common.deliver(partial(run_suite, agent or None, items(task) or None))


@simulation(runs=None)
def tune(
    common: Common,
    env: EnvId,
    agent: Specs = None,
    grid: Annotated[
        list[str] | None,
        Option(metavar="KEY=V,V", help="Values to try, in place of the usual ones; repeatable."),
    ] = None,
    sets: Sets = None,
    horizon: Horizon = None,
    expected_rewards: Means = None,
    measure: Measure = None,
) -> None:
    """Choose agents' parameters on some runs, and report on fresh ones.

    Parameters that a spec sets stay fixed. Agents and runs default as in compare.
    """
    from gym_bandits import experiments
    from gym_bandits.run.specs import parse_grid

    options = _env_options(sets, horizon, expected_rewards, measure)
    common.deliver(partial(experiments.tune, env, agent or None, parse_grid(grid or []), **options))


@simulation(runs=1000)
def identify(
    common: Common,
    env: EnvId,
    agent: Specs = None,
    sets: Sets = None,
    delta: Annotated[float, Option(help="The chance of a wrong answer that is allowed.")] = 0.05,
    threshold: Annotated[
        str,
        Option(metavar="proved|heuristic", help="The heuristic one is quicker, with no guarantee."),
    ] = "proved",
    horizon: Annotated[
        int | None, Option(help="Pulls after which a run ends undecided.  [default: 100000]")
    ] = None,
) -> None:
    """Find out how many pulls it takes to know the best arm.

    Without --agent, it takes Track-and-Stop, EB-TCI, T3C and an even split.
    """
    from gym_bandits import experiments

    arguments = env, agent or None, env_kwargs(sets), delta, threshold, horizon
    common.deliver(partial(experiments.identify, *arguments))


def _env_options(
    sets: list[str] | None, horizon: int | None, means: str | None, measure: str | None
) -> dict[str, Any]:
    from gym_bandits.run.specs import imported

    function = None if means is None else imported(means)
    return {
        "env_kwargs": env_kwargs(sets),
        "horizon": horizon,
        "expected_rewards": function,
        "measure": measure,
    }
