"""``tune``: choose parameters on one set of runs, and report on another."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from numbers import Real
from typing import Any, NamedTuple, Unpack

import numpy as np

from agents import AGENTS
from gym_bandits.core import checks
from gym_bandits.experiments.contenders import META, ONLINE, Agents, Factory, known_agent, labelled
from gym_bandits.experiments.jobs import jobs_for
from gym_bandits.experiments.results import Results, Study, ranking
from gym_bandits.experiments.runner import Execution, run
from gym_bandits.experiments.seeds import tuning_seed
from gym_bandits.experiments.setting import Setting, plain
from gym_bandits.experiments.specs import format_spec, parse_spec

Grid = Mapping[str, Sequence[Any]]

MAX_CANDIDATES = 10_000
_ONLINE_GRID = {"learning_rate": (0.01, 0.03, 0.1, 0.2, 0.4)}


class Choice(NamedTuple):
    """The outcome of one agent's search.

    Attributes:
        spec: The best candidate.
        parameters: Its values of the parameters that were searched.
        at_edge: The parameters whose best value is the first or last of the grid.
        tied: The neighbours on the grid that the runs cannot tell from it.
    """

    spec: str
    parameters: dict[str, Any]
    at_edge: list[str]
    tied: list[str]


class Search(NamedTuple):
    """A spec, or a factory's label, and the values to try for some of its parameters."""

    base: str
    grid: Grid

    def spec(self, values: Mapping[str, Any]) -> str:
        """Return the candidate with these values."""
        if not values:
            return self.base
        return self.base + ("," if "=" in self.base else ":") + format_spec("", values)[1:]

    def candidates(self) -> dict[str, dict[str, Any]]:
        """Return every combination of values, by spec."""
        combinations = [dict(zip(self.grid, c, strict=True)) for c in product(*self.grid.values())]
        return {self.spec(values): values for values in combinations}

    def choose(self, results: Results) -> Choice:
        """Return the candidate of least regret."""
        spec = ranking(results)[0]
        best, at_edge, tied = self.candidates()[spec], [], []
        for name, values in self.grid.items():
            i = list(values).index(best[name])
            if len(values) > 1 and i in (0, len(values) - 1) and are_numbers(values):
                at_edge.append(name)
            for value in [*values[max(i - 1, 0) : i], *values[i + 1 : i + 2]]:
                neighbour = self.spec({**best, name: value})
                if not results[neighbour].minus(results[spec]).is_clear:
                    tied.append(neighbour)
        return Choice(spec, best, at_edge, tied)


def are_numbers(values: Sequence[Any]) -> bool:
    """Whether a parameter's values have an order."""
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def tidy_values(name: str, values: Any) -> list[Any]:
    """Return a parameter's values without repeats, and sorted if they are numbers."""
    items = [] if isinstance(values, str) or not np.iterable(values) else plain(list(values))
    if not items:
        raise ValueError(f"the grid needs a list of values for {name}, got {checks.shown(values)}")
    return sorted(set(items)) if are_numbers(items) else [*{repr(v): v for v in items}.values()]


class Tuning(Study):
    """Each agent's search, and its best candidate on fresh runs."""

    kind = "tune"

    @property
    def searches(self) -> dict[str, Search]:
        """The search for each agent, by label."""
        return {label: Search(**search) for label, search in self.settings["searches"].items()}

    @property
    def fresh(self) -> Results:
        """The chosen candidates on runs that had no part in the choice, by the agent's label."""
        return self.parts["fresh"]

    def searched(self, label: str) -> Results:
        """Return one agent's candidates on the tuning runs."""
        return self.parts[f"search: {checks.one_of('the agent', label, self.searches)}"]

    def choice(self, label: str) -> Choice:
        """Return what was chosen for one agent."""
        results = self.searched(label)
        return self.searches[label].choose(results)

    @property
    def best(self) -> str:
        """The chosen spec with the least regret on the fresh runs."""
        return self.choice(ranking(self.fresh)[0]).spec


def tune(
    env_id: str,
    agents: Agents,
    grid: Grid | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    n_runs: int = 1000,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> Tuning:
    """Try every combination of values, choose the least regret, and run that again on fresh runs.

    The fresh runs are those of ``compare`` with the same seed; the tuning runs are others.

    Args:
        env_id: One of this package's ids.
        agents: As for ``compare``. Parameters that a spec sets stay fixed.
        grid: Values by parameter, for each agent that has it. An agent that has none of them is
            searched over its usual grid.
        env_kwargs: The env's arguments.
        n_runs: The number of tuning runs, and of fresh ones.
        seed: Picks the runs.
        **execution: See ``Execution``.
    """
    setting, by_label = Setting(env_id, env_kwargs), labelled(agents)
    seed = checks.whole("seed", seed, 0)
    grid = {name: tidy_values(name, values) for name, values in (grid or {}).items()}
    searches = {label: _search(label, agent, grid) for label, agent in by_label.items()}
    for name in grid.keys() - {name for search in searches.values() for name in search.grid}:
        raise ValueError(f"none of the agents has a parameter {name!r} that is free to tune")

    def candidate(label: str, values: Mapping[str, Any]) -> str | Factory:
        agent = by_label[label]
        return searches[label].spec(values) if isinstance(agent, str) else partial(agent, **values)

    plan = {}
    for label, search in searches.items():
        tried = {spec: candidate(label, values) for spec, values in search.candidates().items()}
        plan[f"search: {label}"] = jobs_for(setting, tried, n_runs, tuning_seed(seed), 1)
    parts = run(plan, execution)
    chosen = {
        label: candidate(label, search.choose(parts[f"search: {label}"]).parameters)
        for label, search in searches.items()
    }
    parts |= run({"fresh": jobs_for(setting, chosen, n_runs, seed)}, execution)
    settings = {**setting.describe(), "n_runs": int(n_runs), "seed": seed}
    settings["searches"] = {label: search._asdict() for label, search in searches.items()}
    return Tuning(plain(settings), parts)


def _search(label: str, agent: str | Factory, grid: Grid) -> Search:
    usual: Grid = {}
    fixed: Mapping[str, Any] = {}
    if not isinstance(agent, str):
        base, free = label, checks.parameter_names(agent, but=["n_arms", "seed"])
        if checks.takes_any_keyword(agent):
            free = list(grid)
    else:
        name, fixed = parse_spec(agent)
        base = format_spec(known_agent(name), fixed)
        if name in ONLINE:  # any parameter but the classic agents' may be one of SB3's
            classic = {key for cls in AGENTS.values() for key in cls.defaults()}
            usual, free = _ONLINE_GRID, [key for key in grid if key not in classic]
        elif name == META:
            free = ["deterministic", "floor"]
        else:
            usual, free = AGENTS[name].grid, list(AGENTS[name].defaults())
    axes = {key: values for key, values in grid.items() if key in free and key not in fixed}
    axes = axes or {key: values for key, values in usual.items() if key not in fixed}
    size = math.prod(map(len, axes.values()))
    checks.whole(f"the number of candidates for {label}", size, 1, MAX_CANDIDATES)
    return Search(base, axes)
