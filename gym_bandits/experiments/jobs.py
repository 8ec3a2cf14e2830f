"""A job is one agent's runs in one env. This module plays a block of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.envs.single import SingleEnv, Step
from gym_bandits.envs.vector import VectorEnv
from gym_bandits.envs.world import World
from gym_bandits.experiments.contenders import Agents, Contender, contender, labelled
from gym_bandits.experiments.results import CURVES, Result
from gym_bandits.experiments.seeds import block_seeds
from gym_bandits.experiments.setting import Setting
from gym_bandits.experiments.tally import Tally

CURVE_POINTS = 1000
MAX_CURVE_POINTS = 10**7
_BLOCK_VALUES = 2**21  # the numbers that a block's runs may keep between them


@dataclass(frozen=True)
class Played:
    """A block that has just been played."""

    world: Any
    agent: Any
    contender: Contender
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


def play(env: VectorEnv, agent: Any, seeds: Ints, score: Callable[[Floats], None] | None) -> None:
    """The loop: one episode of a block of runs."""
    obs, _ = env.reset(seed=seeds)
    batched = env.world.batched
    for _ in range(env.world.n_steps):
        actions = agent.probabilities() if batched else agent.act(obs)
        obs, rewards, _, _, info = env.step(actions)
        if score is not None:
            score(rewards)
        agent.update(actions, rewards, info)


@dataclass(frozen=True)
class Job:
    """One agent's runs in one env."""

    setting: Setting
    contender: Contender
    n_runs: int
    seed: int
    curve_points: int = CURVE_POINTS
    measure: Measure | None = None

    @property
    def block_size(self) -> int:
        """The most runs played together. It never depends on the number of runs or workers."""
        most = {"block": 1000, "single": 50, "episode": 1}[self.contender.kind]
        if self.measure is not None and self.measure.passes > 10:
            most = min(most, 250)
        return runs_that_fit(self.setting.world, most)

    @property
    def values_kept(self) -> int:
        """How many numbers its result holds."""
        world = self.setting.world
        width = 3 + (0 if self.measure is None else self.measure.width(world.n_arms))
        return self.n_runs * width + 2 * len(CURVES) * min(self.curve_points, world.n_steps)

    def seconds(self, n_runs: int) -> float:
        """Guess the time that so many runs take, to weigh progress and to choose workers."""
        world = self.setting.world
        each = {"block": 2e-8 + 1e-9 * world.n_arms, "single": 1e-5, "episode": 1e-3}
        a_run = each[self.contender.kind] * (100 if world.batched else 1)
        passes = 1 if self.measure is None else self.measure.passes
        return world.n_steps * (1e-5 + a_run * n_runs * passes)

    def play(self, runs: range, advance: Callable[[float], None] = lambda _: None) -> Result:
        """Play consecutive runs, and on the way tell ``advance`` their ``seconds`` in parts."""
        seconds = self.seconds(len(runs))
        by_steps = 0 if self.measure is not None and self.measure.passes > 1 else seconds

        def tally_of(world: World) -> Tally:
            return Tally(world, self.curve_points, lambda share: advance(share * by_steps))

        instances, noises, agent_seeds = block_seeds(self.seed, runs)
        kwargs = self.setting.kwargs(instances, self.contender.observation)
        n_arms = self.setting.world.n_arms
        if self.contender.kind == "episode":
            scored = _ScoredEnv(noises.item(), tally_of, **kwargs)
            agent = self.contender.factory(n_arms=n_arms, seed=agent_seeds.item())
            agent.play(scored)
            world, tally = scored.world, scored.tally
        else:
            env = VectorEnv(len(runs), "disabled", **kwargs)
            agent = self.contender.block(n_arms, agent_seeds)
            world, tally = env.world, tally_of(env.world)
            play(env, agent, noises, tally.add)
        played = Played(world, agent, self.contender, agent_seeds)
        result = tally.result({} if self.measure is None else self.measure(played))
        advance(seconds - by_steps)
        return result


def jobs_for(
    setting: Setting,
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
        label: Job(setting, contender(agent, setting.world), n_runs, seed, curve_points, measure)
        for label, agent in labelled(agents).items()
    }


class _ScoredEnv(SingleEnv):
    """One run's env, for an agent that owns its loop. Only the first episode counts."""

    def __init__(self, seed: int, tally_of: Callable[[World], Tally], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seed, self._shortcut = seed, None
        self._scoring, self._started = True, False
        self.tally = tally_of(self.world)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        """Start the run's own episode, whatever the seed; after it, further ones."""
        if self._started and self._scoring:
            raise ValueError("the agent reset the env in the middle of the episode that is scored")
        return super().reset(seed=self._seed if self._scoring else None)

    def step(self, action: Any) -> Step:
        """Play a step, and score it if it belongs to the first episode."""
        step = super().step(action)
        if self._scoring:
            self.tally.add(np.array([step[1]]))
            self._scoring, self._started = not step[2], True
        return step
