"""An oblivious adversary: every arm's reward at every step is fixed beforehand."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Scale
from gym_bandits.kernels import Actions, Integer, Parameter, State, Step
from gym_bandits.worlds.drawn import DealtWorld
from gym_bandits.worlds.world import ALL_OFFERED

_USUAL_STEPS = 4000
_MEANING = "Here the best arm is the one that has paid most so far, so regret can be negative."


@dataclass(frozen=True, eq=False, repr=False)
class RewardTable:
    """Rewards as ``[step, arm]``, with the arms' names and how the table was read."""

    values: Floats
    names: tuple[str, ...] = ()
    note: str = ""

    def summary(self) -> dict[str, Any]:
        """Return a description and a digest, as JSON values. It holds no row."""
        digest = hashlib.sha256(self.values.data).hexdigest()[:16]
        return {"shape": list(self.values.shape), "digest": digest}


def tides(n_steps: int) -> RewardTable:
    """Four arms pay 0.8 and 0 by turns, for ever longer spans. The first always pays 0.2 more."""
    checks.fits("steps × arms", n_steps, 4)
    is_high = np.frexp(np.arange(1, n_steps + 1))[1] % 2  # where ⌊log₂(t + 1)⌋ is even
    return RewardTable(0.8 * is_high[:, None] + np.array([0.2, 0, 0, 0]))


class Adversary(DealtWorld):
    """Step ``t`` pays row ``t`` of ``rewards``."""

    availability = ALL_OFFERED  # or no one arm could be pulled throughout

    rewards: Any = Parameter()
    horizon = Integer(None, 1, checks.MAX_HORIZON)

    def configure(self) -> dict[str, Any]:
        """Take the arms and the steps from the table."""
        self.check_deal()
        table = self.rewards or tides(self.horizon or _USUAL_STEPS)
        n_rows, self.n_arms = table.values.shape
        self.horizon = checks.whole("horizon, the rows to play,", self.horizon or n_rows, 1, n_rows)
        self.names, self._note = () if self.shuffle else table.names, table.note
        values = table.values[: self.horizon]
        self.binary = bool(np.all((values == 0) | (values == 1)))
        leads = values.cumsum(axis=0).max(axis=1)
        self._means = values.mean(axis=0)
        columns = self.deal(self.instance_keys())
        return {
            "table": values,
            "gains": np.diff(leads, prepend=0),
            "is_best": 1.0 * np.isclose(self._means, self._means.max(), rtol=1e-12, atol=0),
            "columns": columns,
            "means": self._means[columns],
        }

    def describe(self) -> Problem:
        """Say what regret means here, and what the table pays."""
        problem = replace(
            super().describe(),
            changing=True,
            is_adversarial=True,
            note=f"{_MEANING} {self._note}".strip(),
        )
        if self.binary:
            return problem
        table = self.state.table
        low, high, noise = float(table.min()), float(table.max()), float(table.std(axis=0).max())
        scale = Scale.of(low, high, noise)
        return replace(problem, reward_range=(low, high), scale=scale, noise=noise)

    def start(self, keys: Ints) -> None:
        """Under ``redraw``, deal the columns again."""
        if self.redraw:
            self.state.columns = self.deal(self.bandit_keys())
            self.state.means = self._means[self.state.columns]

    @staticmethod
    def step(state: State, t: int, actions: Actions, result: Step) -> None:
        """Pay from row ``t``. Regret grows by what the highest total gains, less the reward."""
        for run in range(state.n_runs):
            column = state.columns[actions.arms[run], run]
            result.rewards[run] = state.table[t, column]
            result.regret[run] = state.gains[t] - state.table[t, column]
            result.optimal[run] = state.is_best[column]
