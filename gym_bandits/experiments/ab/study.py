"""``analyse_ab``: read the counts so far, and simulate the traffic to come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.experiments.ab.evidence import (
    Evidence,
    analyse_counts,
    comparable_rates,
    never_shown_with,
    null_gains,
)
from gym_bandits.experiments.config import StudyConfig, from_json
from gym_bandits.experiments.study import Study
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.identity import plain
from gym_bandits.run.jobs import Played, jobs_for
from gym_bandits.run.registry import FIXED, Agents, with_fixed_split
from gym_bandits.run.results import Results
from gym_bandits.run.runner import Execution, run
from gym_bandits.stats.estimate import Estimate, ratio
from gym_bandits.stats.picks import picks_best
from gym_bandits.worlds.ab_test import MAX_BATCHES, MAX_VISITORS

if TYPE_CHECKING:
    from gym_bandits.data import Counts

_NULL_RUNS = 2000
_NULL_CELLS = 2 * 10**7  # a very large table gets fewer runs


@dataclass(frozen=True)
class _Pick:
    """Whether the variant with the best observed rate at the end is the best."""

    passes = 1

    def width(self, n_arms: int) -> int:
        return 1

    def __call__(self, played: Played) -> dict[str, Floats]:
        world = played.world
        return {
            "picks_best": picks_best(ratio(world.conversions, world.visitors), world.true_means)
        }


@dataclass(frozen=True, kw_only=True)
class CountsRead:
    """The counts by period and variant, how they were read, and the control's index."""

    names: tuple[str, ...]
    visitors: tuple[tuple[int, ...], ...]
    conversions: tuple[tuple[int, ...], ...]
    note: str
    control: int


@dataclass(frozen=True, kw_only=True)
class AbConfig(StudyConfig):
    """What ``analyse_ab`` was asked for."""

    names: tuple[str, ...]
    rates: tuple[float, ...]
    counts: CountsRead | None
    agents: tuple[str, ...]
    visitors: int
    batches: int
    floor: float


class AbStudy(Study[AbConfig]):
    """What the counts say, and how agents would do if their rates were the true ones."""

    kind, config_type = "ab", AbConfig

    @property
    def results(self) -> Results:
        """The agents' results over the coming traffic."""
        return self.parts["coming traffic"]

    @cached_property
    def evidence(self) -> Evidence:
        """Rates, lifts and chances of being best."""
        return analyse_counts(*self._counts())

    @property
    def next_split(self) -> Floats:
        """Each variant's share of the next batch: Thompson sampling with a floor."""
        floor, chances = self.config.floor, self.evidence.chances
        return floor + (1 - len(chances) * floor) * chances

    @property
    def most_gain(self) -> float:
        """The conversions that always showing the best variant would gain over a fixed split."""
        rates = np.array(self.config.rates)
        return float((rates.max() - rates).mean()) * self.config.visitors

    @cached_property
    def null_gains(self) -> Floats:
        """``most_gain`` in simulated tests of this size whose variants are identical."""
        counts = self._counts()
        n_runs = min(max(_NULL_CELLS // counts[0].size, 100), _NULL_RUNS)
        gains = null_gains(*counts, n_runs, self.config.seed)
        return gains * self.config.visitors

    def gain(self, agent: str) -> Estimate:
        """Return an agent's expected conversions beyond the fixed split's."""
        return self.results[FIXED].minus(self.results[agent])

    @property
    def counts(self) -> CountsRead:
        """The counts that were read."""
        if self.config.counts is None:
            raise ValueError("this study has rates but no counts")
        return self.config.counts

    def _counts(self) -> tuple[Ints, Ints, int]:
        counts = self.counts
        return np.array(counts.visitors), np.array(counts.conversions), counts.control


def analyse_ab(
    counts: "Counts | None" = None,
    rates: Sequence[float] | None = None,
    agents: Agents | None = None,
    *,
    control: str | None = None,
    visitors: int = 100_000,
    batches: int = 20,
    floor: float | None = None,
    n_runs: int = 1000,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> AbStudy:
    """Answer from counts, or from rates alone.

    Args:
        counts: From ``gym_bandits.data.read_counts``.
        rates: The variants' conversion rates, in place of counts.
        agents: As for ``compare``. The fixed split, "uniform", is always among them. Each starts
            the coming traffic knowing nothing.
        control: The name of the control: by default "control" if there is one, else the first.
        visitors: The traffic to come.
        batches: How often it is reallocated.
        floor: Any variant's least share of the next batch: 0.2/K unless given.
        n_runs: The number of runs.
        seed: Picks the runs.
        **execution: See ``Execution``.
    """
    if (counts is None) == (rates is None):
        raise ValueError("give either counts or rates")
    read: CountsRead | None = None
    if counts is not None:
        index = _control(counts, control)
        rates = comparable_rates(counts.visitors, counts.conversions, index).tolist()
        read = from_json(CountsRead, plain({**vars(counts), "control": index}))
    elif control is not None:
        raise ValueError("a control needs counts; with rates alone it is the first")
    means = checks.per_arm("rates", rates, 0, 1)
    visitors = checks.whole("visitors", visitors, 1, MAX_VISITORS)
    batches = checks.whole("batches", batches, 1, min(visitors, MAX_BATCHES))
    usual = float(f"{0.2 / len(means):.3g}")
    floor = checks.number("floor", usual if floor is None else floor, 0, 1 / len(means))
    if agents is None:
        floored = [f"thompson:floor={floor}"] if floor else []
        agents = [*floored, "thompson", "epsilon-greedy:epsilon=0.1"]
    kwargs = {"means": means, "names": counts and counts.names}
    env = EnvConfig("ABTest-Batched-v0", {**kwargs, "horizon": visitors, "n_batches": batches})
    jobs = jobs_for(env, with_fixed_split(agents), n_runs, seed, measure=_Pick())
    config = AbConfig(
        names=env.world.arm_names,
        rates=tuple(means.tolist()),
        counts=read,
        agents=tuple(jobs),
        visitors=visitors,
        batches=batches,
        floor=floor,
        n_runs=int(n_runs),
        seed=int(seed),
    )
    return AbStudy(config, run(config, {"coming traffic": jobs}, execution))


def _control(counts: "Counts", name: str | None) -> int:
    """Return the control's index, and check that every variant can be compared with it."""
    names = [each.casefold() for each in counts.names]
    if name is not None and name.casefold() not in names:
        checks.one_of("the control", name, counts.names)
    wanted = "control" if name is None else name.casefold()
    index = names.index(wanted) if wanted in names else 0
    for k in np.flatnonzero(never_shown_with(counts.visitors, index)):
        raise ValueError(
            f"{counts.names[k]!r} shares no period with the control {counts.names[index]!r}, so "
            "they cannot be compared within periods; --period-column '' pools the counts"
        )
    return index
