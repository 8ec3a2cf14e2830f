"""Python's and NumPy's global random generators, which other packages' code may use."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

LOCK = threading.RLock()  # threads share these generators, and a Dask worker may have several


def generator_states() -> Any:
    """Return a value that changes when either generator is used."""
    _, keys, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(keys).tobytes(), rest


@contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """Seed both generators for a while, and then give them their states back."""
    with LOCK:
        python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
        # With two words, the stream is not the one that an env gets from the same number.
        random.seed(f"run {seed}")
        np.random.seed(divmod(seed, 2**32))  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002
