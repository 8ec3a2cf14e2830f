"""The result store: keeps finished blocks on disk, so that a study can resume or grow."""

import re
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from gym_bandits.core.files import check_writable, remove_partial_files, write_atomically
from gym_bandits.core.generators import seeded_generators
from gym_bandits.core.sources import sources_of
from gym_bandits.run import archive, identity
from gym_bandits.run.jobs import Job
from gym_bandits.run.results import Result

_NAME = re.compile(r"(\d+)-(\d+)\.npz")


class Store:
    """A folder of finished blocks, which any number of studies may share.

    Attributes:
        root: The folder, or None if nothing is kept.
        users_root: That for the blocks of users' agents, which may have been paid for.
    """

    def __init__(self, root: Path | None) -> None:
        self.root = self.users_root = root

    def claim(self, request: Any, n_runs: int) -> None:
        """Refuse a study, before its work starts, if its results could not be kept.

        Args:
            request: All that the results depend on, but the number of runs.
            n_runs: The number of runs.
        """
        if self.root is not None:
            check_writable(self.root)


class Blocks:
    """One job's blocks, in a folder named by all that they depend on but the number of runs.

    Users' own code may change unseen, so its blocks are kept only if it states a ``version``.

    Attributes:
        kept: The blocks that were found.
    """

    def __init__(self, job: Job, store: Store) -> None:
        self._job, self._folder, self._size = job, None, job.block_size
        self._is_users = job.agent.dependencies is None
        self.kept: set[range] = set()
        root = store.users_root if self._is_users else store.root
        if root is None or (agent := _identity_of_agent(job)) is None:
            return
        if (env := job.env.identity) is None or (job.env.problem.is_foreign and not self._is_users):
            if self._is_users:
                raise ValueError(
                    f"the runs of {job.agent.name} cannot be kept, since your env could change "
                    "unseen: give its class or its function an attribute version too"
                )
            return
        if job.agent.is_plain and not job.agent.is_batched and self._is_users:
            self._size = 1  # so that an exception costs one run
        work = [env, agent, job.seed, job.curves, repr(job.measure), identity.release()]
        self._folder = root / identity.digest(work)
        remove_partial_files(self._folder)
        self.kept = self._on_disk(self._folder)

    @staticmethod
    def _on_disk(folder: Path) -> set[range]:
        names = (_NAME.fullmatch(path.name) for path in folder.glob("*.npz"))
        return {range(int(name[1]), int(name[2])) for name in names if name}

    def what_is_kept(self) -> str | None:
        """Say how many runs of a user's agent are on disk, if they are kept at all."""
        if self._folder is None or not self._is_users:
            return None
        n_kept = sum(map(len, self._on_disk(self._folder).intersection(self.all)))
        return (
            f"{n_kept:,} of the {self._job.n_runs:,} runs of {self._job.title} are kept in "
            f"{self._folder.parent}."
        )

    @cached_property
    def all(self) -> list[range]:
        """The job's runs in blocks, with those that are kept as they are."""
        size, n_runs = self._size, self._job.n_runs
        stops: dict[int, int] = {}
        for runs in self.kept:
            if runs and runs.stop <= n_runs:
                stops[runs.start] = max(stops.get(runs.start, 0), runs.stop)
        blocks, start = [], 0
        while start < n_runs:
            stop = stops.get(start) or min((start // size + 1) * size, n_runs)
            blocks.append(range(start, stop))
            start = stop
        return blocks

    def read(self, runs: range) -> Result:
        """Return a kept block. One that was damaged is played again."""
        with suppress(ValueError, OSError, KeyError):
            result = archive.unpack(self._path(runs))[1][""][""]
            if result.n_runs == len(runs):
                return result
        return self.keep(runs, self._job.play(runs))

    def keep(self, runs: range, result: Result) -> Result:
        """Write a finished block, and return it."""
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(runs), archive.pack({}, {"": {"": result}}))
        return result

    def _path(self, runs: range) -> Path:
        return Path(str(self._folder), f"{runs.start}-{runs.stop}.npz")


def _identity_of_agent(job: Job) -> Any:
    """Return what stands for a job's agent. One of a user's is made, to ask for its version."""
    agent, factory = job.agent, cast(partial[Any], job.agent.factory)
    if agent.dependencies is not None:  # a user may have patched its rules
        return [agent.text, sources_of(factory.func).digest, agent.dependencies]
    with seeded_generators(0):
        made = agent.build(job.env.problem.n_arms, np.zeros(1, np.int64))
    made = made[0] if isinstance(made, list) else made
    if (version := identity.version_of(made)) is None:
        return None
    return [agent.name, type(made).__qualname__, version, identity.settings_in(factory)]
