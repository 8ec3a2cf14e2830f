"""What the upper-confidence-bound agents share."""

import math

import numpy as np

from agents._choice import IndexAgent
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.maths import log
from gym_bandits.core.outcomes import Outcomes, cell


class UpperBoundAgent(IndexAgent):
    """Keeps 1/√n for each arm and √(ln t) for each run, where n and t count observed outcomes.

    An arm without an outcome has an infinite width, and must get an infinite index. While several
    await their first, the tie-break spreads the pulls over them.
    """

    unfit_for_batches = "it would send the whole batch to one arm"

    def indices(self) -> Floats:
        """Return each arm's upper confidence bound."""
        return self._by_run(self._index())

    def _start(self) -> None:
        super()._start()
        self._widths = np.full(self._shape, np.inf)
        self._seen, self._root_log = np.zeros(self._shape[1]), np.zeros(self._shape[1])

    def _learn(self, outcomes: Outcomes) -> None:
        super()._learn(outcomes)
        _narrow(*outcomes[:3], self._counts, self._widths, self._seen, self._root_log)


@kernel
def _narrow(
    runs: Ints, arms: Ints, n: Floats, counts: Floats, widths: Floats, seen: Floats, roots: Floats
) -> None:
    new = np.empty(len(runs))
    for i in range(len(runs)):
        at = cell(arms[i], runs[i])
        new[i] = counts[at]
        seen[at[1]] += n[i]
    for i in range(len(runs)):
        new[i] = 1 / math.sqrt(new[i])
    for i in range(len(runs)):
        widths[cell(arms[i], runs[i])] = new[i]
    in_step = 0
    for run in range(len(seen)):
        in_step += seen[run] == seen[0]
    if in_step == len(seen):  # one logarithm serves all runs
        roots[:] = math.sqrt(log(max(seen[0], 1.0)))
    else:
        for run in range(len(seen)):
            roots[run] = math.sqrt(log(max(seen[run], 1.0)))
