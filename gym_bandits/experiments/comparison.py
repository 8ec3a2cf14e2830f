"""``compare``: several agents on the same bandits and the same noise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, Unpack

from gym_bandits.experiments.config import EnvStudyConfig, describe
from gym_bandits.experiments.study import Study
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import CURVE_POINTS, jobs_for
from gym_bandits.run.registry import Agents
from gym_bandits.run.results import Result, ranking
from gym_bandits.run.runner import Execution, run
from gym_bandits.stats.estimate import Estimate


@dataclass(frozen=True, kw_only=True)
class CompareConfig(EnvStudyConfig):
    """What ``compare`` was asked for.

    Attributes:
        agents: Each agent's spec by its label; None for a factory.
        training_steps: The pulls that the first agent was meta-trained on, if this study did that.
    """

    agents: dict[str, str | None]
    curve_points: int = CURVE_POINTS
    training_steps: int | None = None


Config = TypeVar("Config", bound=EnvStudyConfig, covariant=True)


class AgentResults(Study[Config], Mapping[str, Result]):
    """Each agent's ``Result`` on the same runs of one env, by label."""

    def __getitem__(self, label: str) -> Result:
        return self.parts["agents"][label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts["agents"])

    def __len__(self) -> int:
        return len(self.parts["agents"])

    def __repr__(self) -> str:
        lines = [f"  {label}: {self[label].estimate()}" for label in self.ranking()]
        return "\n".join([f"Total regret on {self.config.env}:", *lines])

    def ranking(self) -> list[str]:
        """Return the labels from the least mean regret to the most."""
        return ranking(self)

    def difference(self, a: str, b: str, measure: str = "total_regret") -> Estimate:
        """Return agent ``a``'s measure minus agent ``b``'s, paired run by run."""
        return self[a].minus(self[b], measure)


class Comparison(AgentResults[CompareConfig]):
    """What ``compare`` returns: each agent's ``Result``, by label."""

    kind, config_type = "compare", CompareConfig


def compare(
    env_id: str,
    agents: Agents,
    env_kwargs: Mapping[str, Any] | None = None,
    n_runs: int = 1000,
    seed: int = 0,
    curve_points: int = CURVE_POINTS,
    **execution: Unpack[Execution],
) -> Comparison:
    """Play every agent for one episode in each run.

    Run ``i`` has the instance, noise and agent seed of ``run_seeds(seed, i)``, whatever the other
    runs and agents are. Given ``means`` or ``instance``, all runs meet that bandit.

    Args:
        env_id: One of this package's ids.
        agents: Specs such as ``"softmax:temperature=0.01"``, or ``{label: spec or factory}``. A
            factory is called as ``factory(n_arms=, seed=)``, and returns an object with ``act``
            and ``update``, or with ``play(env)`` if it owns its loop.
        env_kwargs: The env's arguments.
        n_runs: The number of runs.
        seed: Picks the runs.
        curve_points: The most points a curve keeps. A longer horizon is averaged between them.
        **execution: See ``Execution``.
    """
    env = EnvConfig(env_id, env_kwargs)
    jobs = jobs_for(env, agents, n_runs, seed, curve_points)
    specs = {label: job.agent.text for label, job in jobs.items()}
    config = CompareConfig(
        **describe(env, n_runs, seed), agents=specs, curve_points=int(curve_points)
    )
    return Comparison(config, run(config, {"agents": jobs}, execution))
