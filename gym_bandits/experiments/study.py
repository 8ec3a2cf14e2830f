"""A study: results with the config that gave them. It is saved as one file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from gym_bandits.core import checks
from gym_bandits.core.files import save_file
from gym_bandits.experiments.config import StudyConfig, from_json
from gym_bandits.run import archive
from gym_bandits.run.identity import current_versions, plain
from gym_bandits.run.results import Results

FILE = "study.npz"  # its name in a report's folder

Config = TypeVar("Config", bound=StudyConfig, covariant=True)

_KINDS: dict[str, type["Study[Any]"]] = {}


@dataclass(frozen=True, eq=False)
class Study(Generic[Config]):
    """Results with the config that gave them. A subclass adds the reading of one kind of study.

    Attributes:
        config: What was asked for.
        parts: The agents' results in each env or scenario.
        versions: The versions that ran it.
    """

    kind: ClassVar[str]
    config_type: ClassVar[type[StudyConfig]]

    config: Config
    parts: Mapping[str, Results] = field(repr=False)
    versions: dict[str, str] = field(default_factory=current_versions, repr=False)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            _KINDS.setdefault(cls.kind, cls)

    @property
    def settings(self) -> dict[str, Any]:
        """The config as JSON values."""
        return plain(self.config)


def as_bytes(study: Study[Any]) -> bytes:
    """Return the content of a study's file."""
    header = {"kind": study.kind, "settings": study.settings, "versions": study.versions}
    return archive.pack(header, study.parts)


def save(study: Study[Any], path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a study to one file, atomically. An existing file is replaced only if asked."""
    if Path(path).exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True")
    save_file(Path(path), as_bytes(study))


def load(path: str | os.PathLike[str]) -> Any:
    """Read a study from its file or its report's folder, as the class that it was saved from."""
    file = Path(path, FILE) if Path(path).is_dir() else Path(path)
    if not file.exists():
        raise FileNotFoundError(f"there is no finished study at {file}")
    header, parts = archive.unpack(file)
    try:
        cls = _KINDS[checks.one_of("the study's kind", header["kind"], _KINDS)]
        return cls(from_json(cls.config_type, header["settings"]), parts, header["versions"])
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"{file} is not a whole saved study: {error!r}") from None
