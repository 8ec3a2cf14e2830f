"""Enters an agent for a task: whether it can play that, and in how many runs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from traceback import walk_tb
from types import SimpleNamespace
from typing import Any, NamedTuple

from gym_bandits.core.arrays import Ints
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.progress import Advance, ignore
from gym_bandits.run.adapters import AgentSpec
from gym_bandits.run.curves import Curves
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.identity import version_of
from gym_bandits.run.interface import observation_of
from gym_bandits.run.jobs import Job, jobs_for
from gym_bandits.run.registry import Agents
from gym_bandits.run.results import Result

_CURVES = Curves(100, arms=False)
# What an agent raises on a task that does not suit it. Others, such as a lost connection, stop all.
_UNSUITED = ValueError, TypeError, LookupError, RuntimeError, AssertionError
_FEWEST_RUNS = 20  # fewer can all miss an agent's failures, and so show too small an error


def _place(error: BaseException, agent: AgentSpec) -> str:
    """Return the last line of a user's own module that an error went through, if there is one."""
    maker: Any = agent.factory
    home = None if is_ours(maker.func) else maker.func.__module__
    lines = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == home
    ]
    return lines[-1] if lines else ""


class Refusal(NamedTuple):
    """What an agent raised on a task, and that in one line."""

    error: Exception
    reason: str

    @classmethod
    def of(cls, error: Exception, place: str = "") -> "Refusal":
        """Name the error's type, unless it is a refusal of ours."""
        kind = [type(error).__name__] * bool(place or type(error) is not ValueError)
        return cls(error, ": ".join([*kind, *str(error).strip().splitlines()[:1]]) + place)


@dataclass(frozen=True)
class _Entry(Job):
    """A job whose messages name its task."""

    task: str = ""

    @property
    def title(self) -> str:
        return f"{self.agent.name} on the task {self.task}"

    def play(self, runs: range, advance: Advance = ignore) -> Result:
        try:
            return super().play(runs, advance)
        except Exception as error:
            error.add_note(f"That stopped {self.title}{_place(error, self.agent)}.")
            raise


class _Enough(BaseException):
    """The agent has shown that it can play."""


def _stop(progress: Any) -> None:
    if progress:
        raise _Enough


class _Tryout(Job):
    """One run. A costly agent stops after a step: SB3's, or one that states a version."""

    def _play(
        self, agents: Any, instances: Ints, noises: Ints, agent_seeds: Ints, advance: Advance
    ) -> Result:
        agent = agents[0] if self.agent.is_plain else agents
        if self.agent.dependencies is not None or version_of(agent) is not None:
            advance = _stop

            def play(env: Any) -> None:
                step = env.step
                env.step = lambda action: _stop(step(action))
                agent.play(env)

            if self.agent.owns_its_loop(agents):
                agents = [SimpleNamespace(play=play, observation=observation_of(agent))]
        return super()._play(agents, instances, noises, agent_seeds, advance)


def enter(task: str, env: EnvConfig, agent: Agents, n_runs: int, seed: int) -> Job | Refusal:
    """Return one agent's job. An agent that is not one of our compiled ones is tried out first."""
    try:
        (job,) = jobs_for(env, agent, n_runs, seed, _CURVES).values()
    except ValueError as error:
        return Refusal.of(error)
    if (spec := job.agent).dependencies is None or spec.is_plain:
        try:
            with suppress(_Enough):
                _Tryout(**vars(job)).play(range(1))
        except _UNSUITED as error:
            return Refusal.of(error, _place(error, spec))
    # The share follows from the kind of agent and not from a timing, so that studies repeat.
    share = 10 if spec.seconds_per_decision > 1e-4 else 4 if spec.seconds_per_decision > 5e-6 else 1
    fewer = replace(job, n_runs=min(n_runs, max(n_runs // share, _FEWEST_RUNS)))
    return _Entry(**vars(fewer), task=task)
