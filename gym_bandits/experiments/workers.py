"""Where blocks are played: here, in worker processes, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import joblib

from gym_bandits.core import checks
from gym_bandits.experiments.identity import code_digest

_SECONDS_A_WORKER = 3.0  # the work that repays starting a process
_CONNECT_SECONDS = 10


def local_workers(n_jobs: int | None, seconds: float, n_tasks: int) -> int:
    """Return how many processes to use for so much work."""
    if n_jobs is None:
        n_jobs = min(joblib.cpu_count(), int(seconds / _SECONDS_A_WORKER))
    elif n_jobs == -1:
        n_jobs = joblib.cpu_count()
    else:
        n_jobs = checks.whole("the number of jobs (or -1 for all cores)", n_jobs, 1, 1024)
    return max(min(n_jobs, n_tasks), 1)


@contextmanager
def pool(n_workers: int, scheduler: str | None) -> Iterator[joblib.Parallel]:
    """Yield a pool that gives results in order, each as soon as it can."""
    if scheduler is None:
        yield joblib.Parallel(n_workers, return_as="generator")
        return
    if find_spec("distributed") is None:
        raise ImportError('a scheduler needs Dask: in the clone, run pip install ".[dask]"')
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)

        def code_there() -> str | None:  # nested, so that it is sent whole and imports nothing
            try:
                from gym_bandits.experiments import identity
            except ImportError:
                return None
            return identity.code_digest()

        for worker, theirs in client.run(code_there, on_error="ignore").items():
            if theirs != code_digest():
                raise ImportError(f"the worker at {worker} lacks this version of gymnasium-bandits")
        with joblib.parallel_config("dask", client=client):
            yield joblib.Parallel(-1, return_as="generator")
