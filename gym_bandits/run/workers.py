"""Plays blocks on this machine: in this process, or in worker processes."""

import os
import tempfile
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import joblib

from gym_bandits.core import checks
from gym_bandits.core.progress import Advance, ignore, throttled
from gym_bandits.run.jobs import Job
from gym_bandits.run.results import Result

Task = tuple[Job, range]
Finished = Generator[tuple[int, Result], None, None]
"""Each task's position and result, in the order in which they finish."""

_SECONDS_PER_WORKER = 3.0  # the least work that is worth starting a process for
_POLL_SECONDS = 0.2


def count_workers(n_jobs: int | None, seconds: float, n_tasks: int) -> int:
    """Return how many processes to use for so much work."""
    if n_jobs is None:
        n_jobs = min(joblib.cpu_count(), int(seconds / _SECONDS_PER_WORKER))
    elif n_jobs == -1:
        n_jobs = joblib.cpu_count()
    else:
        n_jobs = checks.whole("the number of jobs (or -1 for all cores)", n_jobs, 1, 1024)
    return max(min(n_jobs, n_tasks), 1)


def play_locally(tasks: Sequence[Task], n_workers: int, advance: Advance) -> Finished:
    """Play tasks, and advance the progress by their seconds."""
    if n_workers == 1:
        for position, (job, runs) in enumerate(tasks):
            yield position, job.play(runs, advance)
        return
    pool = joblib.Parallel(
        n_workers,
        backend="loky",
        return_as="generator_unordered",
        max_nbytes=None,  # rules write into the arrays that they are sent
        initializer=_exit_with,
        initargs=(os.getpid(),),
    )
    with _progress_file(advance) as path, warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*tasks.*(cancelled|not used)")  # on an interrupt
        # joblib takes the import of torch for a leak, and harmlessly replaces that worker.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        calls = (joblib.delayed(_play)(i, *task, path) for i, task in enumerate(tasks))
        with closing(pool(calls)) as results:
            yield from results


def _exit_with(parent: int) -> None:
    """Make this worker exit soon after its parent does, however that ends."""

    def watch() -> None:
        while os.getppid() == started_by:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    # On Windows a virtual environment's launcher stands between the two.
    started_by = parent if os.name == "posix" else os.getppid()
    threading.Thread(target=watch, daemon=True).start()


def _play(position: int, job: Job, runs: range, progress: Path | None) -> tuple[int, Result]:
    def report(seconds: float) -> None:
        with suppress(OSError), open(str(progress), "ab") as file:
            file.write(f"{seconds:f}\n".encode())

    with throttled(ignore if progress is None else report) as advance:
        return position, job.play(runs, advance)


@contextmanager
def _progress_file(advance: Advance) -> Iterator[Path | None]:
    """Yield a file to which workers append their progress, which a thread passes on."""
    if advance is ignore:
        yield None
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path, stopping = Path(folder, "progress"), threading.Event()

        def follow() -> None:
            with path.open("a+b") as file:
                file.seek(0)
                is_last = False
                while not is_last:
                    is_last = stopping.wait(_POLL_SECONDS)
                    advance(sum(map(float, file.read().split())))

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield path
        finally:
            stopping.set()
            follower.join()
