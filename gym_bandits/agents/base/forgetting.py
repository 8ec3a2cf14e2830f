"""Estimates that forget, for bandits that change. Agents gain them by extending these classes."""

from typing import Any

import numpy as np

from gym_bandits.agents.base.agent import Agent
from gym_bandits.core import checks
from gym_bandits.core.helpers import inlined
from gym_bandits.core.struct import Constant
from gym_bandits.kernels import Array, Integer, Number, Outcomes, State

_RULES = {"window": "receive_in_window", "discount": "receive_discounted"}
_RULES["step_size"] = "receive_by_steps"
_ARM, _COUNT, _SUM, _DEVIATIONS = range(4)


class Forgetting(Agent):
    """Adds the parameters ``window`` and ``discount``, of which at most one may be given.

    Time is counted in steps, that is, in calls of ``update`` or ``record``, and an outcome's age
    runs from the step in which it arrives. Priors and initial values never fade.

    Args:
        window: Counts and sums cover the last so many steps, of all arms.
        discount: At every step, all arms' counts and sums are first multiplied by this.
    """

    window = Integer(None, 1, 10**7)
    discount = Number(None, 1e-6, 1)
    # A step has one place or, once several arms have had outcomes together, one for each arm.
    recent = Array("window", 1, 4, grows=True, low=-1e300, high=1e300)
    position = Array("_has_window", dtype=np.int64, low=0)

    def configure(self) -> dict[str, Any]:
        """Check that there is one way to forget at most."""
        if len(given := self._ways) > 1:
            raise ValueError(f"{' and '.join(given)} each set the estimate: give only one")
        return super().configure() | {
            "is_discounted": Constant(given == ["discount"]),
            "discount": self.discount or 1.0,
        }

    @property
    def _ways(self) -> list[str]:
        return [name for name in _RULES if self.parameters.get(name) is not None]

    @property
    def _has_window(self) -> int:
        return int(self.window is not None)

    @property
    def receiving_rule(self) -> str:  # type: ignore[override]
        """The rule that takes in a step."""
        return _RULES[self._ways[0]] if self._ways else "receive"

    def make_room(self, delay: int, has_groups: bool) -> None:
        """Give each step of the window a place for every arm."""
        narrow = self.state.recent
        if has_groups and self._has_window and narrow.shape[1] == 1:
            checks.fits("window × arms × 4 × runs", len(narrow), self.n_arms, *narrow.shape[2:])
            wide = np.zeros((len(narrow), self.n_arms, *narrow.shape[2:]))
            np.put_along_axis(wide, narrow[:, :, :1].astype(np.int64), narrow, axis=1)
            self.state.recent = wide

    def check_state(self) -> None:
        """Refuse a window that does not add up to the counts."""
        super().check_state()
        recent, position = self.state.recent, self.state.position
        if self._has_window and not (
            recent.shape[:-1] in [(self.window, width, 4) for width in (1, self.n_arms)]
            and np.isin(recent[:, :, _ARM], range(self.n_arms)).all()
            and np.array_equal(recent[:, :, _COUNT].sum(axis=(0, 1)), self.state.counts.sum(axis=0))
            and np.all(position < self.window)
        ):
            raise ValueError("the saved window is impossible")

    @staticmethod
    def fade(state: State) -> None:
        """Multiply what is kept of every arm by the discount."""
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                count = state.counts[arm, run]
                factor = state.discount if count > 1e-200 else 0.0  # subnormal numbers are slow
                state.counts[arm, run] = count * factor
                state.sums[arm, run] *= factor

    @staticmethod
    def drop(
        state: State, arm: int, run: int, count: float, total: float, deviations: float
    ) -> None:
        """Take a group of outcomes out of an arm's statistics."""
        left = state.counts[arm, run] - count
        # The limits keep rounding from leaving a residue, or a mean that no reward can give.
        rest = max(state.sums[arm, run] - total, state.lowest_reward * left)
        rest = min(rest, state.highest_reward * left)
        state.counts[arm, run], state.sums[arm, run] = left, rest
        state.means[arm, run] = rest / left if left else state.initial_value

    @staticmethod
    def receive_discounted(state: State, outcomes: Outcomes) -> None:
        """Fade, and then learn."""
        Agent.check_rewards(state, outcomes)
        state.rules.fade(state)
        state.rules.catch_up(state)
        state.rules.learn(state, outcomes)

    @staticmethod
    def receive_in_window(state: State, outcomes: Outcomes) -> None:
        """Drop the oldest step, and then learn."""
        Agent.check_rewards(state, outcomes)
        recent, position = state.recent, state.position[0]
        for place in range(recent.shape[1]):
            for run in range(state.n_runs):
                _drop_place(state, np.uint64(position[run]), place, run)
        for i in range(outcomes.n):
            arm, run = outcomes.arms[i], outcomes.runs[i]
            step, at = np.uint64(position[run]), np.uint64(arm if recent.shape[1] > 1 else 0)
            recent[step, at, _ARM, run] = arm
            recent[step, at, _COUNT, run] = outcomes.counts[i]
            recent[step, at, _SUM, run] = outcomes.sums[i]
            recent[step, at, _DEVIATIONS, run] = outcomes.deviations[i]
        for run in range(state.n_runs):
            position[run] = position[run] + 1 if position[run] + 1 < state.window else 0
        state.rules.catch_up(state)
        state.rules.learn(state, outcomes)


@inlined
def _drop_place(state: State, step: int, place: int, run: int) -> None:
    recent = state.recent
    count = recent[step, place, _COUNT, run]
    if count:
        arm, total = np.uint32(recent[step, place, _ARM, run]), recent[step, place, _SUM, run]
        state.rules.drop(state, arm, run, count, total, recent[step, place, _DEVIATIONS, run])
        state.rules.refresh(state, arm, run)
        recent[step, place, _COUNT, run] = 0.0


class Tracking(Forgetting):
    """Adds ``step_size`` as a third choice, for agents that act on the arms' means alone.

    Args:
        step_size: After each outcome, mean += step_size · (reward − mean). An arm's sum is then
            its mean times its count.
    """

    step_size = Number(None, 1e-9, 1)

    @staticmethod
    def receive_by_steps(state: State, outcomes: Outcomes) -> None:
        """Set each sum to what gives the wanted mean once the outcomes are added, and learn."""
        Agent.check_rewards(state, outcomes)
        for i in range(outcomes.n):
            arm, run, count = outcomes.arms[i], outcomes.runs[i], outcomes.counts[i]
            step = state.step_size if count == 1 else 1 - (1 - state.step_size) ** count
            mean = state.means[arm, run] + step * (outcomes.sums[i] / count - state.means[arm, run])
            state.sums[arm, run] = mean * (state.counts[arm, run] + count) - outcomes.sums[i]
        state.rules.learn(state, outcomes)
