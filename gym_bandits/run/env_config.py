"""An env with its arguments, from which any run's world can be made."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

import gymnasium as gym

from gym_bandits.core import checks
from gym_bandits.core.arrays import Ints
from gym_bandits.core.generators import seeded_generators
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.problem import Problem, observation_width
from gym_bandits.core.scale import Rewards, Scale
from gym_bandits.core.sources import sources_of
from gym_bandits.envs.episodes import ENV_ARGUMENTS, Episodes, parameters_of, redrawing, world_class
from gym_bandits.run.identity import version_of
from gym_bandits.run.pilot import Pilot, run_pilot
from gym_bandits.run.results import MEASURES
from gym_bandits.worlds import World


class EnvConfig:
    """One of our ids, played as a compiled world. It checks the arguments.

    Attributes:
        env_id: The id, or the name of the function.
        given: The arguments that were given.
        observation: The observation that they ask for, if any.
        problem: What the env's world says of itself.
        observation_space: That of another package's env, or of ours under wrappers.
        uses_global_generators: Whether it draws from, or seeds, ``np.random`` or ``random``.
    """

    usual_runs = 1000
    most_runs = checks.MAX_RUNS  # that are played together
    seconds_per_pull = 0.0  # a rough guess, where it is slow
    uses_global_generators = False
    observation_space: gym.Space[Any] | None = None

    def __init__(self, env_id: str, env_kwargs: Mapping[str, Any] | None = None) -> None:
        self.env_id, self.given = env_id, dict(env_kwargs or {})
        defaults = gym.spec(env_id).kwargs
        # The class itself goes to workers, since they cannot import one from the main script.
        cls = world_class(defaults["world"])
        checks.known_parameters(env_id, self.given, parameters_of(cls))
        self._kwargs = {**defaults, **self.given, "world": cls}
        self.observation = self._kwargs.get("observation")
        self._draws_instances = is_drawn(self.world)
        self._kwargs |= self.world.loaded_arguments()
        self.problem: Problem = self.world.problem
        # Wide contexts make decisions slow, and more runs would not make up for a short log.
        width = self.problem.n_features / (10 if self.problem.arm_features else 1)
        if (self.problem.is_contextual and width > 30) or self.problem.is_replay:
            self.usual_runs = 100

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "world"}

    @cached_property
    def world(self) -> World:
        """One run's world, which answers questions about the env."""
        return Episodes(1, **self._kwargs).world

    @property
    def unwrapped_problem(self) -> Problem:
        """That of our world under any wrappers, which says what kind of task it is."""
        return self.problem

    @cached_property
    def _pilot(self) -> Pilot:
        return run_pilot(self.new_world, self.most_runs)

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        """The range of outcomes: as the world declares it, or as a short pilot finds it."""
        return self.problem.reward_range or self._pilot.reward_range

    @cached_property
    def scale(self) -> Scale:
        """The scale of the rewards: as the world declares it, or as a short pilot finds it."""
        return self.problem.scale or self._pilot.scale

    @cached_property
    def rewards(self) -> Rewards:
        """What is known of the rewards: as the world declares it, or as a short pilot finds it."""
        if self.problem.noise is not None:
            return Rewards(self.scale, self.problem.noise, self.problem.binary, self.problem.sigmas)
        return Rewards(self.scale, self._pilot.noise, self._pilot.binary)

    def generators(self, noises: Ints, for_agent: bool = False) -> AbstractContextManager[Any]:
        """Return a context in which a run has the global generators, if it may use them."""
        is_seeded = for_agent or self.uses_global_generators
        return seeded_generators(int(noises[0])) if is_seeded else nullcontext()

    def observation_width(self, wish: str | None) -> int:
        """Return the numbers in what an agent with this wish sees, or in each of its rows."""
        problem = self.problem
        width = problem.arm_features or problem.n_features
        return observation_width(
            self.observation or wish or problem.observation, problem.n_arms, width
        )

    @property
    def identity(self) -> Any:
        """All that its runs depend on; None if that includes users' code without a ``version``."""
        cls = type(self.world)
        users = [value for value in self.world.parameters.values() if callable(value)]
        versions = [version_of(code) for code in ([] if is_ours(cls) else [cls]) + users]
        return None if None in versions else [self.kwargs(None), sources_of(cls).digest, versions]

    @property
    def hides_rows(self) -> bool:
        """Whether a Dict or a Tuple observation holds a row of features for each arm."""
        spaces = getattr(self.observation_space, "spaces", ())
        shapes = [x.shape or () for x in (spaces.values() if isinstance(spaces, dict) else spaces)]
        are_rows = isinstance(spaces, tuple) and len(set(shapes)) == 1 and len(shapes[0]) == 1
        n_arms = self.problem.n_arms
        return (are_rows and len(shapes) == n_arms) or any(s[:-1] == (n_arms,) for s in shapes)

    def check_measure(self, measure: str | None) -> None:
        """Refuse to rank by what cannot be known of this env."""
        if measure == "total_reward" and self.problem.delta is not None:
            raise ValueError(
                "under delta, total_reward would count stopping early as losing: use identify"
            )
        if measure is None or checks.one_of("measure", measure, MEASURES) == "total_reward":
            return
        if self.problem.is_replay:
            raise ValueError(f"{measure} needs the arms' means, which a log does not have")
        if self.problem.is_foreign and not self._pilot.has_regret:
            raise ValueError(f"{measure} needs the env's means: give expected_rewards")
        if measure == "simple_regret" and not self.world.has_fixed_means:
            raise ValueError(
                "simple_regret needs one best arm, and here that depends on the context"
            )

    def redrawn(self) -> "EnvConfig":
        """Return the same env with a new bandit in each episode, where that can be asked for."""
        return EnvConfig(self.env_id, redrawing(self.env_id, self.given))

    def kwargs(self, instances: Ints | int | None) -> dict[str, Any]:
        """Return the arguments of the env of some runs."""
        return {**self._kwargs, "instance": instances} if self._draws_instances else self._kwargs

    def new_world(self, instances: Ints) -> World:
        """Return the world of the runs with these instances."""
        kwargs = self.kwargs(instances)
        own = {name: kwargs[name] for name in kwargs if name not in ("world", *ENV_ARGUMENTS)}
        return kwargs["world"](len(instances), **own)


def is_drawn(world: World) -> bool:
    """Return whether a bandit's instance is left to be drawn."""
    parameters = world.parameters
    is_given = any(parameters.get(name) is not None for name in ("means", "weights"))
    is_open = "instance" in parameters and parameters["instance"] is None and not world.redraw
    return is_open and not getattr(world, "is_given", is_given)
