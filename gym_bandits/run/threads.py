"""Plays compiled blocks on threads, which need no start-up and no copies."""

import queue
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress

from gym_bandits.core.progress import Advance
from gym_bandits.run.results import Result
from gym_bandits.run.workers import Finished, Task

_POLL_SECONDS = 0.2  # on Windows, a wait without an end is deaf to Ctrl-C


def play_on_threads(tasks: Sequence[Task], n_threads: int, advance: Advance) -> Finished:
    """Play tasks, and advance the progress by their seconds. Closing it stops the threads."""
    finished: queue.SimpleQueue[Future[tuple[int, Result]]] = queue.SimpleQueue()
    is_wanted = True

    def advance_or_stop(seconds: float) -> None:
        if not is_wanted:
            raise CancelledError
        advance(seconds)

    def play(position: int) -> tuple[int, Result]:
        job, runs = tasks[position]
        return position, job.play(runs, advance_or_stop)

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
