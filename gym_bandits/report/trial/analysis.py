"""The report on one finished trial."""

from typing import TYPE_CHECKING

import numpy as np

from gym_bandits.experiments import TrialAnalysis
from gym_bandits.report import figures
from gym_bandits.report.document import (
    Chart,
    Column,
    Item,
    Report,
    Section,
    Table,
    Value,
    counted,
    listed,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def analysis_report(study: TrialAnalysis) -> Report:
    """Give each arm's effect with its interval, and the test if it was run."""
    config, effects = study.config, study.effects
    records, level = config.records, f"{100 * (1 - config.alpha):g}%"
    control = records.arms[config.control]
    sentences = [
        f"{arm} changes the success rate by {100 * e.estimate:+z.1f} points against {control} "
        f"({level} interval {100 * e.low:+z.1f} to {100 * e.high:+z.1f})."
        for arm, e in effects.items()
    ]
    answer = [" ".join([*sentences[:6], f"A success here means {records.outcome}."])]
    if any(records.missing):
        missing = [f"{n:,} on {arm}" for arm, n in zip(records.arms, records.missing, strict=True)]
        answer[0] += (
            f" Missing outcomes count as failures, which may bias this: {listed(missing, most=8)}. "
            "--where OUTCOME!= leaves out those that are empty."
        )
    if config.p_value is not None:
        answer.append(_test(study))
    columns = [
        Column("arm", "Arm"),
        *(Column(key, key.capitalize()) for key in ("patients", "successes")),
        Column("rate", "Observed rate", percent=True),
        Column("effect", "Effect", percent=True),
        Column("effect_low", "From", percent=True),
        Column("effect_high", "To", percent=True),
        Column("blocks", "Blocks used"),
    ]
    rows: list[list[Value]] = [
        [arm, n, won, won / n, *effects.get(arm, [None] * 4)]
        for arm, n, won in zip(records.arms, records.patients, records.successes, strict=True)
    ]

    def draw(axes: "Axes") -> None:
        points = 100 * np.array([*effects.values()])
        figures.intervals(axes, list(effects), points[:, 0], points[:, 1:3])
        axes.set_xlabel("Difference in success rate, in points")

    caption = f"The effect against {control}, with its {level} interval."
    size = (7, 1.2 + 0.3 * len(effects))
    items: list[Item] = [
        Table("effects", f"{caption} --control changes the control.", columns, rows),
        Chart("effects", caption, lambda figure: draw(figure.subplots()), size),
        records.note,
        _method(study),
    ]
    return Report(
        study, "A finished trial", answer, [Section("The evidence", items)], main_plot=draw
    )


def _test(study: TrialAnalysis) -> str:
    config = study.config
    text = (
        f"The re-randomization test gives p = {config.p_value:.2g}, from {config.n_runs:,} "
        f"reruns of {config.rule}."
    )
    if (config.tied or 0) > config.alpha:
        return (
            f"{text} It cannot tell, because {config.tied:.0%} of reruns tie with the trial, as "
            "when "
            "a rule has too little randomness. That is not a finding of no effect."
        )
    differ = (
        "the arms differ"
        if (config.p_value or 1) <= config.alpha
        else "it finds no difference between the arms"
    )
    return f"{text} At the {100 * config.alpha:g}% level, {differ}."


def _method(study: TrialAnalysis) -> str:
    config = study.config
    blocks = counted(
        len(config.patients), "allocation batch" if config.block_size is None else "block"
    )
    order = (
        f" of about {config.block_size} patients in order of enrolment" if config.block_size else ""
    )
    text = (
        f"Arms are compared within {blocks}{order}, so adaptive allocation and drift do not pass "
        "for "
        "an effect, as they can in the observed rates. "
    )
    if config.could_stop_early:
        text += (
            "The intervals hold wherever the trial stopped, but stopping early biases the estimate."
        )
    else:
        text += "The intervals take the trial's size as fixed in advance."
    return text + (" Each covers one arm at a time." if len(study.effects) > 1 else "")
