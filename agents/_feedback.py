"""Reads what ``update`` and ``record`` are given, and checks it all before any is learnt."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Bools, Floats
from gym_bandits.core.checks import shown
from gym_bandits.core.jit import kernel
from gym_bandits.core.outcomes import ARRIVALS, RESET, Outcomes, fill
from gym_bandits.core.pulls import FLOAT, INT, arm_array, one_arm

_LARGEST = 1e100  # a reward whose square can still be summed


class Feedback:
    """Turns arms, rewards and ``info`` into the ``Outcomes`` of a block.

    Args:
        n_arms: The number of arms.
        n_runs: The size of the block; None where scalars are given.
        bounded: The agent's name, if it needs rewards in [0, 1].
    """

    def __init__(self, n_arms: int, n_runs: int | None, bounded: str | None) -> None:
        self._n_arms, self._n_runs, self._bounded = n_arms, n_runs, bounded
        self._shape = () if n_runs is None else (n_runs,)
        self._low, self._high = (0.0, 1.0) if bounded else (-_LARGEST, _LARGEST)
        self._each = Outcomes.one_each(n_runs or 1)
        self._range = n_arms, self._low, self._high, self._each.cells, self._each.sums

    def of_pulls(self, arm: Any, reward: Any) -> Outcomes:
        """Return one outcome for each run."""
        if not self._fill(arm, reward):
            self._check_rewards(self._each)
        return self._each

    def of_counts(self, counts: Any, sums: Any, deviations: Any) -> Outcomes:
        """Return the outcomes that per-arm arrays sum up."""
        by_arm = self._by_arm
        outcomes = Outcomes.from_arrivals(
            by_arm("counts", counts), by_arm("sums", sums), by_arm("squared_deviations", deviations)
        )
        _, _, n, totals, spreads = outcomes
        if not _are_valid(n, totals, spreads, self._low, self._high):
            if _are_valid(n, np.zeros_like(n), spreads, 0.0, 0.0):
                self._check_rewards(outcomes)
            raise ValueError(
                "counts must be whole numbers of at least 0, with sums of 0 where they are 0, and "
                f"squared_deviations finite and at least 0; got counts {shown(counts)}, "
                f"sums {shown(sums)} and squared_deviations {shown(deviations)}"
            )
        return outcomes

    def of_totals(self, counts: Any, sums: Any, deviations: Any) -> Outcomes:
        """The same, where no deviations means that each outcome is 0 or 1."""
        if deviations is None:
            n, wins = self._by_arm("counts", counts), self._by_arm("sums", sums)
            if not np.all((wins >= 0) & (wins <= n) & np.isfinite(n)):
                raise ValueError(
                    f"sums must be from 0 to counts, got {shown(sums)} of {shown(counts)}; "
                    "for rewards other than 0 and 1, give squared_deviations"
                )
            deviations = (wins * (1 - wins / np.maximum(n, 1))).reshape(np.shape(sums))
        return self.of_counts(counts, sums, deviations)

    def of_step(self, arm: Any, reward: Any, info: Mapping[str, Any]) -> Outcomes:
        """Return what a step revealed, under either autoreset mode."""
        if "final_info" in info and ARRIVALS[0] in (final := info["final_info"]):
            rows = self.mask(info, "_final_info").reshape(*self._shape, 1)
            return self.of_counts(*(np.where(rows, final[k], info.get(k, 0)) for k in ARRIVALS))
        if ARRIVALS[0] in info:
            return self.of_counts(*map(info.get, ARRIVALS))
        self._fill(arm, reward)
        outcomes = self._each.of_runs(self.mask(info, "_final_info") | ~self.mask(info, RESET))
        self._check_rewards(outcomes)
        return outcomes

    def mask(self, info: Mapping[str, Any], key: str) -> Bools:
        """Return the runs for which ``info`` sets a flag."""
        flags = np.zeros(self._n_runs or 1, dtype=bool)
        if key in info:
            flags[:] = info[key]
        return flags

    def is_split(self, action: Any) -> bool:
        """Return whether an action gives each arm a share, as in a batched env."""
        return np.shape(action) == (*self._shape, self._n_arms)

    def _fill(self, arm: Any, reward: Any) -> bool:
        """Set each run's outcome. Raise for a bad arm; return whether the rewards are in range."""
        if self._n_runs is None:
            self._each.cells[0] = one_arm("arm", arm, self._n_arms)
            if type(reward) is not float:
                reward = _numbers("reward", reward, ()).item()
            self._each.sums[0] = reward
            return self._low <= reward <= self._high
        as_envs_give = (
            type(arm) is type(reward) is np.ndarray
            and arm.dtype is INT
            and reward.dtype is FLOAT
            and arm.shape == reward.shape == self._shape
        )
        if as_envs_give and fill(arm, reward, *self._range):
            return True
        arms = arm_array("arm", arm, self._n_arms, self._n_runs)
        return fill(arms, _numbers("reward", reward, self._shape), *self._range)

    def _by_arm(self, name: str, values: Any) -> Floats:
        """Return per-arm values as ``(n_runs, n_arms)``."""
        array = _numbers(name, values, (*self._shape, self._n_arms))
        return array if self._shape else array[None]

    def _check_rewards(self, outcomes: Outcomes) -> None:
        if _are_valid(*outcomes[2:], self._low, self._high):
            return
        means = outcomes.sums / outcomes.counts
        bad = means[~((means >= self._low) & (means <= self._high))][0]
        if self._bounded and np.isfinite(bad):
            raise ValueError(
                f"{self._bounded} needs rewards in [0, 1], got {bad:g}; "
                "thompson-gaussian and ucb1 take any reward"
            )
        raise ValueError(f"reward must be a finite number within ±{_LARGEST:g}, got {bad:g}")


def _numbers(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    array = np.asarray(values)
    if array.shape != shape or array.dtype.kind not in "biuf":
        wanted = f"numbers of shape {shape}" if shape else "one number"
        raise ValueError(f"{name} must be {wanted}, got {shown(values)}")
    return array if array.dtype is FLOAT or array.dtype is INT else array.astype(FLOAT)


@kernel
def _are_valid(counts: Floats, sums: Floats, deviations: Floats, low: float, high: float) -> bool:
    valid = 0
    for i in range(len(counts)):
        n, total, spread = counts[i], sums[i], deviations[i]
        whole = (n >= 1) & (n < 2.0**53) & (n == np.floor(n))
        valid += (
            whole & (total >= low * n) & (total <= high * n) & (spread >= 0) & (spread < np.inf)
        )
    return valid == len(counts)
