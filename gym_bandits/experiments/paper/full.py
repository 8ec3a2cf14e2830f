"""The whole study: every agent retuned, the paper's side studies, and two that go beyond it."""

from collections.abc import Mapping

import numpy as np

from agents import AGENTS
from gym_bandits.experiments.jobs import jobs_for
from gym_bandits.experiments.paper import benchmark
from gym_bandits.experiments.paper.benchmark import CELLS, SIGMAS, Cell, paper_specs
from gym_bandits.experiments.results import Results
from gym_bandits.experiments.runner import Execution, run
from gym_bandits.experiments.seeds import tuning_seed
from gym_bandits.experiments.setting import Setting
from gym_bandits.experiments.specs import parse_spec
from gym_bandits.experiments.tuning import Search, tidy_values

SIDE_CELL = Cell(10, 0.1)
VARIANTS = {
    **{
        f"{name} rewards": {"distribution": name}
        for name in ("uniform", "triangular", "inverse-gaussian", "gumbel")
    },
    "normal means": {"mean_distribution": "normal"},
}

TABLE_1_TEMPERATURES = (0.0007, 0.001, 0.005, 0.01, 0.05, 0.1)
TABLE_1_TOLERANCE = 4  # combined standard errors
TABLE_1 = {  # softmax's printed regret at K=10, by σ
    0.01: ("4.29", "4.18", "4.25", "4.85", "19.9", "54.1"),
    0.1: ("12.6", "11.4", "11.0", "8.24", "19.7", "53.5"),
    1.0: ("118.7", "112.6", "110.3", "101.9", "87.9", "95.4"),
}

TUNABLE = tuple(agent for agent, spec in paper_specs(SIDE_CELL).items() if spec != agent)
SCALED_UCB, THOMPSON = "scaled-ucb1", "thompson-gaussian"
FIELD = (*benchmark.AGENTS, SCALED_UCB, THOMPSON)
UNEQUAL = "K=10, unequal σ"
UNEQUAL_SIGMAS = np.geomspace(0.01, 1, 10)
_TUNING_RUNS = 2  # for each fresh one


def _searches(specs: Mapping[str, str]) -> dict[str, Search]:
    """Return a search for each agent: its usual grid, with the paper's values added."""
    searches = {}
    for agent, spec in specs.items():
        papers = parse_spec(spec)[1].items()
        grid = {key: tidy_values(key, [*AGENTS[agent].grid[key], value]) for key, value in papers}
        searches[agent] = Search(agent, grid)
    return searches | {
        label: Search(name, AGENTS[name].grid)
        for label, name in [(SCALED_UCB, "ucb1"), (THOMPSON, THOMPSON)]
    }


def _settings() -> dict[str, tuple[Setting, dict[str, str]]]:
    """Return each env with the paper's specs for it, which for unequal σ there are none of."""
    settings = {str(cell): (cell.setting(), paper_specs(cell)) for cell in CELLS}
    return settings | {UNEQUAL: (SIDE_CELL.setting(sigma=UNEQUAL_SIGMAS), {})}


def retune(n_runs: int, seed: int, execution: Execution) -> dict[str, dict[str, str]]:
    """Return each agent's best spec in each setting, chosen on runs that are never reported."""
    settings, runs = _settings(), min(_TUNING_RUNS * n_runs, 20_000)
    searches = {
        (name, agent): search
        for name, (_, specs) in settings.items()
        for agent, search in _searches(specs or paper_specs(SIDE_CELL)).items()
    }
    plan = {
        str(key): jobs_for(settings[key[0]][0], [*search.candidates()], runs, tuning_seed(seed), 1)
        for key, search in searches.items()
    }
    tuned: dict[str, dict[str, str]] = {name: {} for name in settings}
    for ((name, agent), search), results in zip(
        searches.items(), run(plan, execution).values(), strict=True
    ):
        best = search.choose(results).spec
        papers = settings[name][1].get(agent, best)
        # The least of many noisy means flatters itself, so a change needs clear evidence.
        tuned[name][agent] = best if results[best].minus(results[papers]).is_clear else papers
    return tuned


def mistunings() -> list[tuple[Cell, Cell]]:
    """Return each cell, with a cell of the next σ whose parameters it is given."""
    return [
        (cell, Cell(cell.n_arms, sigma))
        for cell in CELLS
        for i, sigma in enumerate(SIGMAS)
        if abs(i - SIGMAS.index(cell.sigma)) == 1
    ]


def run_fresh(
    tuned: Mapping[str, Mapping[str, str]], n_runs: int, seed: int, execution: Execution
) -> dict[str, Results]:
    """Run the retuned agents and the side studies, on the benchmark's own runs."""
    wanted: dict[str, tuple[Setting, Mapping[str, str]]] = {}
    for name, (setting, _) in _settings().items():
        wanted[f"{name}, retuned"] = setting, tuned[name]
    for cell, other in mistunings():
        wanted[f"{cell}, tuned for {other}"] = (
            cell.setting(),
            {a: tuned[str(other)][a] for a in TUNABLE},
        )
    for name, changes in VARIANTS.items():
        wanted[name] = SIDE_CELL.setting(**changes), paper_specs(SIDE_CELL)
    for sigma in TABLE_1:
        specs = {str(t): f"softmax:temperature={t}" for t in TABLE_1_TEMPERATURES}
        wanted[f"Table 1, σ={sigma:g}"] = Cell(10, sigma).setting(), specs
    plan = {name: jobs_for(env, specs, n_runs, seed, 1) for name, (env, specs) in wanted.items()}
    return run(plan, execution)
