"""``analyse_trial``: the effect, and a test, from one finished adaptive trial."""

from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.core.progress import progress_bar
from gym_bandits.core.streams import Purpose, derive_table, keys_for, seed_array
from gym_bandits.experiments.ab.config import control_index
from gym_bandits.experiments.config import StudyConfig, from_json
from gym_bandits.experiments.study import Study
from gym_bandits.experiments.trial.setup import RecordsSummary, trial_env
from gym_bandits.experiments.trial.verdict import are_tied, replay
from gym_bandits.run.jobs import runs_that_fit
from gym_bandits.run.registry import resolve
from gym_bandits.run.runner import Execution, Runner
from gym_bandits.run.seeds import as_seeds
from gym_bandits.stats.blocks import Effect, block_effect
from gym_bandits.stats.contingency import pearson
from gym_bandits.worlds.cohort import Cohort
from gym_bandits.worlds.delay import count_known


@dataclass(frozen=True, kw_only=True)
class AnalysisConfig(StudyConfig):
    """A finished trial's totals by block and arm, and how it was run. ``n_runs`` counts reruns.

    Attributes:
        block_size: None where the blocks are the trial's own batches.
        p_value: That of the re-randomization test, if the rule was given.
        tied: The share of reruns whose χ² equals the trial's.
    """

    records: RecordsSummary
    control: int
    patients: tuple[tuple[int, ...], ...]
    successes: tuple[tuple[int, ...], ...]
    block_size: int | None
    could_stop_early: bool
    alpha: float
    rule: str | None
    lag: int | None
    delay_days: float | None
    p_value: float | None = None
    tied: float | None = None


class TrialAnalysis(Study[AnalysisConfig]):
    """What ``analyse_trial`` returns."""

    kind, config_type = "analysis", AnalysisConfig

    @property
    def effects(self) -> dict[str, Effect]:
        """Each other arm's success rate minus the control's, with its interval."""
        config, effects = self.config, {}
        for k, name in enumerate(config.records.arms):
            if k != config.control:
                n, won = (
                    np.array(t)[:, [config.control, k]] for t in (config.patients, config.successes)
                )
                effect = block_effect(n, won, config.could_stop_early, config.alpha)
                effects[name] = Effect(*(each.item() for each in effect))
        return effects

    @property
    def p_value(self) -> float | None:
        """The p-value of the re-randomization test, if the allocation rule was given."""
        return self.config.p_value

    def to_frame(self) -> Any:
        """Return a row for each arm other than the control."""
        import pandas as pd

        return pd.DataFrame([{"arm": arm, **e._asdict()} for arm, e in self.effects.items()])


def analyse_trial(
    records: Cohort,
    could_stop_early: bool,
    *,
    control: str | None = None,
    block_size: int = 20,
    alpha: float = 0.05,
    rule: Any = None,
    lag: int | None = None,
    delay_days: float | None = None,
    n_runs: int = 9999,
    seed: int = 0,
    **execution: Unpack[Execution],
) -> TrialAnalysis:
    """Estimate each arm's effect in a way that withstands adaptive allocation and drift.

    Args:
        records: From ``gym_bandits.data.read_records`` with ``in_order=True``.
        could_stop_early: Whether the results could have ended the trial early, even if they did
            not. The intervals are then wider, and hold wherever it stopped.
        control: The control's name: by default control or placebo, or else the first arm.
        block_size: The patients in a block, unless the records have the trial's own batches.
        alpha: One minus the intervals' coverage.
        rule: The spec of the agent that allocated the patients, for the re-randomization test.
        lag: For that test, how many earlier patients still awaited their outcome at an allocation.
        delay_days: In place of ``lag``, the days until an outcome was known. The records' order
            must then be in days or dates.
        n_runs: The reruns of that test.
        seed: The random seed.
        **execution: See ``Execution``. The reruns are always played in this process.
    """
    if not isinstance(records, Cohort) or records.enrolled is None:
        raise ValueError("the records need their order: use read_records(..., in_order=True)")
    if (rule is None) != (lag is None and delay_days is None) or None not in (lag, delay_days):
        lacking = (
            "--agent, the allocation rule" if rule is None else "one of --lag and --delay-days"
        )
        raise ValueError(f"the re-randomization test needs {lacking}")
    if rule is not None and could_stop_early:
        raise ValueError(
            "the re-randomization test holds only for a trial of fixed size, so leave out --agent; "
            "the interval allows for stopping early"
        )
    size = checks.whole("block_size", block_size, 4)
    # Patients of one date share a block, since their order in the file may follow the outcome.
    starts = np.searchsorted(records.enrolled, records.enrolled) // size
    blocks = (
        np.unique(starts, return_inverse=True)[1] if records.batches is None else records.batches
    )
    tables = np.zeros((2, blocks.max() + 1, len(records.names)), dtype=np.int64)
    np.add.at(tables[0], (blocks, records.arm), 1)
    np.add.at(tables[1], (blocks, records.arm), records.success)
    config = AnalysisConfig(
        records=from_json(RecordsSummary, records.summary()),
        control=control_index(records.names, control),
        patients=tuple(map(tuple, tables[0].tolist())),
        successes=tuple(map(tuple, tables[1].tolist())),
        block_size=size if records.batches is None else None,
        could_stop_early=checks.flag("could_stop_early", could_stop_early),
        alpha=checks.number("alpha", alpha, 1e-6, 0.5),
        rule=rule if rule is None or isinstance(rule, str) else "your agent",
        lag=None if lag is None else checks.whole("lag", lag, 0),
        delay_days=None if delay_days is None else checks.number("delay_days", delay_days, 0),
        n_runs=checks.whole("the number of reruns", n_runs, 19, 10**6),
        seed=checks.whole("seed", seed, 0),
    )
    for arm, effect in TrialAnalysis(config, {}).effects.items():
        if not effect.n_blocks:
            raise ValueError(
                f"no block has both {arm!r} and the control, so they cannot be compared; are the "
                "patients really in order of enrolment?"
            )
    Runner(config, {}, execution)
    if rule is not None:
        observed = pearson(*tables.sum(axis=1).astype(float))
        statistics = _reruns(records, rule, config, execution.get("progress", True))
        ties = are_tied(statistics, observed)
        p_value = (1 + np.sum(ties | (statistics > observed))) / (config.n_runs + 1)
        config = replace(config, p_value=float(p_value), tied=float(ties.mean()))
    return TrialAnalysis(config, {})


def _reruns(records: Cohort, rule: Any, config: AnalysisConfig, progress: bool) -> Floats:
    """Allocate the same patients again and again, and return each χ²."""
    n, n_arms = len(records.arm), len(records.names)
    env = trial_env(success_rates=[0.5] * n_arms, n_patients=n)
    spec = resolve("your agent", rule, env)
    if config.lag is None:
        n_known = count_known(
            np.array(records.enrolled, dtype=float)[:, None], float(config.delay_days or 0)
        )
    else:
        n_known = count_known(np.arange(n, dtype=float)[:, None], config.lag + 1.0)
    keys = keys_for(seed_array(config.seed, 1), Purpose.RERUN)
    seeds = as_seeds(derive_table(keys, range(config.n_runs)))[:, 0]
    size, statistics = runs_that_fit(env.world, spec, 1000), []
    with progress_bar("Re-randomizing", len(seeds), progress) as advance:
        for block in np.split(seeds, range(size, len(seeds), size)):
            trials, outcomes = np.zeros(len(block), dtype=np.int64), records.success[:, None].copy()
            statistics.append(replay(spec, None, n_arms, n_known, outcomes, trials, block))
            advance(len(block))
    return np.concatenate(statistics)
