"""Saves a study, and loads it again."""

import os
from pathlib import Path

from gym_bandits.core import checks
from gym_bandits.core.files import write_atomically
from gym_bandits.experiments import archive
from gym_bandits.experiments.results import Study

FILE = "study.npz"  # its name in a report's folder


def as_bytes(study: Study) -> bytes:
    """Return the content of a study's file."""
    header = {"kind": study.kind, "settings": study.settings, "versions": study.versions}
    return archive.pack(header, study.parts)


def save(study: Study, path: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write a study to one file, atomically. An existing file is replaced only if asked."""
    if Path(path).exists() and not overwrite:
        raise FileExistsError(f"{path} exists; choose another name, or pass overwrite=True")
    write_atomically(Path(path), as_bytes(study))


def load(path: str | os.PathLike[str]) -> Study:
    """Read a study from its file or its report's folder, as the class that it was saved from."""
    file = Path(path, FILE) if Path(path).is_dir() else Path(path)
    if not file.exists():
        raise FileNotFoundError(f"there is no finished study at {file}")
    header, parts = archive.unpack(file)
    cls = Study.kinds[checks.one_of("the study's kind", header["kind"], Study.kinds)]
    return cls(header["settings"], parts, header["versions"])
