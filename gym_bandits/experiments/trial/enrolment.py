"""Cuts a finished trial's patients into blocks, if their order can be that of enrolment."""

import numpy as np

from gym_bandits.core.arrays import Ints
from gym_bandits.stats.runs import look_sorted
from gym_bandits.worlds.trials.cohort import Cohort

_FEW = 12  # patients, who could come sorted by arm by chance


def blocks_of(records: Cohort, size: int, fixed_allocation: bool) -> Ints:
    """Return each patient's block: their batch, one for all, or a stretch of about ``size``."""
    if records.batches is not None:
        return records.batches
    if fixed_allocation:
        if records.uneven_by:
            raise ValueError(
                f"the allocation differs by {records.uneven_by!r}, so it was not the same for all: "
                f"compare within that column, with --batch-column {records.uneven_by!r}"
            )
        return np.zeros(len(records.arm), dtype=np.int64)
    if records.enrolled is None:
        raise ValueError(
            "the records need their order: use read_records(..., in_order=True), or if the "
            "allocation never changed, give fixed_allocation=True"
        )
    check_order(records, records.enrolled)
    # Patients of one date share a block, since their order in the file may follow the outcome.
    starts = np.searchsorted(records.enrolled, records.enrolled) // size
    return np.unique(starts, return_inverse=True)[1]


def check_order(records: Cohort, enrolled: np.ndarray) -> None:
    """Refuse patients who are sorted by arm or by outcome."""
    # The rows of one date may come in any order, so they are given one that ignores the file's.
    order = np.lexsort([records.missing, records.success, records.arm, enrolled])
    order = order[np.lexsort([np.random.default_rng(0).random(len(order)), enrolled[order]])]
    order = order[records.counted[order]]
    arms, successes = records.arm[order], records.success[order]
    if len(arms) > _FEW and np.count_nonzero(np.diff(arms)) < len(records.names):
        sorted_by = "arm"
    elif look_sorted(successes[arms == k] for k in range(len(records.names))):
        sorted_by = "outcome"
    else:
        return
    raise ValueError(
        f"the patients are not in order of enrolment: they look sorted by {sorted_by}. Use a "
        "column with the true order, or if the allocation never changed, give --fixed-allocation"
    )
