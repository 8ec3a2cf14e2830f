"""Keeps a job's finished blocks on disk."""

import re
from functools import cached_property, partial
from pathlib import Path

from gym_bandits.core.files import write_atomically
from gym_bandits.experiments import archive, identity
from gym_bandits.experiments.jobs import Job
from gym_bandits.experiments.results import Result

_NAME = re.compile(r"(\d+)-(\d+)\.npz")


class Checkpoint:
    """One job's blocks, in a folder named by all that they depend on but the number of runs.

    Nothing is kept without a root folder, or for users' own code, which may change unseen.
    """

    def __init__(self, job: Job, root: Path | None) -> None:
        self._job, self._folder = job, None
        self.kept: set[range] = set()
        spec, factory = job.contender.spec, job.contender.factory
        if root is None or spec is None or not isinstance(factory, partial):
            return
        modules = [factory.func.__module__, type(job.setting.world).__module__]
        if all(module.startswith(("agents._", "gym_bandits.")) for module in modules):
            work = [
                job.setting.kwargs(None, None),
                spec,
                job.seed,
                job.curve_points,
                repr(job.measure),
            ]
            self._folder = root / identity.digest(
                [*work, identity.behind(spec), identity.release()]
            )
            names = (_NAME.fullmatch(path.name) for path in self._folder.glob("*.npz"))
            self.kept = {range(int(name[1]), int(name[2])) for name in names if name}

    @cached_property
    def blocks(self) -> list[range]:
        """The job's runs in blocks, with those that are kept as they are."""
        size, n_runs = self._job.block_size, self._job.n_runs
        stops: dict[int, int] = {}
        for runs in self.kept:
            if runs.stop <= n_runs:
                stops[runs.start] = max(stops.get(runs.start, 0), runs.stop)
        blocks, start = [], 0
        while start < n_runs:
            stop = stops.get(start) or min((start // size + 1) * size, n_runs)
            blocks.append(range(start, stop))
            start = stop
        return blocks

    def read(self, runs: range) -> Result:
        """Return a kept block. One that was damaged is played again."""
        try:
            return archive.unpack(self._path(runs))[1][""][""]
        except (ValueError, OSError):
            return self.keep(runs, self._job.play(runs))

    def keep(self, runs: range, result: Result) -> Result:
        """Write a finished block, and return it."""
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(runs), archive.pack({}, {"": {"": result}}))
        return result

    def _path(self, runs: range) -> Path:
        return Path(str(self._folder), f"{runs.start}-{runs.stop}.npz")
