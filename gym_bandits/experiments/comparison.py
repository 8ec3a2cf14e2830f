"""``compare``: several agents on the same bandits and the same noise."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

from gym_bandits.experiments.contenders import Agents
from gym_bandits.experiments.estimate import Estimate
from gym_bandits.experiments.jobs import CURVE_POINTS, jobs_for
from gym_bandits.experiments.results import Result, Study, ranking
from gym_bandits.experiments.runner import Execution, run
from gym_bandits.experiments.setting import Setting, plain


class Comparison(Study, Mapping[str, Result]):
    """Each agent's ``Result``, by label."""

    kind = "compare"

    def __getitem__(self, label: str) -> Result:
        return self.parts["agents"][label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.parts["agents"])

    def __len__(self) -> int:
        return len(self.parts["agents"])

    def __repr__(self) -> str:
        lines = [f"  {label}: {self[label].estimate()}" for label in self.ranking()]
        return "\n".join([f"Total regret on {self.settings['env']}:", *lines])

    def ranking(self) -> list[str]:
        """Return the labels from the least mean regret to the most."""
        return ranking(self)

    def difference(self, a: str, b: str, measure: str = "total_regret") -> Estimate:
        """Return agent ``a``'s measure minus agent ``b``'s, paired run by run."""
        return self[a].minus(self[b], measure)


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
    setting = Setting(env_id, env_kwargs)
    jobs = jobs_for(setting, agents, n_runs, seed, curve_points)
    specs = {label: job.contender.spec for label, job in jobs.items()}
    settings = {**setting.describe(), "agents": specs, "n_runs": int(n_runs), "seed": seed}
    return Comparison(plain(settings), run({"agents": jobs}, execution))
