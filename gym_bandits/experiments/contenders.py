"""Turns specs and users' factories into something that the runner can play."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from agents import AGENTS, Agent
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.envs.single import info_of_run
from gym_bandits.envs.world import World
from gym_bandits.experiments.specs import parse_spec

ONLINE = ("ppo", "a2c", "dqn", "recurrent-ppo")
META = "meta"
FIXED = "uniform"  # a trial's fair coin, an A/B test's fixed split

Factory = Callable[..., Any]
Agents = str | Iterable[str] | Mapping[str, str | Factory]
"""Specs, or ``{label: spec or factory}``. A factory is called as ``factory(n_arms=, seed=)``."""


@dataclass(frozen=True)
class Contender:
    """An agent in a comparison.

    Attributes:
        factory: Makes the agent.
        kind: "block" agents take ``n_runs``. "single" ones have ``act`` and ``update`` for one
            run. "episode" ones own their loop, in ``play(env)``.
        observation: The observation it gets unless one is asked for; None is the env's default.
        spec: Its spec; None for a factory.
    """

    factory: Factory
    kind: Literal["block", "single", "episode"]
    observation: str | None = None
    spec: str | None = None

    def block(self, n_arms: int, seeds: Ints) -> Any:
        """Return an agent for a block of runs."""
        if self.kind == "block":
            return self.factory(n_arms=n_arms, n_runs=len(seeds), seed=seeds)
        return _OneEach([self.factory(n_arms=n_arms, seed=seed) for seed in seeds.tolist()])


class _OneEach:
    """A block made of one plain agent for each run."""

    def __init__(self, agents: list[Any]) -> None:
        self._agents = agents

    def act(self, observations: Floats) -> list[Any]:
        return [agent.act(obs) for agent, obs in zip(self._agents, observations, strict=True)]

    def probabilities(self) -> Floats:
        return np.array([agent.probabilities() for agent in self._agents])

    def update(self, actions: Any, rewards: Floats, info: dict[str, Any]) -> None:
        for run, agent in enumerate(self._agents):
            agent.update(actions[run], rewards.item(run), info_of_run(info, run))


def known_agent(name: str) -> str:
    """Return ``name`` if a spec may start with it."""
    return checks.one_of("the agent", name, [*sorted(AGENTS), *ONLINE, META])


def suitable_agents(world: World) -> list[str]:
    """Return the names of the classic agents that can play a world."""
    return [
        name
        for name, cls in sorted(AGENTS.items())
        if (world.binary or not cls.bounded) and not (world.batched and cls.unfit_for_batches)
    ]


def labelled(agents: Agents) -> dict[str, str | Factory]:
    """Return agents by label. A spec is its own label."""
    if isinstance(agents, Mapping):
        by_label = {str(label): agent for label, agent in agents.items()}
    else:
        by_label = {}
        for spec in [agents] if isinstance(agents, str) or not np.iterable(agents) else agents:
            if not isinstance(spec, str):
                raise ValueError(
                    f"agents must be specs such as 'ucb1', or {{label: factory}}; got {spec!r}"
                )
            if spec in by_label:
                raise ValueError(f"the agent {spec!r} is given twice")
            by_label[spec] = spec
    if not by_label:
        raise ValueError("give at least one agent")
    return by_label


def with_fixed_split(agents: Agents) -> dict[str, str | Factory]:
    """Return agents by label, after the fixed split that they are measured against."""
    by_label = labelled(agents)
    if by_label.get(FIXED, FIXED) != FIXED:
        raise ValueError(f"the label {FIXED!r} is kept for the fixed split")
    return {FIXED: FIXED, **by_label}


def contender(agent: str | Factory, world: World) -> Contender:
    """Resolve a spec or a factory, and check that it can play this world."""
    spec = agent if isinstance(agent, str) else None
    factory = _factory_of(agent) if isinstance(agent, str) else agent
    if not callable(factory):
        raise ValueError(f"an agent must be a spec or a factory(n_arms=, seed=), got {agent!r}")
    try:
        probe = factory(n_arms=world.n_arms, seed=0)
    except ValueError as error:
        raise ValueError(f"{spec}: {error}" if spec else str(error)) from error
    name = spec or type(probe).__name__
    if isinstance(probe, Agent) and probe.n_arms != world.n_arms:
        raise ValueError(f"{name} has {probe.n_arms} arms, and the env {world.n_arms}")
    wish = getattr(probe, "observation", None)
    observation = wish if isinstance(wish, str) else None
    if hasattr(probe, "play"):
        return Contender(factory, "episode", observation, spec)
    needed = ["probabilities" if world.batched else "act", "update"]
    if not all(hasattr(probe, method) for method in needed):
        raise ValueError(f"{name} needs the methods {' and '.join(needed)} to play this env")
    if world.batched and getattr(probe, "unfit_for_batches", None):
        raise ValueError(f"{name} cannot split a batch: {probe.unfit_for_batches}")
    cls = factory.func if isinstance(factory, partial) else factory
    if cls in AGENTS.values() or getattr(cls, "name", None) == META:
        return Contender(factory, "block", observation or "constant", spec)
    return Contender(factory, "single", observation, spec)


def _factory_of(spec: str) -> Factory:
    name, parameters = parse_spec(spec)
    if known_agent(name) in AGENTS:
        checks.known_parameters(name, parameters, AGENTS[name].defaults())
        return partial(AGENTS[name], **parameters)
    from gym_bandits import sb3  # loads torch

    if name in ONLINE:
        for taken in {"seed", "n_arms", "algorithm"} & set(parameters):
            raise ValueError(f"{spec}: each run sets {taken}, so a spec cannot")
        return sb3.online(name, **parameters)
    checks.known_parameters(name, parameters, sb3.MetaAgent.defaults())
    # The content travels with the job, since a worker may not see the file.
    return partial(sb3.MetaAgent, **{**parameters, "path": policy_content(parameters)})


def policy_content(parameters: Mapping[str, Any]) -> bytes:
    """Return the file that a meta spec names."""
    if "path" not in parameters:
        raise ValueError("meta needs a saved policy: meta:path=policy.zip")
    return Path(str(parameters["path"])).expanduser().read_bytes()
