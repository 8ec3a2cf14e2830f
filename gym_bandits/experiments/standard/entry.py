"""Enters an agent for a task: whether it can play that, and in how many runs."""

from contextlib import suppress
from dataclasses import replace

from gym_bandits.run.curves import Curves
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import Job, jobs_for
from gym_bandits.run.registry import Agents

CURVES = Curves(100, arms=False)
# What an agent raises on a task that does not suit it. Others, such as a lost connection, stop all.
UNSUITED = ValueError, TypeError, LookupError, RuntimeError, AssertionError
_FEWEST_RUNS = 20  # fewer can all miss an agent's failures, and so show too small an error


class _EnoughError(Exception):
    """The agent has shown that it can play."""


def enter(env: EnvConfig, agent: Agents, n_runs: int, seed: int) -> Job:
    """Return one agent's job, or raise one of ``UNSUITED``. Python agents try a first step."""
    (job,) = jobs_for(env, agent, n_runs, seed, CURVES).values()
    spec = job.agent

    def stop(seconds: float) -> None:
        if seconds or spec.block_size == 1:  # an agent that owns its loop cannot be stopped later
            raise _EnoughError

    if spec.dependencies is None or spec.is_plain:
        with suppress(_EnoughError):
            job.play(range(1), *([] if spec.is_compiled else [stop]))
    # The share follows from the kind of agent and not from a timing, so that studies repeat.
    share = 10 if spec.seconds_per_decision > 1e-4 else 4 if spec.seconds_per_decision > 5e-6 else 1
    return replace(job, n_runs=min(job.n_runs, max(job.n_runs // share, _FEWEST_RUNS)))
