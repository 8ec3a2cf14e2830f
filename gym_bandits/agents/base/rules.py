"""The rules that all agents share, and those that each fills in."""

from abc import abstractmethod
from typing import Any

import numpy as np

from gym_bandits.core.arrays import Floats, Indices
from gym_bandits.core.declared import Declared
from gym_bandits.core.helpers import in_range, inlined
from gym_bandits.core.step import is_index
from gym_bandits.core.totals import add_to_means
from gym_bandits.kernels import (
    Actions,
    Array,
    Cache,
    Number,
    Outcomes,
    State,
    View,
    derive,
    uniform,
)

_IGNORES_MASK = (
    "the agent chose an arm that the action mask does not allow: its rules choose and "
    "fill_probabilities must read view.allowed[arm, run] where view.has_mask is set"
)


class RewardError(ValueError):
    """An outcome is not a finite number, or lies outside what the agent takes."""


class _Counts(Array):
    def __get__(self, instance: Any, owner: type) -> Any:
        counts = super().__get__(instance, owner)
        is_real = instance is None or instance.state.is_discounted
        return counts if is_real else counts.astype(np.int64)


class AgentRules(Declared):
    """An agent's state and rules, over a block of runs.

    Besides what is declared, the state has ``n_arms``, ``n_runs`` and the number of ``decisions``
    so far. An agent that ``draws_at_random`` has two random keys per run, ``choice_keys`` and
    ``sample_keys``. Our own rules read these with a leading underscore.

    Attributes:
        counts: The outcomes seen of each arm.
        sums: Their sum.
        means: Their mean, or before the first the parameter ``initial_value`` or 0.
    """

    floor = Number(0.0, 0, 1)
    counts = _Counts("n_arms", low=0)
    sums = Array("n_arms")
    means = Cache("n_arms", low=-1e300, high=1e300)

    # The rules that a subclass fills in.

    @staticmethod
    @abstractmethod
    def choose(state: State, view: View, actions: Actions) -> None:
        """Set ``actions.arms[run]`` to an allowed arm. The floor is applied afterwards."""

    @staticmethod
    def fill_probabilities(state: State, view: View, actions: Actions) -> None:
        """Set ``actions.split[arm, run]`` to the chance that ``choose`` picks the arm."""
        raise NotImplementedError("the agent needs the rule fill_probabilities")

    @staticmethod
    def learn(state: State, outcomes: Outcomes) -> None:
        """Add the outcomes to ``counts``, ``sums`` and ``means``, and refresh their arms."""
        is_plain = outcomes.is_one_per_run and not state._is_users  # which saves two loads
        for i in range(outcomes.n):
            arm, run = outcomes.arms[i], i if is_plain else int(np.int64(outcomes.runs[i]))
            add_to_means(state, arm, run, 1.0 if is_plain else outcomes.counts[i], outcomes.sums[i])
            state.rules.refresh(state, arm, run)

    @staticmethod
    def refresh(state: State, arm: int, run: int) -> None:
        """Derive one arm's caches. It is called whenever the arm or a parameter has changed."""

    @staticmethod
    def rebuild(state: State) -> None:
        """Derive every cache: at the start, on loading, and when a parameter is assigned."""
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                count = state.counts[arm, run]
                mean = state.sums[arm, run] / count if count else state.initial_value
                state.means[arm, run] = mean
        for arm in range(state.n_arms):
            for run in range(state.n_runs):
                state.rules.refresh(state, arm, run)

    @staticmethod
    def catch_up(state: State) -> None:
        """Bring the caches up to date after a window or a discount has forgotten something."""
        state.rules.rebuild(state)

    @staticmethod
    def exploration(state: State, run: int) -> float:
        """Return the share of a run's decisions that are random. If one run's is 0, all are."""
        return state.n_arms * state.floor

    # What the loop and the public methods call.

    @staticmethod
    @in_range
    def pick_arms(state: State, view: View, actions: Actions) -> None:
        """Choose each run's arm, with the floor."""
        for run in range(state.n_runs if state._is_users else 0):
            actions.arms[run] = -1
        state.rules.choose(state, view, actions)
        arms, keys, decision = actions.arms, state._floor_keys, draw_number(state)
        n_arms, explores = state.n_arms, state.rules.exploration(state, 0) > 0
        if explores and view.has_mask:
            _explore_allowed(state, view, arms)
        elif explores:
            for run in range(state.n_runs):
                place = uniform(derive(keys[run], decision)) / state.rules.exploration(state, run)
                arm = np.int32(min(place, 1.0) * n_arms)
                arms[run] = arm if place < 1 else arms[run]
        n_invalid = 0
        for run in range(state.n_runs):
            n_invalid += not is_index(arms[run], n_arms)
        if n_invalid:
            raise ValueError(
                "the agent chose an arm that does not exist, or left actions.arms[run] unset"
            )
        for run in range(state.n_runs if view.has_mask else 0):
            n_invalid += not view.allowed[arms[run], run]
        if n_invalid:
            raise ValueError(_IGNORES_MASK)
        state.decisions += 1

    @staticmethod
    def pick_split(state: State, view: View, actions: Actions) -> None:
        """Fill in each run's probabilities, with the floor, which its allowed arms share."""
        split = actions.split
        if state._is_users:
            split[:] = 0.0
        state.rules.fill_probabilities(state, view, actions)
        if state._is_users:
            _check_split(view, split)
        for run in range(state.n_runs):
            share = state.rules.exploration(state, run)
            each = share / count_allowed(state, view, run)
            for arm in range(state.n_arms):
                chance = each + (1 - share) * split[arm, run]
                split[arm, run] = chance if is_allowed(view, arm, run) else 0.0

    @staticmethod
    @in_range
    def check_rewards(state: State, outcomes: Outcomes) -> None:
        """Raise ``RewardError`` if an outcome is out of range."""
        counts, sums, n_valid = outcomes.counts, outcomes.sums, 0
        low, high = state.lowest_reward, state.highest_reward
        for i in range(outcomes.n):
            n_valid += (sums[i] >= low * counts[i]) & (sums[i] <= high * counts[i])
        if n_valid < outcomes.n:
            raise RewardError


