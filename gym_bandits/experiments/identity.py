"""Digests that say whether two pieces of work are the same."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import agents
import gym_bandits
from gym_bandits.experiments.contenders import META, ONLINE, policy_content
from gym_bandits.experiments.results import current_versions
from gym_bandits.experiments.setting import plain
from gym_bandits.experiments.specs import parse_spec


def digest(value: Any) -> str:
    """Return a short digest of bytes, or of anything that ``plain`` turns into JSON."""
    if not isinstance(value, bytes):
        value = json.dumps(plain(value)).encode()
    return hashlib.sha256(value).hexdigest()[:20]


@cache
def code_digest() -> str:
    """Return a digest of our source, which changes also where the version number does not."""
    folders = [Path(str(package.__file__)).parent for package in (gym_bandits, agents)]
    files = [path for folder in folders for path in sorted(folder.rglob("*.py"), key=Path.as_posix)]
    return digest([path.read_text(encoding="utf-8") for path in files])


def release() -> list[Any]:
    """Return all that stands for "this version"."""
    return [code_digest(), current_versions()]


def behind(spec: str) -> list[str]:
    """Return what a spec's results depend on besides its text: libraries and a policy's file."""
    name = spec.partition(":")[0].strip()
    if name not in (*ONLINE, META):
        return []
    libraries = [version(library) for library in ("torch", "stable-baselines3", "sb3-contrib")]
    if name == META:
        libraries.append(digest(policy_content(parse_spec(spec)[1])))
    return libraries
