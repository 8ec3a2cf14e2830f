"""``run_suite``: agents' scores on the standard tasks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.text import printable
from gym_bandits.experiments.config import Model, StudyConfig
from gym_bandits.experiments.standard.entry import Refusal, enter
from gym_bandits.experiments.standard.tasks import TASKS, VERSION
from gym_bandits.experiments.study import Study
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.env_lookup import env_config
from gym_bandits.run.execution.runner import Execution, run
from gym_bandits.run.jobs import Job
from gym_bandits.run.registry import FIXED, Agents, define, labelled, with_fixed_split
from gym_bandits.stats.estimate import Estimate

if TYPE_CHECKING:
    from pandas import DataFrame

USUAL_AGENTS = ("adaptive-moss", "thompson", "ucb1", "tsallis-inf", "lin-ucb")


class SuiteConfig(StudyConfig, frozen=True, kw_only=True):
    """What ``run_suite`` was asked for.

    Attributes:
        version: The suite's.
        tasks: What each task is, by name.
        agents: As in ``CompareConfig``.
    """

    version: int
    tasks: dict[str, str]
    agents: dict[str, str | None]


class Refusals(Model, frozen=True):
    """Why agents cannot play tasks, by label and task."""

    reasons: dict[str, dict[str, str]]


class Suite(Study[SuiteConfig]):
    """What ``run_suite`` returns. ``parts[task][label]`` is a ``Result``, as in a comparison."""

    kind, config_type, found_type = "suite", SuiteConfig, Refusals

    @property
    def reasons(self) -> dict[str, dict[str, str]]:
        """Why an agent cannot play a task, as ``reasons[label][task]``."""
        return self.found.reasons

    @property
    def scores(self) -> "DataFrame":
        """The scores, tasks × agents: 0 is uniform play, 1 the oracle, and NaN not played."""
        return self._frame("mean")

    @property
    def errors(self) -> "DataFrame":
        """Their standard errors."""
        return self._frame("error")

    def __repr__(self) -> str:
        lines = [f"  {label}: {self.score(label)}" for label in self.ranking()]
        title = f"Mean score on {len(self.parts)} of the {len(TASKS)} standard tasks:"
        return "\n".join(map(printable, [title, *lines]))

    def score(self, label: str, task: str | None = None) -> Estimate:
        """Return an agent's score on a task, or its mean over all, with 0 for those not played."""
        return Estimate.of(self._by_run(label, task, self._n_runs(label)))

    def difference(self, a: str, b: str, task: str | None = None) -> Estimate:
        """Return agent ``a``'s score minus agent ``b``'s, paired on the runs that both have."""
        n_runs = min(self._n_runs(a), self._n_runs(b))
        return Estimate.of(self._by_run(a, task, n_runs) - self._by_run(b, task, n_runs))

    def played(self, label: str) -> list[str]:
        """Return the tasks that an agent played."""
        return [task for task, results in self.parts.items() if label in results]

    def ranking(self) -> list[str]:
        """Return the labels from the highest mean score to the lowest."""
        return sorted(self.config.agents, key=lambda label: -self.score(label).mean)

    def columns_of(self, part: str) -> dict[str, Any]:
        """Return the task's name."""
        return {"task": part}

    def _n_runs(self, label: str) -> int:
        played = self.played(checks.one_of("the agent", label, self.config.agents))
        return self.parts[played[0]][label].n_runs if played else self.config.n_runs

    def _by_run(self, label: str, task: str | None, n_runs: int) -> Floats:
        """Return a value for each run, whose mean and error are those of the ratio of means."""
        if task is None:
            # Run i has the same seeds in every task, so their errors are not independent.
            each = (self._by_run(label, task, n_runs) for task in self.played(label))
            return sum(each, np.zeros(n_runs)) / len(self.parts)
        results = self.parts[checks.one_of("the task", task, self.parts)]
        if label not in results:
            return np.full(n_runs, np.nan)
        own, uniform = (results[each].total_regret[:n_runs] for each in (label, FIXED))
        ratio = own.mean() / uniform.mean()
        return np.asarray(1 - ratio - (own - ratio * uniform) / uniform.mean())

    def _frame(self, field: str) -> "DataFrame":
        import pandas as pd

        columns = {
            label: [getattr(self.score(label, task), field) for task in self.parts]
            for label in self.config.agents
        }
        return pd.DataFrame(columns, pd.Index(list(self.parts), name="task"))


def run_suite(
    agents: Agents | None = None,
    tasks: str | Iterable[str] | None = None,
    n_runs: int = 200,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Suite:
    """Score agents on the standard tasks, each of which tests one ability.

    A score is 1 − the agent's regret / that of uniform play on the same runs.

    Args:
        agents: As for ``compare``. By default they are five built-in agents of different kinds.
        tasks: The names of the tasks; by default all.
        n_runs: The number of runs. A plain class gets a quarter of them, and SquareCB or an agent
            that owns its loop, as Stable-Baselines3's do, a tenth. Neither is cut below 20.
        seed: The random seed, which picks the runs.
        **execution: See ``Execution``.
    """
    names = TASKS if tasks is None else [tasks] if isinstance(tasks, str) else tasks
    summaries = {name: TASKS[checks.one_of("a task", name, TASKS)].summary for name in names}
    if not summaries:
        raise ValueError(f"give at least one task of {', '.join(TASKS)}")
    n_runs = checks.whole("the number of runs", n_runs, 1, checks.MAX_RUNS)
    seed = checks.whole("seed", seed, 0)
    asked = labelled(USUAL_AGENTS if agents is None else agents)
    envs = {name: _env(name) for name in summaries}
    plan: dict[str, dict[str, Job]] = {name: {} for name in envs}
    reasons: dict[str, dict[str, str]] = {}
    for label, agent in with_fixed_split(asked).items():
        define(agent)  # a mistake in a spec is no reason of a task's
        entries = {
            name: enter(name, env, {label: agent}, n_runs, seed) for name, env in envs.items()
        }
        for name, entry in entries.items():
            if isinstance(entry, Refusal):
                reasons.setdefault(label, {})[name] = entry.reason
            else:
                plan[name][label] = entry
        if len(reasons.get(label, ())) == len(envs):  # it is at fault if it plays no bandit at all
            plain = entries.get("plain") or enter("plain", _env("plain"), {label: agent}, 1, seed)
            if isinstance(plain, Refusal):
                raise ValueError(f"{label} cannot play: {plain.reason}") from plain.error
    specs = {label: agent if isinstance(agent, str) else None for label, agent in asked.items()}
    config = SuiteConfig(n_runs=n_runs, seed=seed, version=VERSION, tasks=summaries, agents=specs)
    return Suite(config, run(config, plan, execution), found=Refusals(reasons))


def _env(task: str) -> EnvConfig:
    return env_config(TASKS[task].env, TASKS[task].env_kwargs)
