"""The commands about bandits in general."""

from functools import partial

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
    runs: Runs = 1000, seed: Seed = 0, jobs: Jobs = None, json: Json = False, out: Out = None
) -> None:
    """Rerun Kuleshov and Precup's study, beside its figures."""
    from gym_bandits.experiments import reproduce_paper

    deliver(partial(reproduce_paper, runs, seed), jobs, json, out)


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
    from gym_bandits.experiments.contenders import suitable_agents
    from gym_bandits.experiments.setting import Setting

    kwargs = env_kwargs(sets)
    agents = agent or suitable_agents(Setting(env, kwargs).world)
    deliver(partial(experiments.compare, env, agents, kwargs, runs, seed), jobs, json, out)


def list_all(json: Json = False) -> None:
    """List the envs and the agents, with their parameters."""
    from gym_bandits.report.catalogue import print_catalogue

    print_catalogue(json)
