"""Resolves a spec or a factory to an ``AgentSpec``, and checks that it suits the env."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gym_bandits.agents import AGENTS, Agent, SquareCB
from gym_bandits.agents.base.feedback import bounded_error
from gym_bandits.agents.families.regressors import require_sklearn
from gym_bandits.core import checks
from gym_bandits.core.declarations import Number
from gym_bandits.core.helpers import is_ours
from gym_bandits.core.problem import Problem
from gym_bandits.run import adapters
from gym_bandits.run.adapters import AgentSpec, Factory
from gym_bandits.run.batched import learns_in_step
from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.identity import SB3_LIBRARIES, digest, library_versions
from gym_bandits.run.interface import observation_of
from gym_bandits.run.specs import imported, parse_spec

ONLINE = ("ppo", "a2c", "dqn", "recurrent-ppo", "maskable-ppo")
META = "meta"
FIXED = "uniform"  # a trial's fair coin, an A/B test's fixed split

Agents = str | Factory | Iterable[str | Factory] | Mapping[str, str | Factory]
"""Specs or classes, or ``{label: spec or factory}``.

A factory is called as ``factory(n_arms=, seed=)``, and a batched one with ``n_runs`` too. It is
also given ``horizon`` and ``n_features`` if it has parameters of those names.
"""

_PUBLIC_METHODS = ("act", "update", "probabilities", "record")
_LINEAR = ("lin-epsilon-greedy", "lin-thompson", "lin-ucb")
_FORGETTING = (
    "epsilon-greedy:step_size=0.1",
    "glr-kl-ucb",
    "thompson:window=200",
    "ucb1:window=200",
)
_ADVERSARIAL = ("exp3", "tsallis-inf")
_LOGISTIC = ("logistic-thompson", "logistic-ucb")
_EXPLORING = ("eb-tci", "sequential-halving", "successive-rejects")
_USUAL = (
    "adaptive-moss",
    "epsilon-greedy",
    "kl-ucb",
    "pursuit",
    "reinforcement-comparison",
    "softmax",
    "thompson",
    "thompson-gaussian",
    "ucb1",
    "ucb1-tuned",
    FIXED,
)
_ONLINE_GRID = {"learning_rate": (0.01, 0.03, 0.1, 0.2, 0.4)}


class Definition(NamedTuple):
    """What a spec or a factory stands for, before any env is known.

    Attributes:
        target: The class or function that makes the agent.
        fixed: The arguments that it is given.
        dependencies: As in ``AgentSpec``.
    """

    target: Factory
    fixed: dict[str, Any]
    dependencies: dict[str, str] | None = None

    @property
    def agent_class(self) -> type[Agent] | None:
        """The target, if it is one of our kind of agents."""
        target = self.target
        return target if isinstance(target, type) and issubclass(target, Agent) else None

    @property
    def owns_its_loop(self) -> bool:
        """Whether the target is known to make agents with ``play``."""
        return isinstance(self.target, type) and issubclass(self.target, adapters.OwnsItsLoop)

    @property
    def is_batched(self) -> bool:
        """Whether it is a class that says so, or a function that must be given ``n_runs``."""
        if isinstance(self.target, type):
            return getattr(self.target, "batched", None) is True
        asked = inspect.signature(self.target).parameters.get("n_runs")
        return asked is not None and asked.default is asked.empty

    def scaled_defaults(self, env: EnvConfig) -> dict[str, Any]:
        """Return the defaults that the scale of an env's rewards changes."""
        if self.agent_class is None or not any(n.units for n in self._numbers().values()):
            return {}
        scaled = self.agent_class.scaled_defaults(env.rewards)
        return {name: value for name, value in scaled.items() if self.takes(name)}

    def _numbers(self) -> Mapping[str, Number]:
        return {} if self.agent_class is None else self.agent_class.declared(Number)

    def usual_grid(self, env: EnvConfig) -> Mapping[str, Sequence[Any]]:
        """Return the values that ``tune`` tries unless it is given others."""
        if self.agent_class is not None:
            grid, numbers = self.agent_class.grid, self._numbers().items()
            own = {
                name: p for name, p in numbers if p.units and p.grid and grid.get(name) == p.grid
            }
            return {**grid, **{name: p.grid_for(env.scale) for name, p in own.items()}}
        return _ONLINE_GRID if self.owns_its_loop and is_ours(self.target) else {}

    def takes(self, name: str) -> bool:
        """Return whether ``tune`` may set a parameter."""
        if name in self.fixed or name in ("n_arms", "n_runs", "seed", "horizon", "n_features"):
            return False
        pairs = () if self.agent_class is None else self.agent_class.replaces
        if any((given, name) in pairs for given in self.fixed if self.fixed[given] is not None):
            return False
        if name in checks.parameter_names(self.target):
            return True
        if self.agent_class is not None:
            return name in self.agent_class.defaults() and checks.takes_any_keyword(self.target)
        # Any parameter but the classic agents' may be one of SB3's.
        is_classic = any(name in cls.defaults() for cls in AGENTS.values())
        return checks.takes_any_keyword(self.target) and not (is_ours(self.target) and is_classic)


