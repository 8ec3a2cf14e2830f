"""Cuts jobs into blocks, plays them on one or many cores, and joins the results."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TypedDict

import joblib

from gym_bandits.core import checks
from gym_bandits.core.progress import progress_bar
from gym_bandits.experiments.jobs import Job
from gym_bandits.experiments.results import Result, Results

Plan = Mapping[str, Mapping[str, Job]]
"""Jobs by part and label."""

_SECONDS_A_WORKER = 3.0  # the work that repays starting a process


class Execution(TypedDict, total=False):
    """How a study is run. None of it changes the results.

    Attributes:
        n_jobs: Worker processes: 1 unless given, −1 for one a core, None for as many as pay.
        progress: Whether a terminal shows progress. It does unless this is False.
    """

    n_jobs: int | None
    progress: bool


def run(plan: Plan, execution: Execution) -> dict[str, Results]:
    """Play every job of a plan."""
    checks.known_parameters("a study", execution, Execution.__annotations__)
    jobs = [job for part in plan.values() for job in part.values()]
    blocks = [_blocks(job) for job in jobs]
    tasks = [(job, runs) for job, its in zip(jobs, blocks, strict=True) for runs in its]
    seconds = [job.seconds(len(runs)) for job, runs in tasks]
    workers = _workers(execution.get("n_jobs", 1), sum(seconds), len(tasks))
    with progress_bar("Simulating", sum(seconds), execution.get("progress", True)) as advance:

        def finished() -> Iterator[Result]:
            parallel = joblib.Parallel(workers, return_as="generator")
            played = parallel(joblib.delayed(job.play)(runs) for job, runs in tasks)
            for result, spent in zip(played, seconds, strict=True):
                advance(spent)
                yield result

        stream = finished()
        results = iter([Result.join(islice(stream, len(its))) for its in blocks])
        next(stream, None)
    return {name: {label: next(results) for label in part} for name, part in plan.items()}


def _blocks(job: Job) -> list[range]:
    size = job.block_size
    return [range(start, min(start + size, job.n_runs)) for start in range(0, job.n_runs, size)]


def _workers(n_jobs: int | None, seconds: float, n_tasks: int) -> int:
    if n_jobs is None:
        n_jobs = min(joblib.cpu_count(), int(seconds / _SECONDS_A_WORKER))
    elif n_jobs == -1:
        n_jobs = joblib.cpu_count()
    else:
        n_jobs = checks.whole("the number of jobs (or -1 for all cores)", n_jobs, 1, 1024)
    return max(min(n_jobs, n_tasks), 1)
