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
    simulation,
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


@simulation(runs=1000)
def compare(
    common: Common,
    env: EnvId,
    agent: Specs = None,
    sets: Sets = None,
) -> None:
    """Compare agents on the same bandits and noise.

    Without --agent, it takes every classic agent that suits the env, at its defaults.
    """
    from gym_bandits import experiments

    kwargs = env_kwargs(sets)
    agents = agent or _suitable(env, kwargs)
    common.deliver(partial(experiments.compare, env, agents, kwargs))


@simulation(runs=1000)
def tune(
    common: Common,
    env: EnvId,
    agent: Specs = None,
    grid: Annotated[
        list[str] | None,
        Option(metavar="KEY=V,V", help="Values to try, in place of the usual ones; repeatable."),
    ] = None,
    sets: Sets = None,
) -> None:
    """Choose parameters on some runs, and report on fresh ones.

    Parameters that a spec sets stay fixed. Without --agent, it takes all classic agents that suit.
    """
    from gym_bandits import experiments
    from gym_bandits.run.specs import parse_grid

    kwargs, axes = env_kwargs(sets), parse_grid(grid or [])
    agents = agent or _suitable(env, kwargs)
    common.deliver(partial(experiments.tune, env, agents, axes, kwargs))


def _suitable(env: str, kwargs: dict[str, Any]) -> list[str]:
    from gym_bandits.run.env_config import EnvConfig
    from gym_bandits.run.registry import suitable_agents

    return suitable_agents(EnvConfig(env, kwargs))
