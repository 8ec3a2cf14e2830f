"""One run's analysis at a look of a sequential trial: which arms are dropped, and whether it stops.

Outcomes are turned so that higher is better. ``state.active`` and ``state.chances`` are scratch
space for the run at hand.
"""

import math

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.maths import squared
from gym_bandits.kernels import State, derive, uniform
from gym_bandits.stats import grid
from gym_bandits.worlds.trials.design import EQUIVALENT, INFERIOR, SUPERIOR

STATUSES = ("running", "superiority", "equivalence", "futility", "max")
RUNNING, SUPERIORITY, EQUIVALENCE, FUTILITY, MAX = range(5)
COUNT, SUM, SQUARES = range(3)
_U, _V, _WEIGHT = range(3)


@subroutine
def add_stretch(state: State, run: int, scores: Floats) -> None:
    """Add the open stretch's u, v and weight to ``scores[:, a, b]``, for every pair with a > b."""
    totals = state.open_stretch
    for a in range(state.n_arms):
        for b in range(a):
            n_a, n_b = totals[COUNT, a, run], totals[COUNT, b, run]
            if n_a > 0 and n_b > 0:
                y_a, y_b, n = totals[SUM, a, run], totals[SUM, b, run], n_a + n_b
                squares = totals[SQUARES, a, run] + totals[SQUARES, b, run]
                spread = max(n * squares - (y_a + y_b) * (y_a + y_b), 0.0)
                scores[_U, a, b] += y_a * (n_b / n) - y_b * (n_a / n)
                scores[_V, a, b] += (n_a / n) * (n_b / n) * spread / (n - 1)
                scores[_WEIGHT, a, b] += n_a * n_b / n


@subroutine
def analyse(state: State, t: int, run: int, key: int) -> None:
    """Apply the design's rules at look ``t``."""
    for k in range(state.n_arms):
        state.active[k] = state.remaining[k, run]
    if state.is_stratified:
        for i in range(3):
            for a in range(state.n_arms):
                for b in range(a):
                    state.scores[i, a, b] = state.closed_scores[i, a, b, run]
        add_stretch(state, run, state.scores)
    if state.needs_posteriors:
        _lay_out_posteriors(state, run)
    has_control = state.controls[run] >= 0
    status = _against_control(state, t, run) if has_control else _among_all(state, t)
    if status == RUNNING and t + 1 == len(state.last_segments):
        status = MAX
    if status != RUNNING:
        state.status[run], state.selected[run] = status, _top_arm(state, key)
    elif state.needs_posteriors and (has_control or state.is_stratified):
        grid.fill_chances(state.grid, state.n_cells, state.active, state.chances)
    n_active = _n_active(state)
    for k in range(state.n_arms):
        state.remaining[k, run] = state.active[k]
        even = state.active[k] / n_active
        state.chances_of_best[k, run] = state.chances[k] if state.needs_posteriors else even


@subroutine
def _lay_out_posteriors(state: State, run: int) -> None:
    known, first, second = state.known, state.posteriors[0], state.posteriors[1]
    for k in range(state.n_arms):
        n, total = known[COUNT, k, run], known[SUM, k, run]
        if state.is_binary:
            first[k], second[k] = 1 + total, 1 + n - total
        else:
            first[k], second[k] = total / max(n, 1.0), 3 * state.unit
            if n > 1:
                deviations = max(
                    known[SQUARES, k, run] - total * total / n, 1e-12 * squared(state.unit)
                )
                second[k] = math.sqrt(deviations) / (n - 1)
    n_cells, width = grid.fill_grid(state.is_binary, first, second, state.active, state.grid)
    state.n_cells, state.cell_width = n_cells, width


@subroutine
def _lead_below(state: State, arm: int, other: int, margin: float) -> float:
    """Return the probability that an arm's lead over another is less than a margin."""
    if not state.is_stratified:
        cells = margin / state.cell_width
        return grid.chance_of_lead_below(state.grid, state.n_cells, arm, other, cells)
    a, b = max(arm, other), min(arm, other)
    u = state.scores[_U, a, b] if arm > other else -state.scores[_U, a, b]
    # A variance of less than one outcome's would make too much of a handful of patients.
    variance = max(state.scores[_V, a, b], squared(state.unit))
    return 0.5 * math.erfc((u - margin * state.scores[_WEIGHT, a, b]) / math.sqrt(2 * variance))


