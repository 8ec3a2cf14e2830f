"""An env with its arguments, from which any run's world can be made."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from gym_bandits.core import checks
from gym_bandits.core.arrays import Ints
from gym_bandits.core.generators import generator_states, seeded_generators
from gym_bandits.core.problem import Problem, observation_width
from gym_bandits.core.scale import Rewards, Scale
from gym_bandits.envs.episodes import Episodes, parameters_of, redrawing, world_class
from gym_bandits.run.foreign import ExpectedRewards, ForeignWorld, check_env, inner_world
from gym_bandits.run.masks import mask_reader
from gym_bandits.run.pilot import Pilot, run_pilot
from gym_bandits.run.results import MEASURES
from gym_bandits.run.specs import imported
from gym_bandits.worlds import World

Env = str | Callable[..., gym.Env[Any, Any]]
"""An id, ``module:Id``, or a function that returns a new env."""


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
        self._draws_instances = _is_drawn(self.world)
        self._kwargs |= self.world.loaded_arguments()
        self.problem: Problem = self.world.problem
        # Wide contexts make decisions slow, and more runs would not make up for a short log.
        if (self.problem.is_contextual and self.problem.n_features > 30) or self.problem.is_replay:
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
        return run_pilot(self.new_world, self.world)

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
            return Rewards(self.scale, self.problem.noise, self.problem.binary)
        return Rewards(self.scale, self._pilot.noise, self._pilot.binary)

    def generators(self, noises: Ints) -> AbstractContextManager[Any]:
        """Return a context in which a block's run has the global generators, if it uses them."""
        return seeded_generators(int(noises[0])) if self.uses_global_generators else nullcontext()

    @property
    def observation_width(self) -> int:
        """The numbers in the env's own observation."""
        problem = self.problem
        return observation_width(
            self.observation or problem.observation, problem.n_arms, problem.n_features
        )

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
        return Episodes(len(instances), **self.kwargs(instances)).world


class ForeignEnvConfig(EnvConfig):
    """Any other env, and ours under wrappers, played through Gymnasium's interface."""

    usual_runs = 100

    def __init__(
        self,
        env: EnvSpec | Callable[..., Any],
        env_kwargs: Mapping[str, Any],
        horizon: int | None,
        expected_rewards: ExpectedRewards | None,
    ) -> None:
        self.given, self.observation = dict(env_kwargs), None
        self._kwargs, self._draws_instances = self.given, False
        if isinstance(env, EnvSpec):
            self.env_id, self._make = env.id, _maker(env)
            if "world" in env.kwargs:
                own = EnvConfig(env.id, env_kwargs)
                self._kwargs, self._draws_instances = own._kwargs, own._draws_instances
        else:
            function = env.func if isinstance(env, partial) else env
            self.env_id, self._make = getattr(function, "__name__", "your env"), env
            self._draws_instances = (
                "instance" in checks.parameter_names(env) and "instance" not in self.given
            )
        with seeded_generators(0):
            untouched = generator_states()
            self._examine(env, horizon, expected_rewards)
            self.uses_global_generators = generator_states() != untouched

    def _examine(self, env: Any, horizon: int | None, expected_rewards: Any) -> None:
        """Make one env to describe it, and play the pilot."""
        try:
            first = self._make(**self.kwargs(0))
        except (TypeError, gym.error.Error) as error:
            raise ValueError(f"cannot make {self.env_id}: {error}") from error
        check_env(first)
        self.observation_space = first.observation_space
        self._spec = first.unwrapped.spec and gym.registry.get(first.unwrapped.spec.id)
        self._horizon = checks.whole(
            "horizon", horizon or _horizon_of(first), 1, checks.MAX_HORIZON
        )
        self._expected_rewards = expected_rewards
        self._read_mask = mask_reader(first)
        self.world = ForeignWorld([first], self._horizon, expected_rewards, self._read_mask)
        self.problem = self.world.problem
        if not isinstance(env, EnvSpec) and first.unwrapped.spec is not None:
            self.env_id = f"{first.unwrapped.spec.id} from {self.env_id}".removesuffix(
                " from <lambda>"
            )
        self.env_id = self.env_id.replace("<lambda>", type(first.unwrapped).__name__)
        inner = inner_world(first)
        self._inner_problem = inner and inner.problem
        if (
            inner is not None
            and not self._draws_instances
            and not isinstance(env, EnvSpec)
            and _is_drawn(inner)
        ):
            note = self.problem.note + (
                " All runs meet the same bandit. For a new one in each, give the env's function a "
                "parameter named instance, and pass it on to gym.make."
            )
            self.problem = replace(self.problem, note=note)
        _ = self._pilot
        first.close()

    @cached_property
    def world(self) -> World:
        """One run's world, which answers questions about the env."""
        with self.generators(instances := np.zeros(1, dtype=np.int64)):
            world = self.new_world(instances)
        world.close()
        return world

    @property
    def unwrapped_problem(self) -> Problem:
        """That of our world under the wrappers, if there is one."""
        return self._inner_problem or self.problem

    def new_world(self, instances: Ints) -> World:
        """Return the world of the runs with these instances."""
        if self._spec is not None:  # a worker has not run the script that registered the id
            gym.registry[self._spec.id] = self._spec
        envs = [self._make(**self.kwargs(instance)) for instance in instances.tolist()]
        return ForeignWorld(envs, self._horizon, self._expected_rewards, self._read_mask)


