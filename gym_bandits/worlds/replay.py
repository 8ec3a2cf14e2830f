"""A log of decisions as a bandit, by rejection sampling."""

import math
from dataclasses import replace
from typing import Any
from weakref import WeakSet

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.log import Log
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.core.totals import put_group
from gym_bandits.kernels import Actions, Integer, Parameter, State, Step, derive, uniform
from gym_bandits.worlds.world import ALL_OFFERED, NO_DELAY, World

_FEWEST_KEPT = 20
_CHECKED: WeakSet[Log] = WeakSet()


class LogWorld(World):
    """Step t shows row t of ``log``. Where the action is the row's, it is kept with chance p_min/p.

    Every action is then kept equally often, so the kept rows are those of live play.
    """

    default_observation = "context"
    delay, availability = NO_DELAY, ALL_OFFERED

    log: Any = Parameter()
    horizon = Integer(None, 1, checks.MAX_HORIZON)

    def configure(self) -> dict[str, Any]:
        """Take the arms and the rows from the log."""
        log: Log = self.log
        if log not in _CHECKED:  # each block of a study makes the world again
            _check_replayable(log)
            _CHECKED.add(log)
        self.names, self.n_arms, self.n_features = log.names, len(log.names), len(log.features)
        self.horizon = checks.whole(
            "horizon, the rows to replay,", self.horizon or len(log), 1, len(log)
        )
        self.binary = bool(np.all((log.rewards == 0) | (log.rewards == 1)))
        return {
            "logged": log.actions,
            "logged_rewards": log.rewards,
            "probabilities": log.probabilities,
            "least": float(log.probabilities.min()),
            "rows": log.contexts,
        }

    def describe(self) -> Problem:
        """Say how many rows will be kept. The means are unknown."""
        log, share = self.log, float(self.state.least)
        kept, noise = share * self.horizon, float(log.rewards.std())
        note = (
            f"The replay keeps about {kept:,.0f} of {self.horizon:,} rows. All runs replay the "
            "same log, so their errors leave out its own chance: differences in total reward of "
            f"up to about {2 * noise * math.sqrt(2 * kept):,.3g} may not hold on other rows. "
            f"{log.note}"
        )
        problem = replace(
            super().describe(),
            kept_share=share,
            changing=bool(self.n_features),
            unit="row",
            note=note.strip(),
        )
        if self.binary:
            return problem
        sums, counts = (np.bincount(log.actions, x, self.n_arms) for x in (log.rewards, None))
        means = sums / counts
        return replace(
            problem,
            reward_range=(float(log.rewards.min()), float(log.rewards.max())),
            scale=Scale.of(float(means.min()), float(means.max()), noise),
            noise=noise,
        )

    def new_delay(self) -> None:
        """The rule ``step`` reports the outcomes itself."""

    def start(self, keys: Any) -> None:
        """No mean is known, and so no regret."""
        self.state.means[:] = self.result.regret[:] = self.result.optimal[:] = math.nan

    @property
    def has_fixed_means(self) -> bool:
        """It has none that are known."""
        return False

    @staticmethod
    def update_means(state: State, t: int) -> None:
        """Show the context of row ``t``."""
        for i in range(state.rows.shape[1]):
            for run in range(state.n_runs):
                state.contexts[i, run] = state.rows[t, i]

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Give the row's outcome to the runs that keep it."""
        arm, reward, n = state.logged[t], state.logged_rewards[t], 0
        chance = state.least / state.probabilities[t]
        for run in range(state.n_runs):
            is_accepted = uniform(derive(state.noise_keys[run], t)) < chance
            is_kept = (actions.arms[run] == arm) & is_accepted
            result.rewards[run] = reward if is_kept else 0.0
            n = put_group(result.outcomes, n, run, arm, 1.0 * is_kept, reward, 0.0)
        result.outcomes.n = n
        if t + 1 < state.horizon:
            state.rules.update_means(state, t + 1)


def _check_replayable(log: Log) -> None:
    """Refuse a log that would starve a learner, or in which it could not have had every arm."""
    least = float(log.probabilities.min())
    if log.kept_in_replay < _FEWEST_KEPT:
        raise ValueError(
            f"a replay would keep only about {log.kept_in_replay:.0f} of the log's {len(log):,} "
            f"rows, since its least probability is {least:.3g}. Log with a higher floor, or judge "
            "fixed policies with evaluate"
        )
    if log.allowed is not None:
        raise _not_always_possible(f"{log.names[log.allowed.all(axis=0).argmin()]!r} was masked")
    # For an arm that was always possible, a weight has a mean of 1 and at most this deviation.
    spread = math.sqrt(1 / least - 1)
    shares = np.bincount(log.actions, 1 / log.probabilities, len(log.names)) / len(log)
    arm = int(abs(shares - 1).argmax())
    if abs(shares[arm] - 1) > max(4 * spread / math.sqrt(len(log)), 0.05):
        raise _not_always_possible(
            f"by their probabilities, the rows of {log.names[arm]!r} stand for {shares[arm]:.0%} "
            "of it"
        )
    firsts, lasts, rows = *np.zeros((2, len(log.names)), dtype=np.int64), np.arange(len(log))
    firsts[log.actions[::-1]], lasts[log.actions] = rows[::-1], rows
    missed = np.maximum(firsts, len(log) - 1 - lasts)
    if log.is_mixed and missed.max() * least > _FEWEST_KEPT:  # a chance of e^−20
        absent = log.names[missed.argmax()]
        raise _not_always_possible(f"its first or last {missed.max():,} rows lack {absent!r}")


def _not_always_possible(evidence: str) -> ValueError:
    return ValueError(
        f"the log cannot be replayed: {evidence}. Either the logger could not always choose that "
        "arm, or the probabilities are wrong. Keep the rows in which all arms were possible"
    )
