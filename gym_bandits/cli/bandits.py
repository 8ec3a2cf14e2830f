"""The commands about bandits in general."""

from functools import partial
from typing import Annotated, Any

from typer import Option

from gym_bandits.cli.common import (
    EnvId,
    Jobs,
    Json,
    Out,
    Runs,
    Seed,
    Sets,
    Specs,
    deliver,
    env_kwargs,
)


def paper(
    full: Annotated[
        bool, Option("--full", help="Retune every agent, and judge its claims.")
    ] = False,
    runs: Runs = 1000,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
    out: Out = None,
) -> None:
    """Rerun Kuleshov and Precup's study, beside its figures."""
    from gym_bandits.experiments import reproduce_paper

    deliver(partial(reproduce_paper, runs, seed, full), jobs, json, out)


def compare(
    env: EnvId,
    agent: Specs = None,
    sets: Sets = None,
    runs: Runs = 1000,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
    out: Out = None,
) -> None:
    """Compare agents on the same bandits and noise.

    Without --agent, it takes every classic agent that suits the env, at its defaults.
    """
    from gym_bandits import experiments

    kwargs = env_kwargs(sets)
    agents = agent or _suitable(env, kwargs)
    deliver(partial(experiments.compare, env, agents, kwargs, runs, seed), jobs, json, out)


def tune(
    env: EnvId,
    agent: Specs = None,
    grid: Annotated[
        list[str] | None,
        Option(metavar="KEY=V,V", help="Values to try, in place of the usual ones; repeatable."),
    ] = None,
    sets: Sets = None,
    runs: Runs = 1000,
    seed: Seed = 0,
    jobs: Jobs = None,
    json: Json = False,
    out: Out = None,
) -> None:
    """Choose parameters on some runs, and report on fresh ones.

    Parameters that a spec sets stay fixed. Without --agent, it takes all classic agents that suit.
    """
    from gym_bandits import experiments
    from gym_bandits.experiments.specs import parse_grid

    kwargs, axes = env_kwargs(sets), parse_grid(grid or [])
    agents = agent or _suitable(env, kwargs)
    deliver(partial(experiments.tune, env, agents, axes, kwargs, runs, seed), jobs, json, out)


def _suitable(env: str, kwargs: dict[str, Any]) -> list[str]:
    from gym_bandits.experiments.contenders import suitable_agents
    from gym_bandits.experiments.setting import Setting

    return suitable_agents(Setting(env, kwargs).world)


def list_all(json: Json = False) -> None:
    """List the envs and the agents, with their parameters."""
    from gym_bandits.report.catalogue import print_catalogue

    print_catalogue(json)