def env_config(
    env: Env,
    env_kwargs: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    expected_rewards: ExpectedRewards | None = None,
) -> EnvConfig:
    """Return the quickest way to play what ``gym.make`` or a function gives."""
    found, kwargs = _found(env), dict(env_kwargs or {})
    if expected_rewards is not None and not callable(expected_rewards):
        expected_rewards = partial(_constant, checks.per_arm("expected_rewards", expected_rewards))
    if horizon is not None:
        horizon = checks.whole("horizon", horizon, 1)
    is_bare = isinstance(found, EnvSpec) and not (
        found.additional_wrappers or found.max_episode_steps or expected_rewards
    )
    if is_bare and "world" in found.kwargs:
        if horizon is not None and "horizon" in parameters_of(found.kwargs["world"]):
            kwargs.setdefault("horizon", horizon)
        ours = EnvConfig(found.id, kwargs)
        if horizon in (None, ours.world.horizon):
            return ours
        if "n_patients" in ours.world.parameters:
            raise ValueError(
                f"the length of {found.id} is its n_patients: give that in place of horizon"
            )
    return ForeignEnvConfig(found, kwargs, horizon, expected_rewards)


def _constant(means: Any, env: Any) -> Any:
    return means


def _is_drawn(world: World) -> bool:
    """Return whether a bandit's instance is left to be drawn."""
    picked = [world.parameters.get(name) for name in ("means", "weights", "instance")]
    return "instance" in world.parameters and not world.redraw and all(x is None for x in picked)


def _found(env: Any) -> Any:
    """Return the spec of an id, or the function that makes the env."""
    if isinstance(env, type) and issubclass(env, World):
        raise ValueError(
            f'give {env.__name__} an id first: gym_bandits.register("Mine-v0", {env.__name__})'
        )
    if callable(env):
        return env
    if not isinstance(env, str):
        raise ValueError(
            "the env must be an id or a function that returns a new env, such as "
            f"lambda: gym.make(...); got {type(env).__name__}"
        )
    module, _, name = env.rpartition(":")
    if module:
        import_module(module)
    if name in gym.registry:
        return gym.registry[name]
    if (module or "." in name) and "-" not in name:
        return imported(env.replace(":", "."))
    if versions := [each for each in gym.registry if each.split("-v")[0] == name.split("-v")[0]]:
        raise ValueError(f"there is no env {name!r}, but there is {', '.join(versions)}")
    ours = ", ".join(env_id for env_id, spec in gym.registry.items() if "world" in spec.kwargs)
    raise ValueError(
        f"the env id must be one of {ours}, or another package's, as module:Id; got {env!r}"
    )


def _maker(spec: EnvSpec) -> Callable[..., Any]:
    """Return what ``gym.make`` does for an id, with its classes at hand for workers."""
    wrappers = [(load_env_creator(w.entry_point), w.kwargs or {}) for w in spec.additional_wrappers]
    creator: Any = spec.entry_point
    creator = load_env_creator(creator) if isinstance(creator, str) else creator
    bare = replace(
        spec,
        entry_point=creator,
        additional_wrappers=(),
        disable_env_checker=True,
    )

    def make(**kwargs: Any) -> Any:
        env: Any = gym.make(bare, **kwargs)
        for wrapper, arguments in wrappers:
            env = wrapper(env=env, **arguments)
        return env

    return make


def _horizon_of(env: Any) -> int:
    """Return the length of an episode, where the env declares one."""
    inner, lengths = inner_world(env), []
    while isinstance(env, gym.Wrapper):
        if isinstance(env, gym.wrappers.TimeLimit):
            lengths.append(env._max_episode_steps)
        env = env.env
    if inner is not None:
        lengths.append(inner.problem.n_steps)
    if min(lengths, default=1) == 1:
        raise ValueError(
            "the env does not say how long a run is: give horizon, the pulls per run (--horizon N)"
        )
    return min(lengths)
