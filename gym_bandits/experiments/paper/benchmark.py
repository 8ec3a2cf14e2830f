"""The paper's benchmark: 12 settings × 6 agents, beside the regret that it prints."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gym_bandits.core.arrays import Floats
from gym_bandits.experiments.paper.printed import printed_rows
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.jobs import TOTALS, Job, Played, jobs_for
from gym_bandits.run.results import Results
from gym_bandits.run.specs import parse_spec
from gym_bandits.stats.estimate import Estimate

HORIZON = PAPER_RUNS = 1000
TOLERANCE = 3  # combined standard errors

FIRST_ROUND = "first round"
OTHER_EPSILON = "ε = 0.01"
_MISPRINTED_EPSILON = {(5, 0.01), (10, 0.01), (50, 0.01), (50, 0.1)}


class Cell(NamedTuple):
    """One of the 12 settings: normal rewards, with means drawn from U[0,1] for each run."""

    n_arms: int
    sigma: float

    def __str__(self) -> str:
        return f"K={self.n_arms}, σ={self.sigma:g}"

    def env(self, **changes: object) -> EnvConfig:
        """Return its env."""
        return EnvConfig(f"Bandit-K{self.n_arms}-v0", {"sigma": self.sigma, **changes})


def _read_printed() -> dict[Cell, dict[str, tuple[str, str]]]:
    table: dict[Cell, dict[str, tuple[str, str]]] = {}
    for row in printed_rows("benchmark.csv"):
        agents = table.setdefault(Cell(int(row["n_arms"]), float(row["sigma"])), {})
        agents[parse_spec(row["spec"])[0]] = row["spec"], row["printed"]
    return table


_PRINTED = _read_printed()
CELLS = tuple(_PRINTED)
AGENTS = tuple(_PRINTED[CELLS[0]])
ARMS, SIGMAS = (tuple(sorted(set(values))) for values in zip(*CELLS, strict=True))


def paper_specs(cell: Cell) -> dict[str, str]:
    """Return each agent's spec at the paper's parameters."""
    return {agent: spec for agent, (spec, _) in _PRINTED[cell].items()}


def agrees(ours: Estimate, printed: str, tolerance: float = TOLERANCE) -> bool:
    """Whether a printed mean of 1000 runs is within tolerance, after its rounding."""
    combined = ours.error * math.sqrt(1 + ours.n / PAPER_RUNS)
    rounding = 0.5 * 10.0 ** -len(printed.partition(".")[2])
    return not abs(ours.mean - float(printed)) > tolerance * combined + rounding


@dataclass(frozen=True)
class _FirstRound:
    """The regret of pulling each arm once."""

    passes = 1

    def width(self, n_arms: int) -> int:
        return 1

    def __call__(self, played: Played) -> dict[str, Floats]:
        means = played.world.state.means
        return {"first_round": (means.max(axis=0) - means).cumsum(axis=0)[-1]}


def plan(n_runs: int, seed: int) -> dict[str, dict[str, Job]]:
    """Return the jobs of every cell, and of the other readings that explain printed figures."""
    jobs = {}
    for cell in CELLS:
        jobs[str(cell)] = jobs_for(cell.env(), paper_specs(cell), n_runs, seed)
        longer = cell.env(horizon=HORIZON + cell.n_arms)
        reread = jobs_for(longer, ["ucb1", "ucb1-tuned"], n_runs, seed, TOTALS, _FirstRound())
        if cell in _MISPRINTED_EPSILON:
            other = {"epsilon-greedy": "epsilon-greedy:epsilon=0.01"}
            reread |= jobs_for(cell.env(), other, n_runs, seed, TOTALS)
        jobs[f"{cell}, reread"] = reread
    return jobs


class Finding(NamedTuple):
    """One cell's regret beside the printed one.

    Attributes:
        cause: Where they differ, the reading under which they agree, if one is known.
        reread: The regret under the other reading, where there is one.
    """

    cell: Cell
    agent: str
    spec: str
    regret: Estimate
    printed: str
    agrees: bool
    cause: str | None = None
    reread: Estimate | None = None


def findings(parts: Mapping[str, Results]) -> list[Finding]:
    """Set each of the 72 results beside its printed figure."""
    found = []
    for cell in CELLS:
        for agent, (spec, printed) in _PRINTED[cell].items():
            regret = parts[str(cell)][agent].estimate()
            finding = Finding(cell, agent, spec, regret, printed, agrees(regret, printed))
            other = parts[f"{cell}, reread"].get(agent)
            if other is not None:
                reread = Estimate.of(other.total_regret - other.per_run.get("first_round", 0))
                cause = FIRST_ROUND if "first_round" in other.per_run else OTHER_EPSILON
                explained = not finding.agrees and agrees(reread, printed)
                finding = finding._replace(cause=cause if explained else None, reread=reread)
            found.append(finding)
    return found
