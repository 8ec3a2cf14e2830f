"""A result's folder: what may be written there, and writing it safely."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gym_bandits.core.files import PARTIAL, check_writable, write_atomically
from gym_bandits.experiments import identity, saving
from gym_bandits.report.document import Report
from gym_bandits.report.files import report_files

_OURS = ".gym-bandits"  # holds the manifest and the finished blocks
_MANIFEST = f"{_OURS}/manifest.json"


class Folder:
    """The place for one request's result. Making it checks that nothing there would be lost.

    Its manifest has the request that finished there, its runs, and digests of the files written.

    Args:
        path: The folder, which need not exist.
        request: All that the result depends on, but the number of runs.
        n_runs: The number of runs. The same request may replace a result that has no more.
        overwrite: Whether any result or file of the same name may be replaced.
    """

    def __init__(self, path: Path, request: Any, n_runs: int, overwrite: bool) -> None:
        check_writable(path)
        self._path, self._overwrite = path, overwrite
        self._request, self._n_runs = identity.digest([request, identity.release()]), n_runs
        self.checkpoint = path / _OURS / self._request
        self._checked_manifest()
        if not overwrite and not (path / _OURS).exists() and any(path.glob("[!.]*")):
            raise _refusal(path, "holds files of your own")

    def _checked_manifest(self) -> dict[str, Any]:
        path, held = self._path, _read_manifest(self._path)
        if not self._overwrite and any((path / name).exists() for name in held["files"]):
            if held["request"] != self._request:
                raise _refusal(path, "holds a result of other settings or another version")
            if held["n_runs"] > self._n_runs:
                raise _refusal(path, f"holds a result of more runs ({held['n_runs']:,})")
        _check_unchanged(path, held["files"], held, self._overwrite)
        return held

    def write(self, report: Report, source: Path | None = None) -> None:
        """Write the study and its report, never over their source, and remove an earlier one."""
        files = {saving.FILE: saving.as_bytes(report.study), **report_files(report)}
        if source is not None and source.resolve() in [(self._path / n).resolve() for n in files]:
            raise FileExistsError(f"the report would replace {source}: choose another folder")
        held = self._checked_manifest()
        _check_unchanged(self._path, files, held, self._overwrite)
        for file in self._path.glob("*"):
            if file.name in held["files"].keys() - files and _is_as_written(file, held):
                file.unlink()
        staying = {name: held["files"].get(name, []) for name in files}
        _put(
            self._path, files, {"request": self._request, "n_runs": self._n_runs, "files": staying}
        )
        if self._overwrite:
            for blocks in (self._path / _OURS).iterdir():
                if blocks.is_dir() and blocks != self.checkpoint:
                    shutil.rmtree(blocks)


def _read_manifest(path: Path) -> dict[str, Any]:
    """Without one, whatever is in the folder counts as the user's."""
    try:
        held = json.loads((path / _MANIFEST).read_bytes())
        return {key: held[key] for key in ("request", "n_runs", "files")}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {"files": {}}


def _is_as_written(file: Path, held: dict[str, Any]) -> bool:
    return identity.digest(file.read_bytes()) in held["files"].get(file.name, [])


def _check_unchanged(
    path: Path, names: Iterable[str], held: dict[str, Any], overwrite: bool
) -> None:
    for file in (path / name for name in names):
        if file.exists() and not overwrite and not _is_as_written(file, held):
            raise _refusal(path, f"holds a {file.name} that is yours, or that you changed")


def _refusal(path: Path, reason: str) -> FileExistsError:
    return FileExistsError(f"{path} {reason}: choose another folder, or pass --overwrite")


def _put(path: Path, files: dict[str, bytes], manifest: dict[str, Any]) -> None:
    # The manifest goes first and knows both contents, so a kill leaves no file unaccounted for.
    for name, content in files.items():
        known = {identity.digest(content), *manifest["files"].get(name, [])}
        manifest["files"][name] = sorted(known)
    (path / _OURS).mkdir(parents=True, exist_ok=True)
    write_atomically(path / _MANIFEST, json.dumps(manifest).encode())
    for name, content in files.items():
        write_atomically(path / name, content)
        for leftover in path.glob(f".{name}.*{PARTIAL}"):
            leftover.unlink(missing_ok=True)


def redraw(report: Report, path: Path, overwrite: bool) -> None:
    """Write the report of the study that a folder holds again."""
    check_writable(path)
    files, held = report_files(report), _read_manifest(path)
    changed = {name for name in files if not _holds(path / name, files[name])}
    _check_unchanged(path, changed, held, overwrite)
    _put(path, files, {"request": None, "n_runs": 0, **held})


def _holds(file: Path, content: bytes) -> bool:
    return file.exists() and file.read_bytes() == content


def write_report(report: Report, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
    """Write the page, figures, CSVs, JSON and the study itself.

    A folder that holds another result or other files is refused, unless ``overwrite`` is set.
    """
    path, content = Path(folder), saving.as_bytes(report.study)
    if _holds(path / saving.FILE, content):
        redraw(report, path, overwrite)
    else:
        Folder(path, identity.digest(content), 0, overwrite).write(report)
