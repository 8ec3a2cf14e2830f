"""What the upper-confidence-bound agents share."""

import math

import numpy as np

from agents._index import IndexAgent
from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.jit import inlined, kernel
from gym_bandits.core.maths import log
from gym_bandits.core.outcomes import Outcomes

_INVERSE_ROOTS = 1 / np.sqrt(np.arange(1, 2049))  # a look-up is quicker than a root and a division


class UpperBoundAgent(IndexAgent):
    """Keeps 1/√n for each arm and √(ln t) for each run, where n and t count observed outcomes.

    An arm without an outcome has an infinite width, and must get an infinite index. While several
    await their first, the tie-break spreads the pulls over them.
    """

    unfit_for_batches = "it would send the whole batch to one arm"

    def indices(self) -> Floats:
        """Return each arm's upper confidence bound."""
        return self._by_run(self._rule.table(*self._terms()))

    def _start(self) -> None:
        super()._start()
        self._widths = np.full(self._shape, np.inf)
        self._seen, self._root_log = np.zeros(self._shape[1]), np.zeros(self._shape[1])

    def _learn(self, outcomes: Outcomes) -> None:
        super()._learn(outcomes)
        runs, cells, counts, _, _ = outcomes
        _narrow(runs, cells, counts, self._counts, self._widths, self._seen, self._root_log)


@kernel
def _narrow(
    runs: Indices,
    cells: Indices,
    n: Floats,
    counts: Floats,
    widths: Floats,
    seen: Floats,
    root_log: Floats,
) -> None:
    for i in range(len(runs)):
        count = counts.flat[cells[i]]
        entry = np.uint64(np.int64(count) - 1)
        listed = entry < len(_INVERSE_ROOTS)
        widths.flat[cells[i]] = _INVERSE_ROOTS[entry] if listed else 1 / math.sqrt(count)
        seen[runs[i]] += n[i]
    in_step = 0
    for run in range(len(seen)):
        in_step += seen[run] == seen[0]
    if in_step == len(seen):  # one logarithm serves all runs
        root_log[:] = _root_log(seen[0])
    else:
        for run in range(len(seen)):
            root_log[run] = _root_log(seen[run])


@inlined
def _root_log(t: float) -> float:
    return math.sqrt(log(max(t, 1.0)))
