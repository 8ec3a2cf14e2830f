"""``reproduce_paper``: the paper's studies in one run."""

from typing import Any, Unpack

from gym_bandits.core import checks
from gym_bandits.experiments.estimate import Estimate
from gym_bandits.experiments.paper import benchmark, trial
from gym_bandits.experiments.paper.claims import Claim, claims
from gym_bandits.experiments.paper.full import TUNABLE, retune, run_fresh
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

    def claims(self) -> list[Claim]:
        """Return the paper's claims with their verdicts. It needs the full study."""
        self._check_full()
        return claims(self.parts)

    def retuning_changes(self) -> dict[tuple[benchmark.Cell, str], Estimate]:
        """Return each retuned agent's regret minus its regret at the paper's parameters."""
        self._check_full()
        return {
            (cell, agent): self.parts[f"{cell}, retuned"][agent].minus(self.parts[str(cell)][agent])
            for cell in benchmark.CELLS
            for agent in TUNABLE
        }

    def _check_full(self) -> None:
        if not self.settings["full"]:
            raise ValueError("this needs reproduce_paper(full=True)")


def reproduce_paper(
    n_runs: int = 1000, seed: int = 0, full: bool = False, **execution: Unpack[Execution]
) -> PaperStudy:
    """Run the benchmark at the paper's parameters, and its trial.

    Args:
        n_runs: The number of runs in each cell: at least 2, since verdicts need errors.
        seed: Picks the runs.
        full: Whether to retune every agent in every cell, and run the side studies too.
        **execution: See ``Execution``.
    """
    n_runs = checks.whole("the number of runs", n_runs, 2, checks.MAX_RUNS)
    seed = checks.whole("seed", seed, 0)
    settings: dict[str, Any] = {"n_runs": n_runs, "seed": seed, "full": checks.flag("full", full)}
    settings["trials"] = {name: describe_trial(env, True) for name, env in trial.settings().items()}
    parts = run(benchmark.plan(n_runs, seed) | trial.plan(n_runs, seed), execution)
    if full:
        settings["tuned"] = retune(n_runs, seed, execution)
        parts |= run_fresh(settings["tuned"], n_runs, seed, execution)
    return PaperStudy(plain(settings), parts)