def named_classes() -> dict[str, Any]:
    """Return the classes that specs can name. Those in ``AGENTS`` can also be saved."""
    return {SquareCB.name: SquareCB, **AGENTS}


def define(agent: str | Factory) -> Definition:
    """Look a spec up, or unwrap a factory."""
    if isinstance(agent, partial) and not agent.args:
        return Definition(agent.func, dict(agent.keywords))
    if callable(agent):
        return Definition(agent, {})
    if not isinstance(agent, str):
        raise ValueError(f"an agent must be a spec or a factory(n_arms=, seed=), got {agent!r}")
    name, parameters = parse_spec(agent)
    if "." in name:
        target = imported(name)
        if not checks.takes_any_keyword(target):
            own = checks.parameter_names(target, but=["n_arms", "n_runs", "seed"])
            checks.known_parameters(name, parameters, own)
        return Definition(target, parameters)
    classes = named_classes()
    if checks.one_of("the agent", name, [*sorted(classes), *ONLINE, META]) in classes:
        cls = classes[name]
        own = checks.parameter_names(cls, but=["n_arms", "n_runs", "seed", "names"])
        checks.known_parameters(name, parameters, dict.fromkeys([*own, *cls.defaults()]))
        if cls is SquareCB:  # its model may be a user's
            is_known = str(parameters.get("model") or "sklearn.").startswith("sklearn.")
            require_sklearn()
            return Definition(
                cls, parameters, library_versions(["scikit-learn"]) if is_known else None
            )
        return Definition(cls, parameters, {} if is_ours(cls) else None)
    from gym_bandits import sb3  # loads torch

    libraries = library_versions(SB3_LIBRARIES)
    if name in ONLINE:
        if taken := sorted({"seed", "n_arms", "algorithm"} & set(parameters)):
            raise ValueError(f"{agent}: each run sets {taken[0]}, so a spec cannot")
        return Definition(sb3.OnlineAgent, {**parameters, "algorithm": name}, libraries)
    checks.known_parameters(name, parameters, ["path", "observation", *sb3.MetaAgent.defaults()])
    if "path" not in parameters:
        raise ValueError("meta needs a saved policy: meta:path=policy.zip")
    # The content travels with the job, since a worker may not see the file.
    content = sb3.read_model(str(parameters["path"]))
    dependencies = {**libraries, "policy": digest(content)}
    return Definition(sb3.MetaAgent, {**parameters, "path": content}, dependencies)


def resolve(label: str, agent: str | Factory, env: EnvConfig) -> AgentSpec:
    """Return an agent with its adapter. All is checked that can be without calling users' code."""
    definition, problem = define(agent), env.problem
    target, fixed, dependencies = definition
    cls, scaled = definition.agent_class, definition.scaled_defaults(env)
    width = problem.n_features or 1
    is_shared = cls is not None and (cls.facts_of(problem) | fixed).get("shared")
    if is_shared and not problem.arm_features:
        raise ValueError(f"{label} has shared=True, which needs an observation with a row per arm")
    if cls is not None and "shared" in cls.defaults() and "shared" not in fixed and env.hides_rows:
        raise ValueError(
            f"a part of the env's observation has a row for each arm. For {label} to share one "
            "model, make that part the observation, as TransformObservation can; or give "
            "shared=False"
        )
    n_features = (
        problem.arm_features
        if is_shared
        else width
        if cls
        else env.observation_width(observation_of(target))
    )
    facts = {"horizon": problem.n_outcomes, "n_features": n_features}
    asked: dict[str, Any] = {
        name: facts[name] for name in checks.parameter_names(target) if name in facts
    }
    if cls is not None:
        asked |= {
            name: fact for name, fact in cls.facts_of(problem).items() if definition.takes(name)
        }
    if cls is not None and cls.acts_on_blocks:  # a trained policy finds its own observation
        asked["env_space"] = env.observation_space
    factory = partial(target, **asked | scaled | fixed)
    text = agent if isinstance(agent, str) else None
    spec = _adapter(definition, problem)(factory, text or label, text, dependencies, scaled)
    if cls is not None and problem.is_batched and cls.unfit_for_batches:
        raise ValueError(f"{spec.name} cannot split a batch: {cls.unfit_for_batches}")
    if spec.is_batched and not learns_in_step(env.world):
        spec = replace(spec, most_runs=1)
    is_bounded = getattr(target, "bounded", None) is True
    if isinstance(spec, adapters.Compiled) or is_ours(target):
        try:
            probe = spec.factory(n_arms=problem.n_arms, seed=0)
        except ValueError as error:
            raise ValueError(f"{spec.name}: {error}") from error
        probe.expect(problem)
        if cls is not None:
            if probe.observation == "context" and probe.context_width != width:
                raise ValueError(
                    f"{spec.name} was trained on observations of {probe.n_features} numbers, and "
                    f"the env gives {width}: give the env with the wrappers and the observation "
                    "that it was trained on"
                    if cls.acts_on_blocks
                    else f"{spec.name} has n_features={probe.n_features}, and the env {n_features}"
                )
            spec = replace(spec, values_per_run=probe.cells_per_run(), most_runs=probe.most_runs)
            is_bounded = probe.bounded
    if is_bounded and not _has_unit_rewards(env):
        low, high = env.reward_range
        raise bounded_error(
            spec.name, cls or Agent, f"and those of {env.env_id} reach {low:.3g} to {high:.3g}"
        )
    return spec


