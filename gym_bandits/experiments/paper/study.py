"""``reproduce_paper``: the paper's studies in one run."""

from typing import Unpack

from gym_bandits.core import checks
from gym_bandits.experiments.paper import benchmark, trial
from gym_bandits.experiments.results import Study
from gym_bandits.experiments.runner import Execution, run
from gym_bandits.experiments.setting import plain
from gym_bandits.experiments.trial.study import describe_trial


class PaperStudy(Study):
    """The paper's studies, rerun."""

    kind = "paper"

    def findings(self) -> list[benchmark.Finding]:
        """Return each cell of the benchmark beside its printed figure."""
        return benchmark.findings(self.parts)


def reproduce_paper(
    n_runs: int = 1000, seed: int = 0, **execution: Unpack[Execution]
) -> PaperStudy:
    """Run the benchmark at the paper's parameters, and its trial.

    Args:
        n_runs: The number of runs in each cell: at least 2, since verdicts need errors.
        seed: Picks the runs.
        **execution: See ``Execution``.
    """
    n_runs = checks.whole("the number of runs", n_runs, 2, checks.MAX_RUNS)
    seed = checks.whole("seed", seed, 0)
    trials = {name: describe_trial(env, True) for name, env in trial.settings().items()}
    plan = benchmark.plan(n_runs, seed) | trial.plan(n_runs, seed)
    return PaperStudy(
        plain({"n_runs": n_runs, "seed": seed, "trials": trials}), run(plan, execution)
    )
