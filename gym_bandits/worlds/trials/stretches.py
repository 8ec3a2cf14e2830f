"""One run of a sequential trial between two looks: randomising patients and revealing outcomes."""

import math

import numpy as np

from gym_bandits.core.arrays import Floats
from gym_bandits.core.helpers import inlined, subroutine
from gym_bandits.core.maths import squared
from gym_bandits.core.samplers import binomial, chi_squared
from gym_bandits.core.totals import put_group
from gym_bandits.kernels import Actions, State, Step, derive, normal, uniform
from gym_bandits.worlds.trials.looks import COUNT, RUNNING, SQUARES, SUM, add_stretch, analyse


@subroutine
def play_look(state: State, t: int, run: int, actions: Actions, result: Step) -> None:
    """Play a run up to look ``t``, and analyse it there."""
    key, total = state.noise_keys[run], 0.0
    for k in range(state.n_arms):
        total += actions.split[k, run] * state.remaining[k, run]
    if not total < np.inf:
        raise ValueError("a split's weights must be finite")
    for k in range(state.n_arms):
        state.weights[k] = state.remaining[k, run] * (actions.split[k, run] if total > 0 else 1.0)
        state.arrived[COUNT, k] = state.arrived[SUM, k] = state.arrived[SQUARES, k] = 0.0
    for segment in range(state.last_segments[t - 1] if t else 0, state.last_segments[t]):
        _randomise(state, segment, run, derive(key, segment + 1), result)
    _reveal(state, state.last_known[t - 1] if t else 0, state.last_known[t], run)
    analyse(state, t, run, derive(key, 0))
    if state.status[run] != RUNNING:
        _reveal(state, state.last_known[t], state.last_segments[t], run)
    _report(state, t, run, result)


@subroutine
def _randomise(state: State, segment: int, run: int, key: int, result: Step) -> None:
    """Share a segment's patients out over the arms, and draw the totals of their outcomes."""
    first, size = state.edges[segment], state.edges[segment + 1] - state.edges[segment]
    shift = state.slope * (first + (size - state.horizon) / 2)
    left = size
    weight_left = _total(state.weights)
    offset, whole = uniform(derive(key, 3 * state.n_arms)), weight_left
    for k in range(state.n_arms):
        is_last = _total(state.weights[k + 1 :]) == 0
        if is_last or state.weights[k] == 0:
            n = left if is_last else 0
        elif state.in_blocks:  # each arm gets its share, rounded up or down at random
            n = left - min(int(size * (weight_left - state.weights[k]) / whole + offset), left)
        else:
            n = binomial(derive(key, 3 * k), left, state.weights[k] / weight_left)
        left, weight_left = left - n, weight_left - state.weights[k]
        mean, own = state.means[k, run] + shift - state.centre, derive(key, 3 * k + 1)
        if state.is_binary:
            total = squares = float(binomial(own, n, min(max(mean, 0.0), 1.0)))
        else:
            variance = squared(state.sigmas[k]) + squared(state.slope * size) / 12
            total = n * mean + math.sqrt(n * variance) * normal(own)
            squares = squared(total) / max(n, 1) + variance * chi_squared(
                derive(key, 3 * k + 2), n - 1
            )
        cells = state.segments[segment]
        cells[COUNT, k, run], cells[SUM, k, run], cells[SQUARES, k, run] = n, total, squares
        result.regret[run] += n * (state.best[run] - state.means[k, run])
        result.optimal[run] += n * (state.means[k, run] == state.best[run])


@inlined
def _total(values: Floats) -> float:
    """Add up in order. NumPy's own sum rounds otherwise than the compiled one."""
    total = 0.0
    for value in values:
        total += value
    return total


@subroutine
def _reveal(state: State, first: int, stop: int, run: int) -> None:
    for segment in range(first, stop):
        if state.opens_stretch[segment] and state.is_stratified:
            add_stretch(state, run, state.closed_scores[:, :, :, run])
            state.open_stretch[:, :, run] = 0.0
        for i in range(3):
            for k in range(state.n_arms):
                value = state.segments[segment, i, k, run]
                state.known[i, k, run] += value
                state.open_stretch[i, k, run] += value
                state.arrived[i, k] += value


@subroutine
def _report(state: State, t: int, run: int, result: Step) -> None:
    """Hand over what arrived, and write the observation."""
    outcomes, seen, n_arms = result.outcomes, state.contexts, state.n_arms
    for k in range(n_arms):
        n, total = state.arrived[COUNT, k], state.arrived[SUM, k]
        if n:
            paid = total + n * state.centre
            deviations = max(state.arrived[SQUARES, k] - total * total / n, 0.0)
            outcomes.n = put_group(outcomes, outcomes.n, run, k, n, paid, deviations)
            result.rewards[run] += paid
        count = state.known[COUNT, k, run]
        seen[k, run], seen[n_arms + k, run] = state.remaining[k, run], k == state.controls[run]
        seen[2 * n_arms + k, run] = state.chances_of_best[k, run] * state.remaining[k, run]
        seen[3 * n_arms + k, run] = count / state.horizon
        seen[4 * n_arms + k, run] = (
            state.known[SUM, k, run] / count + state.centre if count else 0.0
        )
    seen[5 * n_arms, run] = 1 - (t + 1) / len(state.last_segments)