@subroutine
def _within(state: State, arm: int, other: int) -> float:
    margin = state.margins[0]
    return _lead_below(state, arm, other, margin) - _lead_below(state, arm, other, -margin)


@subroutine
def _fill_standing(state: State) -> None:
    """Put P(best) in ``chances``, or if stratified the chance of beating the closest rival."""
    if not state.is_stratified:
        grid.fill_chances(state.grid, state.n_cells, state.active, state.chances)
        return
    for k in range(state.n_arms):
        state.chances[k] = state.active[k]
        for j in range(state.n_arms if state.active[k] else 0):
            if state.active[j] and j != k:
                state.chances[k] = min(state.chances[k], _lead_below(state, j, k, 0.0))


@inlined
def _n_active(state: State) -> int:
    n = 0
    for k in range(state.n_arms):
        n += state.active[k] > 0
    return n


@inlined
def _highest(state: State) -> float:
    top = 0.0
    for k in range(state.n_arms):
        top = max(top, state.chances[k])
    return top


@subroutine
def _among_all(state: State, t: int) -> int:
    before, now = state.n_arms + 1, _n_active(state)
    while now < before:
        _fill_standing(state)
        least = min(state.thresholds[INFERIOR, t], _highest(state))
        for k in range(state.n_arms):
            if state.chances[k] < least:
                state.active[k] = 0.0
        before, now = now, _n_active(state)
    if now == 1 or min(_highest(state), 1.0) > state.thresholds[SUPERIOR, t]:
        return SUPERIORITY
    if state.thresholds[EQUIVALENT, t] < 1 and _all_within(state) > state.thresholds[EQUIVALENT, t]:
        return EQUIVALENCE
    return RUNNING


@subroutine
def _all_within(state: State) -> float:
    """Return P(highest − lowest < margin), or if stratified Bonferroni's lower bound on it."""
    if not state.is_stratified:
        cells = state.margins[0] / state.cell_width
        return grid.chance_of_range_below(state.grid, state.n_cells, state.active, cells)
    chance = 1.0
    for a in range(state.n_arms):
        for b in range(a):
            if state.active[a] and state.active[b]:
                chance -= 1 - _within(state, a, b)
    return chance


@subroutine
def _against_control(state: State, t: int, run: int) -> int:
    active, control = state.active, state.controls[run]
    while True:
        best, top = control, state.thresholds[SUPERIOR, t]
        for k in range(state.n_arms):
            if active[k] and k != control:
                better = min(_lead_below(state, control, k, 0.0), 1.0)
                if better < state.thresholds[INFERIOR, t]:
                    active[k] = 0.0
                elif better > top:
                    best, top = k, better
        if best == control:
            break
        active[control], control = 0.0, best
    state.controls[run] = control
    if _n_active(state) == 1:
        return SUPERIORITY
    for rule in range(2):
        threshold = state.thresholds[EQUIVALENT + rule, t]
        if threshold < 1 and (control == state.first_control or not state.first_only[rule]):
            for k in range(state.n_arms):
                if active[k] and k != control:
                    futile = rule and _lead_below(state, k, control, state.margins[1]) > threshold
                    if futile or (not rule and _within(state, k, control) > threshold):
                        active[k] = 0.0
            if _n_active(state) == 1:
                return EQUIVALENCE + rule
    return RUNNING


@subroutine
def _top_arm(state: State, key: int) -> int:
    """Return the remaining arm that stands highest, with ties broken at random."""
    _fill_standing(state)
    top, chosen, tie_break = _highest(state), 0, -1.0
    for k in range(state.n_arms):
        if (
            state.active[k]
            and state.chances[k] >= top - 1e-12
            and uniform(derive(key, k)) > tie_break
        ):
            chosen, tie_break = k, uniform(derive(key, k))
    return chosen
