"""Gesino, "Multi-Armed Bandits for Optimizing Experiments" (2023): three subject lines."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.experiments.comparison import Comparison
from gym_bandits.experiments.contenders import Agents, with_fixed_split
from gym_bandits.experiments.jobs import Played, jobs_for
from gym_bandits.experiments.runner import Execution, run
from gym_bandits.experiments.setting import Setting, plain

BLOG_AGENT = "epsilon-greedy:epsilon=0.1,initial_value=0"


@dataclass(frozen=True)
class _Beliefs:
    """Each variant's traffic, and the agent's estimate of its rate."""

    passes = 1

    def width(self, n_arms: int) -> int:
        return 2 * n_arms

    def __call__(self, played: Played) -> dict[str, Floats]:
        counts = played.agent.counts
        estimates = np.where(counts > 0, played.agent.means, np.nan)
        return {"traffic": counts.astype(float), "estimates": estimates}


class BlogStudy(Comparison):
    """The post's comparison, over many runs. ``per_run`` has ``traffic`` and ``estimates`` too."""

    kind = "blog"


def reproduce_blog(
    agents: Agents = BLOG_AGENT, n_runs: int = 1000, seed: int = 0, **execution: Unpack[Execution]
) -> BlogStudy:
    """Compare a fixed split with the post's ε-greedy, or with other classic agents."""
    setting = Setting("ABTest-v0")
    jobs = jobs_for(setting, with_fixed_split(agents), n_runs, seed, measure=_Beliefs())
    for label, job in jobs.items():
        if job.contender.kind != "block":
            raise ValueError(f"{label} has no estimates to show; `compare ABTest-v0` takes it")
    world = setting.world
    settings = {**setting.describe(), "names": world.names, "rates": world.means[:, 0]}
    settings |= {"agents": list(jobs), "n_runs": int(n_runs), "seed": seed}
    return BlogStudy(plain(settings), run({"agents": jobs}, execution))
