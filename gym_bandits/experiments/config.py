"""A study's config: what was asked for. It is the study's identity, and is saved with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from gym_bandits.run.identity import plain
from gym_bandits.run.jobs import Job


@dataclass(frozen=True, kw_only=True)
class StudyConfig:
    """What every study has. A field that is added later needs a default, so that old files open."""

    n_runs: int
    seed: int


@dataclass(frozen=True, kw_only=True)
class EnvStudyConfig(StudyConfig):
    """A study of one env.

    Attributes:
        env: Its id.
        env_kwargs: The arguments that were given, as JSON values.
        unit: What a pull is called in it.
        note: What reports must say of where its numbers come from.
        scale: The lowest reward and the width that defaults were scaled to, if they were.
        scaled: The defaults that this changed, by agent.
        sigmas: For a bandit with fixed means, each arm's deviation if its rewards are normal, and
            an empty tuple if they are 0 or 1.
    """

    env: str
    env_kwargs: dict[str, Any]
    n_arms: int
    horizon: int
    unit: str
    note: str
    scale: tuple[float, ...] | None = None
    scaled: dict[str, dict[str, Any]] = field(default_factory=dict)
    sigmas: tuple[float, ...] | None = None


def describe(jobs: Mapping[str, Job]) -> dict[str, Any]:
    """Return the fields of ``EnvStudyConfig`` for some agents' jobs in one env."""
    first = next(iter(jobs.values()))
    env, world = first.env, first.env.world
    scaled = {label: plain(job.agent.scaled) for label, job in jobs.items() if job.agent.scaled}
    sigmas = () if world.binary else None if world.sigmas is None else tuple(world.sigmas.tolist())
    return {
        "n_runs": first.n_runs,
        "seed": first.seed,
        "scale": tuple(env.scale) if scaled else None,
        "scaled": scaled,
        "sigmas": None if world.changing else sigmas,
        "env": env.env_id,
        "env_kwargs": plain({name: _shown(value) for name, value in env.given.items()}),
        "n_arms": env.world.n_arms,
        "horizon": env.world.horizon,
        "unit": env.world.unit,
        "note": env.world.note,
    }


def _shown(value: Any) -> Any:
    return "your DataFrame" if type(value).__name__ == "DataFrame" else value


def from_json(kind: Any, value: Any) -> Any:
    """Return JSON values as a type made of dataclasses, dicts, tuples and ``X | None``."""
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin is UnionType:
        return from_json(arguments[0], value)
    if origin is tuple:
        return tuple(from_json(arguments[0], item) for item in value)
    if origin is dict:
        return {key: from_json(arguments[1], item) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: from_json(hints[name], item) for name, item in value.items()})
    return value
