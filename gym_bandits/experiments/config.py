"""A study's config: what was asked for. It is the study's identity, and is saved with it."""

from dataclasses import dataclass, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from gym_bandits.run.env_config import EnvConfig
from gym_bandits.run.identity import plain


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
    """

    env: str
    env_kwargs: dict[str, Any]
    n_arms: int
    horizon: int
    unit: str
    note: str


def describe(env: EnvConfig, n_runs: int, seed: int) -> dict[str, Any]:
    """Return the fields of ``EnvStudyConfig``."""
    return {
        "n_runs": int(n_runs),
        "seed": int(seed),
        "env": env.env_id,
        "env_kwargs": plain(env.given),
        "n_arms": env.world.n_arms,
        "horizon": env.world.horizon,
        "unit": env.world.unit,
        "note": env.world.note,
    }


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
