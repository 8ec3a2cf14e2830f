"""Cuts jobs into blocks, plays those that are not yet done, and joins the results."""

import os
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from pathlib import Path
from typing import TypedDict

import joblib

from gym_bandits.core import checks
from gym_bandits.core.files import check_writable
from gym_bandits.core.progress import progress_bar
from gym_bandits.experiments.checkpoint import Checkpoint
from gym_bandits.experiments.jobs import Job
from gym_bandits.experiments.results import Result, Results
from gym_bandits.experiments.workers import local_workers, pool

Plan = Mapping[str, Mapping[str, Job]]
"""Jobs by part and label."""

MAX_KEPT = 3 * 10**8  # numbers in a study's results


class Execution(TypedDict, total=False):
    """How a study is run. None of it changes the results.

    Attributes:
        n_jobs: Worker processes: 1 unless given, −1 for one a core, None for as many as pay.
        scheduler: The address of a Dask scheduler, whose workers are used instead.
        checkpoint: A folder in which finished blocks are kept, and found again.
        progress: Whether a terminal shows progress. It does unless this is False.
    """

    n_jobs: int | None
    scheduler: str | None
    checkpoint: str | os.PathLike[str] | None
    progress: bool


def run(plan: Plan, execution: Execution) -> dict[str, Results]:
    """Play every job of a plan."""
    checks.known_parameters("a study", execution, Execution.__annotations__)
    jobs = [job for part in plan.values() for job in part.values()]
    if (kept := sum(job.values_kept for job in jobs)) > MAX_KEPT:
        raise ValueError(
            f"the results would hold {kept:,} numbers, past the limit of {MAX_KEPT:,}: "
            "ask for fewer runs or agents"
        )
    root = None if (folder := execution.get("checkpoint")) is None else Path(folder)
    if root is not None:
        check_writable(root)
    checkpoints = [Checkpoint(job, root) for job in jobs]
    tasks = [
        (job, runs)
        for job, checkpoint in zip(jobs, checkpoints, strict=True)
        for runs in checkpoint.blocks
        if runs not in checkpoint.kept
    ]
    seconds = sum(job.seconds(len(runs)) for job, runs in tasks)
    n_workers = local_workers(execution.get("n_jobs", 1), seconds, len(tasks))
    with (
        progress_bar("Simulating", seconds, execution.get("progress", True)) as advance,
        closing(_play(tasks, n_workers, execution.get("scheduler"), advance)) as played,
    ):
        results = [
            Result.join(
                c.read(runs) if runs in c.kept else c.keep(runs, next(played)) for runs in c.blocks
            )
            for c in checkpoints
        ]
        next(played, None)  # lets the pool wind down
    in_order = iter(results)
    return {name: {label: next(in_order) for label in part} for name, part in plan.items()}


def _play(
    tasks: list[tuple[Job, range]],
    n_workers: int,
    scheduler: str | None,
    advance: Callable[[float], None],
) -> Generator[Result, None, None]:
    """Yield the tasks' results in order, and advance the progress by their seconds."""
    if n_workers == 1 and scheduler is None:
        for job, runs in tasks:
            yield job.play(runs, advance)
    elif tasks:
        with pool(n_workers, scheduler) as parallel, warnings.catch_warnings():
            warnings.filterwarnings("ignore", r".*tasks.*(cancelled|not used)")  # on an interrupt
            # joblib takes the import of torch for a leak, and harmlessly replaces that worker.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs")
            with closing(
                parallel(joblib.delayed(job.play)(runs) for job, runs in tasks)
            ) as results:
                for (job, runs), result in zip(tasks, results, strict=True):
                    advance(job.seconds(len(runs)))
                    yield result
