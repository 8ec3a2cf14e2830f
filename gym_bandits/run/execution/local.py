"""Decides how this machine plays blocks: compiled ones on threads, and others in processes."""

import queue
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import closing, nullcontext, suppress
from typing import Literal

from gym_bandits.core import checks
from gym_bandits.core.compiling import compile_all
from gym_bandits.core.progress import Advance
from gym_bandits.core.rules import Rule, same_code
from gym_bandits.run.execution.workers import Finished, Task, play_in_processes
from gym_bandits.run.jobs import Job
from gym_bandits.run.loop import python_seconds
from gym_bandits.run.results import Result

_POLL_SECONDS = 0.2  # on Windows, a wait without an end is deaf to Ctrl-C
_SECONDS_PER_WORKER = 3.0  # the least work that is worth starting a process for
_RULES_BY_KIND: dict[object, list[Rule]] = {}


class LocalPlan:
    """How some tasks are played here. Making it compiles what they need, if that pays.

    Args:
        tasks: The blocks.
        n_jobs: As in ``Execution``.
        progress: Whether a terminal shows the progress of compiling.
    """

    def __init__(
        self, tasks: Sequence[Task], n_jobs: int | Literal["auto"] | None, progress: bool
    ) -> None:
        if n_jobs not in (None, "auto", -1):
            n_jobs = checks.whole("the number of jobs (or -1 for all cores)", n_jobs, 1, 1024)
        self._tasks, self._n_jobs = tasks, n_jobs
        seconds: Counter[Rule] = Counter()
        rules_by_kind: dict[object, list[Rule]] = {}
        for job, runs in tasks:
            if job.is_compiled:
                if (kind := job.kind) not in rules_by_kind:
                    rules_by_kind[kind] = _rules_of(job)
                work = python_seconds(job.env.world, len(runs)) * job.passes
                seconds.update(dict.fromkeys(rules_by_kind[kind], work))
        if rules := [rule for rule in seconds if not rule.address and rule.pays(seconds[rule])]:
            rules.sort(key=lambda rule: "pick" not in rule.function.__name__)  # the slowest first
            compile_all(rules, self._n_cores(), progress)
        self._has_code = bool(seconds) and all(rule.address for rule in seconds)

    def play(self, advance: Advance) -> Finished:
        """Play the tasks, and advance the progress by their seconds."""
        for is_compiled in (False, True):
            places = [i for i, (job, _) in enumerate(self._tasks) if job.is_compiled == is_compiled]
            tasks = [self._tasks[i] for i in places]
            with closing(self._play(tasks, is_compiled, advance)) as played:
                for i, result in played:
                    yield places[i], result

    def _play(self, tasks: Sequence[Task], is_compiled: bool, advance: Advance) -> Finished:
        n_workers = len(tasks) if self._has_code or not is_compiled else 1
        if not is_compiled and self._n_jobs is None:  # users' Python may not survive pickling
            n_workers = 1
        elif not is_compiled and self._n_jobs == "auto":
            seconds = sum(job.seconds(len(runs)) for job, runs in tasks)
            n_workers = min(n_workers, int(seconds / _SECONDS_PER_WORKER))
        if n_workers > 1 and (n_workers := min(n_workers, self._n_cores())) > 1:
            play = play_on_threads if is_compiled else play_in_processes
            return play(tasks, n_workers, advance)
        return ((i, _play_here(job, runs, advance)) for i, (job, runs) in enumerate(tasks))

    def _n_cores(self) -> int:
        if isinstance(self._n_jobs, int) and self._n_jobs > 0:
            return self._n_jobs
        import joblib

        return int(joblib.cpu_count())  # it heeds the process's affinity and its container's quota


def _rules_of(job: Job) -> list[Rule]:
    """Set a run up to find a job's rules, unless those of its kind were all compiled before.

    A rule that this misses, such as one that was patched, is compiled when it is met.
    """
    known = _RULES_BY_KIND.get(job.kind)
    if known is None or not all(rule.address for rule in known):
        known = _RULES_BY_KIND[job.kind] = job.rules()
    return known


def _play_here(job: Job, runs: range, advance: Advance) -> Result:
    """Making a compiled job has looked for changed rules, and no Python of a user's plays in it."""
    with same_code() if job.is_compiled else nullcontext():
        return job.play(runs, advance)


def play_on_threads(tasks: Sequence[Task], n_threads: int, advance: Advance) -> Finished:
    """Play tasks on threads, which need no start-up and no copies. Closing it stops the threads."""
    finished: queue.SimpleQueue[Future[tuple[int, Result]]] = queue.SimpleQueue()
    is_wanted = True

    def advance_or_stop(seconds: float) -> None:
        if not is_wanted:
            raise CancelledError
        advance(seconds)

    def play(position: int) -> tuple[int, Result]:
        job, runs = tasks[position]
        return position, _play_here(job, runs, advance_or_stop)

    pool = ThreadPoolExecutor(n_threads, "gym-bandits")
    try:
        for position in range(len(tasks)):
            pool.submit(play, position).add_done_callback(finished.put)
        for _ in tasks:
            future = None
            while future is None:
                with suppress(queue.Empty):
                    future = finished.get(timeout=_POLL_SECONDS)
            yield future.result()
    finally:
        is_wanted = False
        pool.shutdown(cancel_futures=True)
