"""Puts the parts of the paper's report together."""

from gym_bandits.experiments import PaperStudy
from gym_bandits.experiments.paper.full import FIELD
from gym_bandits.experiments.paper.trial import DESIGNS
from gym_bandits.report.document import Report
from gym_bandits.report.palette import Palette
from gym_bandits.report.paper import benchmark, full, trial

_TITLE = "Kuleshov and Precup's bandit study, rerun"


def paper_report(study: PaperStudy) -> Report:
    """Set our figures beside the paper's."""
    palette = Palette([*FIELD, *DESIGNS])
    answer = [*benchmark.answer(study), trial.answer(study)]
    sections = [*benchmark.sections(study, palette), *trial.sections(study, palette)]
    if study.config.full:
        answer, sections = full.answer(study) + answer, full.sections(study, palette) + sections
    return Report(study, _TITLE, answer, sections, palette)
