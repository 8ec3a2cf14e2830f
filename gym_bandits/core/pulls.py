"""Checks of the arms that are pulled, quick enough for every step."""

import operator
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Ints
from gym_bandits.core.checks import shown
from gym_bandits.core.jit import kernel

INT, FLOAT = np.dtype(np.int64), np.dtype(np.float64)


def one_arm(name: str, arm: Any, n_arms: int) -> int:
    """Return ``arm`` as an int, if it is one of the arms."""
    try:
        if 0 <= (index := operator.index(arm)) < n_arms:
            return index
    except TypeError:
        pass
    raise ValueError(f"{name} must be a whole number from 0 to {n_arms - 1}, got {shown(arm)}")


def arm_array(name: str, arms: Any, n_arms: int, n_runs: int) -> Ints:
    """Return one valid arm for each run."""
    arms = np.asarray(arms)
    if arms.shape != (n_runs,):
        raise ValueError(f"{name} must have shape ({n_runs},), one a run; got {arms.shape}")
    if arms.dtype is not INT and arms.dtype.kind in "iu":
        arms = arms.astype(INT)
    if arms.dtype is INT and _in_range(arms, n_arms):
        return arms
    return np.array([one_arm(name, arm, n_arms) for arm in arms.tolist()], dtype=np.int64)


@kernel
def _in_range(arms: Ints, n_arms: int) -> bool:
    signs = 0
    for run in range(len(arms)):
        signs |= arms[run] | (n_arms - 1 - arms[run])
    return signs >= 0
