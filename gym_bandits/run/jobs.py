"""A job is one agent's runs in one env. This module plays a block of them."""

from dataclasses import dataclass
from typing import Any, Protocol

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.progress import Advance, ignore
from gym_bandits.run.adapters import AgentSpec, observation_of
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.loop import play
from gym_bandits.run.own_loop import ScoredEnv
from gym_bandits.run.registry import Agents, labelled, resolve
from gym_bandits.run.results import CURVES, Result
from gym_bandits.run.scoring import Tally
from gym_bandits.run.seeds import block_seeds
from gym_bandits.worlds import World

CURVE_POINTS = 1000
MAX_CURVE_POINTS = 10**7
_BLOCK_VALUES = 2**21  # the numbers that a block's runs may keep between them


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


def runs_that_fit(world: World, most: int) -> int:
    """Return how many of a world's runs, up to ``most``, make a block of modest memory."""
    return max(min(most, _BLOCK_VALUES // world.values_per_run()), 1)


@dataclass(frozen=True)
class Job:
    """One agent's runs in one env."""

    env: EnvConfig
    agent: AgentSpec
    n_runs: int
    seed: int
    curve_points: int = CURVE_POINTS
    measure: Measure | None = None

    @property
    def passes(self) -> float:
        """Roughly how many times over a block is played."""
        return 1 if self.measure is None else self.measure.passes

    @property
    def block_size(self) -> int:
        """The most runs played together. It never depends on the number of runs or workers."""
        most = min(self.agent.block_size, 250) if self.passes > 10 else self.agent.block_size
        return runs_that_fit(self.env.world, most)

    @property
    def values_kept(self) -> int:
        """How many numbers its result holds."""
        world = self.env.world
        width = 3 + (0 if self.measure is None else self.measure.width(world.n_arms))
        return self.n_runs * width + 2 * len(CURVES) * min(self.curve_points, world.n_steps)

    def seconds(self, n_runs: int) -> float:
        """Guess the time that so many runs take, to weigh progress and to choose workers."""
        world = self.env.world
        decision = self.agent.seconds_per_decision + 5e-10 * world.n_arms
        per_step = decision * (200 if world.batched else 1) * n_runs * self.passes
        return world.n_steps * (1e-7 + per_step)

    def play(self, runs: range, advance: Advance = ignore) -> Result:
        """Play consecutive runs, and on the way tell ``advance`` their ``seconds`` in parts."""
        seconds = self.seconds(len(runs))
        instances, noises, agent_seeds = block_seeds(self.seed, runs)
        agents = self.agent.build(self.env.world.n_arms, agent_seeds)
        if self.agent.owns_its_loop(agents):
            results = []
            for i, agent in enumerate(agents):
                one = slice(i, i + 1)
                results.append(self._let_play(agent, instances[one], noises[i], agent_seeds[one]))
                advance(seconds / len(runs))
            return Result.join(results)
        world = self.env.new_world(instances)
        world.reset(noises)
        tally = Tally(world, self.curve_points)
        player = self.agent.player(agents, world, self.env.observation)
        with self.agent.explaining_errors(agents, world):
            play(world, player, tally, lambda share: advance(share * seconds / self.passes))
        result = self._result(tally, Played(world, agents, self, agent_seeds))
        advance(seconds * (1 - 1 / self.passes))
        return result

    def _let_play(self, agent: Any, instances: Ints, noise: int, agent_seeds: Ints) -> Result:
        kwargs = {"observation": observation_of(agent), **self.env.kwargs(instances)}
        env = ScoredEnv(int(noise), self.curve_points, **kwargs)
        agent.play(env)
        env.check_finished()
        return self._result(env.tally, Played(env.finished_world, [agent], self, agent_seeds))

    def _result(self, tally: Tally, played: Played) -> Result:
        return tally.result({} if self.measure is None else self.measure(played))


def jobs_for(
    env: EnvConfig,
    agents: Agents,
    n_runs: int,
    seed: int,
    curve_points: int = CURVE_POINTS,
    measure: Measure | None = None,
) -> dict[str, Job]:
    """Check a comparison's arguments, and return each agent's job by label."""
    n_runs = checks.whole("the number of runs", n_runs, 1, checks.MAX_RUNS)
    seed = checks.whole("seed", seed, 0)
    curve_points = checks.whole("curve_points", curve_points, 1, MAX_CURVE_POINTS)
    return {
        label: Job(env, resolve(label, agent, env), n_runs, seed, curve_points, measure)
        for label, agent in labelled(agents).items()
    }