def _adapter(definition: Definition, problem: Problem) -> type[AgentSpec]:
    cls = definition.agent_class
    if cls is None and definition.is_batched:
        return adapters.Batched
    if cls is None:
        return adapters.OwnLoop if definition.owns_its_loop else adapters.Plain
    if problem.is_foreign and problem.redraw:  # only `update` starts afresh by itself
        return adapters.Plain
    if cls.acts_on_blocks:
        return adapters.Vectorised
    is_all_rules = all(is_ours(getattr(cls, name)) for name in _PUBLIC_METHODS)
    if issubclass(cls, SquareCB) and is_all_rules:
        return adapters.Refitting
    takes_blocks = "n_runs" in checks.parameter_names(cls) or checks.takes_any_keyword(cls)
    return adapters.Compiled if takes_blocks and is_all_rules else adapters.Plain


def _has_unit_rewards(env: EnvConfig) -> bool:
    low, high = env.reward_range
    return low >= -1e-12 and high <= 1 + 1e-12


def suitable_agents(env: EnvConfig, measure: str | None = None) -> list[str]:
    """Return the specs that a study compares unless it is given others."""
    problem, (low, high) = env.unwrapped_problem, env.reward_range
    is_bounded = _has_unit_rewards(env) and (low < high or problem.reward_range is not None)
    specs = [*_USUAL, *(_EXPLORING if measure == "simple_regret" else ())]
    contextual = [*_LINEAR, *(_LOGISTIC if problem.n_features and env.rewards.binary else ())]
    contextual = [] if env.hides_rows else contextual
    if problem.is_contextual is None:
        specs += contextual if problem.arm_features or 1 < problem.n_features <= 30 else ()
    elif problem.is_contextual and not problem.is_batched:
        specs = [*contextual, "thompson" if problem.binary else "thompson-gaussian", FIXED]
    elif problem.is_adversarial:
        specs += _ADVERSARIAL
    elif problem.changing and problem.unit == "pull":
        specs += _FORGETTING
    classes = {spec: AGENTS[parse_spec(spec)[0]] for spec in specs}
    return [
        spec
        for spec, cls in classes.items()
        if (is_bounded or cls.bounded is not True)
        and not (problem.is_batched and cls.unfit_for_batches)
    ]


def labelled(agents: Agents) -> dict[str, str | Factory]:
    """Return agents by label. A spec is its own label, and a class or a function has its name."""
    if isinstance(agents, Mapping):
        by_label = {str(label): agent for label, agent in agents.items()}
    else:
        by_label = {}
        for spec in [agents] if isinstance(agents, str) or not np.iterable(agents) else agents:
            label = spec if isinstance(spec, str) else _label_of(spec)
            if label in by_label:
                raise ValueError(f"the agent {label!r} is given twice")
            by_label[label] = spec
    if not by_label:
        raise ValueError("give at least one agent")
    return by_label


def _label_of(factory: Any) -> str:
    name = getattr(factory, "__name__", "")
    if not (callable(factory) and name.isidentifier()):
        raise ValueError(
            "agents must be specs such as 'ucb1', classes, or {label: factory}; got "
            f"{checks.shown(factory)}"
        )
    return next((spec for spec, cls in named_classes().items() if cls is factory), name)


def with_fixed_split(agents: Agents) -> dict[str, str | Factory]:
    """Return agents by label, after the fixed split that they are measured against."""
    by_label = labelled(agents)
    if by_label.get(FIXED, FIXED) != FIXED:
        raise ValueError(f"the label {FIXED!r} is kept for the fixed split")
    return {FIXED: FIXED, **by_label}
