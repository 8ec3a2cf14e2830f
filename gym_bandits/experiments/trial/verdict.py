"""Tests of whether the arms of a finished trial differ."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from gym_bandits.core.arrays import Bools, Floats, Ints
from gym_bandits.core.jit import kernel
from gym_bandits.core.streams import Purpose, derive_all, keys_for
from gym_bandits.envs.vector import VectorEnv
from gym_bandits.experiments.jobs import Played, play, runs_that_fit
from gym_bandits.experiments.seeds import as_seeds

LEVEL = 0.05
_BLOCK = 2500  # reruns played together


def table_of(world: Any) -> tuple[Floats, Floats]:
    """Return the patients and the successes of a finished block, each ``(n_runs, n_arms)``."""
    return _table(world.arms, world.outcomes, world.n_arms)


@kernel
def _table(arms: Ints, outcomes: Bools, n_arms: int) -> tuple[Floats, Floats]:
    patients, successes = np.zeros((arms.shape[1], n_arms)), np.zeros((arms.shape[1], n_arms))
    for patient in range(arms.shape[0]):
        for run in range(arms.shape[1]):
            arm = np.uint64(arms[patient, run])
            patients[run, arm] += 1
            successes[run, arm] += outcomes[patient, run]
    return patients, successes


def pearson(patients: Floats, successes: Floats, correction: Floats | float = 0.0) -> Floats:
    """Return Pearson's χ² over the arms (the last axis) that have patients."""
    rate = successes.sum(axis=-1, keepdims=True) / patients.sum(axis=-1, keepdims=True)
    gap = np.maximum(abs(successes - patients * rate) - correction, 0)
    variance = patients * rate * (1 - rate)
    return np.divide(gap**2, variance, out=np.zeros_like(gap), where=variance > 0).sum(axis=-1)


def chi_squared_p(patients: Floats, successes: Floats) -> Floats:
    """Return the paper's p-value: χ², with Yates' correction for two arms and a cell under 5."""
    used = patients > 0
    freedom = used.sum(axis=-1) - 1
    small = (used & (np.minimum(successes, patients - successes) < 5)).any(axis=-1)
    statistic = pearson(patients, successes, 0.5 * (small & (freedom == 1))[..., None])
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), statistic), 1.0)


def rerandomize(played: Played, reruns: int) -> tuple[Bools, Bools]:
    """Run the re-randomization test on each trial of a block.

    Each patient keeps their arrival and outcome, and the allocation rule is rerun with fresh seeds.
    With X the trial's χ², p = (1 + #{X* ≥ X}) / (reruns + 1). Reruns stop once p must exceed the
    level, unless some have tied with X and it is still open whether too many will.

    Returns:
        Whether each trial rejects equal arms, and whether the test cannot tell because over 5% of
        reruns tie with it.
    """
    observed = pearson(*table_of(played.world))
    keys = keys_for(played.agent_seeds, Purpose.RERUN)
    limit = int(LEVEL * (reruns + 1) + 1e-9)
    exceeding, tied = np.zeros((2, len(observed)), dtype=np.int64)
    running = np.ones(len(observed), dtype=bool)
    block = runs_that_fit(played.world, _BLOCK)
    done = 0
    while done < reruns and running.any():
        trials = np.flatnonzero(running)
        rounds = range(done, min(done + max(block // len(trials), 1), reruns))
        seeds = np.concatenate([as_seeds(derive_all(keys[trials], rerun)) for rerun in rounds])
        statistics = _replay(played, np.tile(trials, len(rounds)), seeds)
        for statistic in statistics.reshape(len(rounds), -1):
            ties = np.isclose(statistic, observed[trials], rtol=1e-9, atol=1e-12)
            exceeding[trials] += running[trials] & (ties | (statistic > observed[trials]))
            tied[trials] += running[trials] & ties
            running &= (exceeding < limit) | ((tied > 0) & (tied < limit))
        done = rounds.stop
    return exceeding < limit, tied >= limit


def _replay(played: Played, trials: Ints, seeds: Ints) -> Floats:
    """Allocate some trials' patients again, and return each χ²."""
    world = played.world
    env = VectorEnv(
        len(trials),
        "disabled",
        world="gym_bandits.envs.delay:Replay",
        observation=played.contender.observation,
        n_arms=world.n_arms,
        days=world.days.take(trials, axis=1),
        outcomes=world.outcomes.take(trials, axis=1),
        delay_days=world.delay_days,
    )
    play(env, played.contender.block(world.n_arms, seeds), seeds, None)
    return pearson(*table_of(env.world))
