"""Enters an agent for a task: whether it can play that, and in how many runs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from gym_bandits.core.arrays import Ints
from gym_bandits.core.progress import Advance, ignore
from gym_bandits.run.curves import Curves
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.interface import observation_of
from gym_bandits.run.jobs import Job, jobs_for
from gym_bandits.run.registry import Agents
from gym_bandits.run.results import Result

CURVES = Curves(100, arms=False)
# What an agent raises on a task that does not suit it. Others, such as a lost connection, stop all.
UNSUITED = ValueError, TypeError, LookupError, RuntimeError, AssertionError
_FEWEST_RUNS = 20  # fewer can all miss an agent's failures, and so show too small an error


@dataclass(frozen=True)
class _Entry(Job):
    """A job whose errors name its task."""

    task: str = ""

    def play(self, runs: range, advance: Advance = ignore) -> Result:
        try:
            return super().play(runs, advance)
        except Exception as error:
            error.add_note(f"{self.agent.name} was playing the task {self.task}.")
            raise


class _Enough(BaseException):
    """The agent has shown that it can play."""


def _stop(progress: Any) -> None:
    if progress:
        raise _Enough


class _FirstStep(Job):
    """A job that stops an agent which owns its loop after one step."""

    def _let_play(self, agent: Any, instances: Ints, noises: Ints, agent_seeds: Ints) -> Result:
        def play(env: Any) -> None:
            step = env.step
            env.step = lambda action: _stop(step(action))
            agent.play(env)

        stand_in = SimpleNamespace(play=play, observation=observation_of(agent))
        return super()._let_play(stand_in, instances, noises, agent_seeds)


def enter(task: str, env: EnvConfig, agent: Agents, n_runs: int, seed: int) -> Job:
    """Return one agent's job, or raise one of ``UNSUITED``.

    A Python agent first tries a step. A user's compiled rules try a run, which costs as little.
    """
    (job,) = jobs_for(env, agent, n_runs, seed, CURVES).values()
    spec = job.agent
    if spec.dependencies is None or spec.is_plain:
        with suppress(_Enough):
            _FirstStep(**vars(job)).play(range(1), ignore if spec.is_compiled else _stop)
    # The share follows from the kind of agent and not from a timing, so that studies repeat.
    share = 10 if spec.seconds_per_decision > 1e-4 else 4 if spec.seconds_per_decision > 5e-6 else 1
    fewer = replace(job, n_runs=min(n_runs, max(n_runs // share, _FEWEST_RUNS)))
    return _Entry(**vars(fewer), task=task)
