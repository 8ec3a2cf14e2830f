"""A job is one agent's runs in one env. This module plays a block of them."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.generators import generator_states
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.progress import Advance, ignore
from gym_bandits.core.rules import Rule, collecting
from gym_bandits.run.adapters import AgentSpec
from gym_bandits.run.curves import Curves
from gym_bandits.run.decisions import Recorder, n_features_kept
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.foreign import closing
from gym_bandits.run.interface import observation_of
from gym_bandits.run.loop import Loop, Player
from gym_bandits.run.narrowing import copy_runs
from gym_bandits.run.own_loop import ScoredEnv, ScoredForeignEnv
from gym_bandits.run.registry import Agents, labelled, resolve
from gym_bandits.run.results import CURVES, Result
from gym_bandits.run.scoring import Tally
from gym_bandits.run.seeds import block_seeds
from gym_bandits.worlds import World

TOTALS = Curves(1, arms=False)
MAX_BY_ARM = 5 * 10**7  # numbers by run and arm in a comparison, beyond which none are kept
_BLOCK_VALUES = 2**21  # the numbers that a block's runs may keep between them
_LONG_RUN = 5000  # steps, from which blocks are smaller, so that cores can share one agent's runs
_SETTING_UP = threading.RLock()  # users' `start` and `configure` need not be safe in threads


@dataclass(frozen=True)
class Played:
    """A block that has just been played."""

    world: Any
    agents: Any
    job: "Job"
    agent_seeds: Ints


class Measure(Protocol):
    """Reads more arrays off a played block, each with the run as its first axis."""

    @property
    def passes(self) -> float:
        """Roughly how many times over it plays the block."""

    def width(self, n_arms: int) -> int:
        """Return the most numbers that it keeps of a run."""

    def __call__(self, played: Played) -> dict[str, Floats]:
        """Return the arrays by name."""


def _advance_by_share(advance: Advance, seconds: float, share: float) -> None:
    advance(share * seconds)


class _SharedGeneratorError(Exception):
    """The agents of a block use a global generator, so each run must have that to itself."""


def _watch(untouched: Any, advance: Advance, seconds: float) -> None:
    if generator_states() != untouched:
        raise _SharedGeneratorError
    advance(seconds)


def runs_that_fit(world: World, agent: AgentSpec, most: int) -> int:
    """Return how many of a world's runs, up to ``most``, make a block of modest memory."""
    size = max(world.values_per_run(), agent.values_per_run // 2)
    return max(min(most, agent.most_runs, _BLOCK_VALUES // size), 1)


@dataclass(frozen=True)
class Job:
    """One agent's runs in one env."""

    env: EnvConfig
    agent: AgentSpec
    n_runs: int
    seed: int
    curves: Curves
    measure: Measure | None = None

    @property
    def title(self) -> str:
        """What messages call it."""
        return self.agent.name

    @property
    def passes(self) -> float:
        """Roughly how many times over a block is played."""
        return 1 if self.measure is None else self.measure.passes

    @property
    def block_size(self) -> int:
        """The most runs played together. It never depends on the number of runs or workers."""
        most = 1 if self.env.uses_global_generators else self.agent.block_size
        most = min(most, self.env.most_runs)
        # At a power of two, the arms' rows would collide in the processor's cache.
        if self.passes > 10 or self.env.problem.n_steps >= _LONG_RUN:
            most = min(most, 250 if self.passes > 10 else 504)
        return runs_that_fit(self.env.world, self.agent, most)

    @property
    def values_kept(self) -> int:
        """How many numbers its result holds."""
        world = self.env.world
        width = 3 + (0 if self.measure is None else self.measure.width(world.n_arms))
        n_points = len(self.curves.marks(world.problem.n_steps))
        width += 2 * n_points if self.curves.by_run else 0
        if self.curves.decisions:
            masks = world.n_arms // 8 * world.problem.has_masks
            width += world.problem.n_steps * (3 + n_features_kept(world.problem) + masks)
        return self.n_runs * width + 2 * len(CURVES) * n_points

    def seconds(self, n_runs: int) -> float:
        """Guess the time that so many runs take, to weigh progress and to choose workers."""
        world = self.env.world
        decision = (
            self.agent.seconds_per_decision + self.env.seconds_per_pull + 5e-10 * world.n_arms
        )
        decision += (
            2e-10 * self.agent.values_per_run
            if world.n_features and not world.problem.is_batched
            else 0
        ) + 5e-9 * world.problem.n_features * bool(world.problem.arm_features)
        per_step = decision * (200 if world.problem.is_batched else 1) * n_runs * self.passes
        return world.problem.n_steps * (1e-7 + per_step)

    def play(self, runs: range, advance: Advance = ignore) -> Result:
        """Play consecutive runs, and on the way tell ``advance`` their ``seconds`` in parts."""
        seeds, agent = block_seeds(self.seed, runs), self.agent
        with self.env.generators(seeds[1], agent.is_plain):
            if not agent.is_plain or agent.is_batched or len(runs) == 1:
                return self._build_and_play(seeds, advance)
            with suppress(_SharedGeneratorError):
                return self._build_and_play(seeds, partial(_watch, generator_states(), advance))
        return Result.join(self.play(range(run, run + 1), advance) for run in runs)

    def _build_and_play(self, seeds: tuple[Ints, Ints, Ints], advance: Advance) -> Result:
        with _SETTING_UP:
            agents = self.agent.build(self.env.problem.n_arms, seeds[2])
            scaled = self.agent.scale_defaults(agents, self.env)
        advance(0)
        return replace(self._play(agents, *seeds, advance), scaled=scaled)

    def _play(
        self, agents: Any, instances: Ints, noises: Ints, agent_seeds: Ints, advance: Advance
    ) -> Result:
        seconds = self.seconds(len(noises))
        if self.agent.owns_its_loop(agents):
            results = []
            for i, agent in enumerate(agents):
                one = slice(i, i + 1)
                results.append(self._let_play(agent, instances[one], noises[one], agent_seeds[one]))
                advance(seconds / len(noises))
            return Result.join(results)
        world, tally, loop = self._set_up(agents, instances, noises)
        with closing(world), self.agent.explaining_errors(agents, world):
            played = Played(world, agents, self, agent_seeds)
            report = partial(_advance_by_share, advance, seconds / self.passes)
            t = loop.play(report, may_narrow=self._can_narrow(played))
            while t < world.problem.n_steps:
                t = self._play_survivors(played, tally, instances, noises, t, report)
        result = self._result(tally, played, loop.player)
        advance(seconds * (1 - 1 / self.passes))
        return result

    def _can_narrow(self, played: Played) -> bool:
        """Return whether all that a run holds is sure to be in arrays that can be moved."""
        world, agents = played.world, played.agents
        if self.curves.decisions:
            return False
        if not (self.is_compiled and world.problem.delta and is_ours(type(world))):
            return False
        is_plain = not world.problem.delay or world.single_outcomes is not None
        return is_plain and is_ours(agents.configure) and agents.observation in (None, "context")

    def _play_survivors(
        self, whole: Played, tally: Tally, instances: Ints, noises: Ints, t: int, advance: Advance
    ) -> int:
        """Play the runs that have not stopped in a block of their own, and put them back."""
        runs = np.flatnonzero(~whole.world.result.done)
        with _SETTING_UP:
            agents = self.agent.build(whole.world.n_arms, whole.agent_seeds[runs])
        world, _, loop = self._set_up(agents, instances[runs], noises[runs], tally)
        pairs = [(whole.agents.state, agents.state), (whole.world.result, world.result)]
        pairs += [(a.state, b.state) for a, b in zip(whole.world.parts, world.parts, strict=True)]
        for big, small in pairs:
            copy_runs(big, small, runs, is_return=False)
        tally.follow(runs)
        t = loop.play(advance, t, may_narrow=True)
        for big, small in pairs:
            copy_runs(big, small, runs, is_return=True)
        return t

    @property
    def is_compiled(self) -> bool:
        """Whether its steps need no Python, so that threads can play them side by side."""
        return self.agent.is_compiled and not self.env.problem.is_foreign

    @property
    def kind(self) -> object:
        """Jobs of one kind nearly always have the same rules."""
        factory: Any = self.agent.factory
        layouts = [part.state.layout for part in self.env.world.parts]
        return *layouts, self.curves.decisions, factory.func, *factory.keywords

    def rules(self) -> list[Rule]:
        """Return the rules that its blocks will use, by setting one run up."""
        instances, noises, agent_seeds = block_seeds(self.seed, range(1))
        with collecting() as rules:
            self._set_up(self.agent.build(self.env.problem.n_arms, agent_seeds), instances, noises)
        return list(dict.fromkeys(rules))

    def _set_up(
        self, agents: Any, instances: Ints, noises: Ints, tally: Tally | None = None
    ) -> tuple[World, Tally, Loop]:
        with _SETTING_UP:
            world = self.env.new_world(instances)
            world.reset(noises)
        tally = tally or Tally(world, self.curves, self.agent.pull_counts(agents))
        player = self.agent.player(agents, world, self.env.observation)
        if self.curves.decisions:
            recorder = Recorder(world)
            tally.decisions = recorder.kept
            if (chances := self.agent.chances(agents, player, world)) is not None:
                player = player._replace(choose=recorder.with_chances(player.choose, chances))
        return world, tally, Loop(world, player, tally)

    def _let_play(self, agent: Any, instances: Ints, noises: Ints, agent_seeds: Ints) -> Result:
        env: Any
        if self.env.problem.is_foreign:
            world: Any = self.env.new_world(instances)
            world.reset(noises)
            env = ScoredForeignEnv(world, self.curves)
        else:
            kwargs = {"observation": observation_of(agent), **self.env.kwargs(instances)}
            env = ScoredEnv(noises.item(), self.curves, **kwargs)
        with closing(env.world):
            agent.play(env)
        env.check_finished()
        return self._result(env.tally, Played(env.finished_world, [agent], self, agent_seeds))

    def _result(self, tally: Tally, played: Played, player: Player | None = None) -> Result:
        recommended = (
            self.agent.recommendations(played.agents, player, self.env.problem)
            if self.curves.needs_counts
            else None
        )
        extra = tally.by_arm(played.world, recommended, played.agent_seeds)
        extra |= {} if self.measure is None else self.measure(played)
        return tally.result(played.world, extra)


def jobs_for(
    env: EnvConfig,
    agents: Agents,
    n_runs: int,
    seed: int,
    curves: Curves | None = None,
    measure: Measure | None = None,
    n_parts: int = 1,
) -> dict[str, Job]:
    """Check a comparison's arguments, and return each agent's job by label.

    ``n_parts`` is the number of such comparisons in the study, which share its memory.
    """
    n_runs = checks.whole("the number of runs", n_runs, 1, checks.MAX_RUNS)
    seed = checks.whole("seed", seed, 0)
    by_label, curves = labelled(agents), curves or Curves()
    if (2 * env.world.n_arms + 1) * n_runs * len(by_label) * n_parts > MAX_BY_ARM:
        curves = replace(curves, arms=False)
    return {
        label: Job(env, resolve(label, agent, env), n_runs, seed, curves, measure)
        for label, agent in by_label.items()
    }