@inlined
def draw_number(state: State) -> int:
    """Return a decision's place in the random streams. One that a key settles takes the first."""
    return state.decisions - state._rewind


@inlined
def with_exploration(state: State, share: float) -> float:
    """Return the floor's share of decisions, and ``share`` of the rest."""
    floored = AgentRules.exploration(state, 0)
    return floored + (1 - floored) * share


@inlined
def is_allowed(view: View, arm: Any, run: int) -> bool:
    """Return whether a run may pull an arm."""
    return view.allowed[arm, run] if view.has_mask else True


@inlined
def count_allowed(state: State, view: View, run: int) -> int:
    """Return how many arms a run may pull."""
    n = state.n_arms
    for arm in range(state.n_arms if view.has_mask else 0):
        n -= int(not view.allowed[arm, run])
    return n


@inlined
def _check_split(view: View, split: Floats) -> None:
    for run in range(split.shape[1]):
        total = 0.0
        for arm in range(len(split)):
            if split[arm, run] > 0 and not is_allowed(view, arm, run):
                raise ValueError(_IGNORES_MASK)
            total += split[arm, run] if split[arm, run] >= 0 else np.nan
        if not abs(total - 1) < 1e-4:
            raise ValueError("the probabilities must be at least 0, and sum to 1")


@inlined
def _explore_allowed(state: State, view: View, arms: Indices) -> None:
    """Replace a share of the choices by allowed arms, drawn uniformly."""
    for run in range(state.n_runs):
        draw = uniform(derive(state._floor_keys[run], draw_number(state)))
        place = draw / state.rules.exploration(state, run)
        if place < 1:
            left, arm = int(place * count_allowed(state, view, run)), 0
            for other in range(state.n_arms - 1):
                left -= int(view.allowed[other, run])
                arm += int(left >= 0)
            arms[run] = arm
