"""``reproduce_paper``: the paper's studies in one run."""

from typing import Unpack

from gym_bandits.core import checks
from gym_bandits.experiments.paper import benchmark
from gym_bandits.experiments.results import Study
from gym_bandits.experiments.runner import Execution, run


class PaperStudy(Study):
    """The paper's studies, rerun."""

    kind = "paper"

    def findings(self) -> list[benchmark.Finding]:
        """Return each cell of the benchmark beside its printed figure."""
        return benchmark.findings(self.parts)


def reproduce_paper(
    n_runs: int = 1000, seed: int = 0, **execution: Unpack[Execution]
) -> PaperStudy:
    """Run the benchmark at the paper's parameters.

    Args:
        n_runs: The number of runs in each cell: at least 2, since verdicts need errors.
        seed: Picks the runs.
        **execution: See ``Execution``.
    """
    n_runs = checks.whole("the number of runs", n_runs, 2, checks.MAX_RUNS)
    seed = checks.whole("seed", seed, 0)
    parts = run(benchmark.plan(n_runs, seed), execution)
    return PaperStudy({"n_runs": n_runs, "seed": seed}, parts)
