"""The re-randomization test of whether the arms of a finished trial differ."""

import numpy as np

from gym_bandits.core.arrays import Bools, Floats, Indices, Ints
from gym_bandits.core.streams import Purpose, derive_table, keys_for
from gym_bandits.run.adapters import AgentSpec
from gym_bandits.run.jobs import Played, runs_that_fit
from gym_bandits.run.loop import Loop
from gym_bandits.run.seeds import as_seeds
from gym_bandits.stats.contingency import pearson
from gym_bandits.worlds.trials.delayed import Rerun

LEVEL = 0.05
_BLOCK = 2500  # reruns played together


def rerandomize(
    played: Played, reruns: int, level: float = LEVEL, counts_ties: bool = False
) -> dict[str, Bools]:
    """Run the re-randomization test on each trial of a block.

    Each patient keeps their arrival and outcome, and the allocation rule is rerun with fresh seeds.
    With X the trial's χ², p = (1 + #{X* ≥ X}) / (reruns + 1). A trial's reruns stop once further
    ones cannot change what is returned.

    Returns:
        Whether each trial ``rejects`` equal arms. With ``counts_ties``, also whether the test
        ``cannot_tell``, because the share of reruns that tie with the trial exceeds the level.
    """
    observed = pearson(played.world.patients, played.world.successes)
    keys = keys_for(played.agent_seeds, Purpose.RERUN)
    limit = int(level * (reruns + 1) + 1e-9)
    exceeding, tied = np.zeros((2, len(observed)), dtype=np.int64)
    running = np.ones(len(observed), dtype=bool)
    block = runs_that_fit(played.world, played.job.agent, _BLOCK)
    job, world, done = played.job, played.world, 0
    setup = job.agent, job.env.observation, world.n_arms, world.late.state.n_known, world.outcomes
    while done < reruns and running.any():
        trials = np.flatnonzero(running)
        rounds = range(done, min(done + max(block // len(trials), 1), reruns))
        seeds = as_seeds(derive_table(keys[trials], rounds)).T
        # A trial's reruns lie side by side, so the processor can foresee when outcomes arrive.
        statistics = rerun_statistics(*setup, trials.repeat(len(rounds)), seeds.ravel())
        statistics, own = statistics.reshape(seeds.shape), observed[trials, None]
        ties = are_tied(statistics, own)
        exceeding[trials] += (ties | (statistics > own)).sum(axis=1)
        tied[trials] += ties.sum(axis=1)
        done = rounds.stop
        undecided = tied if counts_ties else exceeding  # a tie also counts as exceeding
        running = (undecided < limit) & (exceeding + reruns - done >= limit)
    return {"rejects": exceeding < limit} | ({"cannot_tell": tied >= limit} if counts_ties else {})


def are_tied(statistics: Floats, observed: Floats) -> Bools:
    """Return which reruns have the trial's own χ², but for rounding."""
    return np.isclose(statistics, observed, rtol=1e-9, atol=1e-12)


def rerun_statistics(
    spec: AgentSpec,
    observation: str | None,
    n_arms: int,
    n_known: Indices,
    outcomes: Bools,
    trials: Ints,
    seeds: Ints,
) -> Floats:
    """Allocate finished trials' patients again, and return each χ². See ``Rerun``."""
    world = Rerun(len(trials), n_arms=n_arms, n_known=n_known, outcomes=outcomes, trials=trials)
    agents = spec.build(n_arms, seeds)
    if spec.owns_its_loop(agents):
        raise cannot_rerun(spec.name)
    Loop(world, spec.player(agents, world, observation)).play()
    return pearson(world.patients, world.successes)


def cannot_rerun(label: str) -> ValueError:
    """Return the error for a design that owns its loop."""
    return ValueError(
        f"{label} owns its loop, so the re-randomization test cannot rerun it; "
        "`compare` gives its successes on a trial env"
    )
