"""How the regressions score the arms, and take in an outcome.

Both are written for any number of quads in a context. Each of the smallest numbers has a call of
its own, in which the compiler unrolls the loops.
"""

import math
from typing import Any

import numpy as np

from gym_bandits.agents.base.memory import slot_of
from gym_bandits.agents.base.rules import is_allowed
from gym_bandits.agents.families.contextual import model_of
from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined
from gym_bandits.kernels import Outcomes, State, View
from gym_bandits.stats.factors import SMALL, add_row, dot, list_quads, project, trace

SKIPPED = -1.0  # in `_squares`, for an arm that could not have the highest index
_MARGIN = 1 + 1e-6  # on the bound of a square, for its rounding


@inlined
def solve(state: State, view: View, may_skip: bool) -> None:
    """Work out every arm's prediction and width. A width that cannot matter may be left at 0."""
    n_quads, skips_small = len(state._gain) >> 2, may_skip and state.is_shared == 1
    if n_quads > SMALL:
        _solve(state, view, n_quads, may_skip)
    elif n_quads == 3:
        _solve(state, view, 3, skips_small)
    elif n_quads == 2:
        _solve(state, view, 2, skips_small)
    else:
        _solve(state, view, 1, skips_small)
    for arm in range(state.n_arms):
        for run in range(state.n_runs):
            state.widths[arm, run] = math.sqrt(max(state._squares[arm, run], 0.0))


@inlined
def _solve(state: State, view: View, n_quads: int, may_skip: bool) -> None:
    # Copying comes first, since a quad is slow to load while its numbers are still being stored.
    for run in range(0 if state.is_shared else state.n_runs):
        _take(state, view.contexts, 0, run, state._solved[run])
    for run in range(state.n_runs):
        for arm in range(state.n_arms if state.is_shared else 0):
            _take(state, view.contexts, arm * state.n_features, run, state._rows[arm])
        if not state.is_shared:
            list_quads(state._places, state._solved[run], n_quads)
        least = _bound_indices(state, view, run, n_quads) if may_skip else 0.0
        for arm in range(state.n_arms):
            x = state._rows[arm] if state.is_shared else state._solved[run]
            if may_skip and state._squares[arm, run] < least:
                state._squares[arm, run] = SKIPPED
                continue
            if state.is_shared:
                list_quads(state._places, x, n_quads)
            _solve_arm(state, np.uint64(arm), np.uint64(run), x, n_quads)


@inlined
def _take(state: State, contexts: Floats, first: int, run: Any, x: Floats) -> None:
    """Copy a run's context, or the row of it that starts at ``first``."""
    for i in range(state.n_features):
        x[i] = contexts[np.uint64(first + i), run]


@inlined
def _solve_arm(state: State, arm: Any, run: Any, x: Floats, n_quads: int) -> None:
    model = model_of(state, arm)
    state.predictions[arm, run] = dot(state.weights[run, model], x, n_quads)
    state._squares[arm, run] = project(state, run, model, x, n_quads)


@inlined
def _bound_indices(state: State, view: View, run: int, n_quads: int) -> float:
    """Put in ``_squares`` the most that each index can be, and return the least that the best is.

    Our indices are linear in the width, which lies between 0 and a multiple of x's length.
    """
    most, least, widest = 1 / state.ridge, -np.inf, 0.0
    if state.is_shared:
        n_weights = state.n_features + state.intercept
        most = min(most, trace(state.factors[run, 0], state.variances[run, 0], n_weights))
    for arm in range(state.n_arms):
        x = state._rows[arm] if state.is_shared else state._solved[run]
        if state.is_shared or arm == 0:
            widest = math.sqrt(_MARGIN * most * dot(x, x, n_quads))
        state.predictions[arm, run] = dot(state.weights[run, model_of(state, arm)], x, n_quads)
        state.widths[arm, run] = 0.0
        narrow = state.rules.index(state, arm, run)
        state.widths[arm, run] = widest
        wide, takes_part = state.rules.index(state, arm, run), is_allowed(view, arm, run)
        state._squares[arm, run] = max(narrow, wide) if takes_part else -np.inf
        least = max(least, min(narrow, wide)) if takes_part else least
    return least


@inlined
def add_outcomes(state: State, outcomes: Outcomes) -> None:
    """Fold each outcome and its context into the model of its arm."""
    n_quads = len(state._gain) >> 2
    if n_quads > SMALL:
        _add_outcomes(state, outcomes, n_quads)
    elif n_quads == 3:
        _add_outcomes(state, outcomes, 3)
    elif n_quads == 2:
        _add_outcomes(state, outcomes, 2)
    else:
        _add_outcomes(state, outcomes, 1)


@inlined
def _add_outcomes(state: State, outcomes: Outcomes, n_quads: int) -> None:
    latest = slot_of(state, 0)
    for g in range(outcomes.n):
        arm, run, age = model_of(state, outcomes.arms[g]), outcomes.runs[g], outcomes.ages[g]
        contexts, x = state.memory[slot_of(state, age) if age else latest], state._solved[run]
        is_solved = state._squares[arm, run] != SKIPPED
        for i in range(state.n_features):
            is_solved &= contexts[i, run] == x[i]
        if not is_solved:
            _take(state, contexts, 0, run, x)
            list_quads(state._places, x, n_quads)
            _solve_arm(state, arm, run, x, n_quads)
        x[0] = np.nan
        step, weight = state.rules.fit(state, arm, run, outcomes.counts[g], outcomes.sums[g])
        add_row(state, run, arm, step, weight, n_quads)
