"""Puts the parts of the paper's report together."""

from gym_bandits.experiments import PaperStudy
from gym_bandits.experiments.paper.benchmark import AGENTS
from gym_bandits.experiments.paper.trial import DESIGNS
from gym_bandits.report.document import Report
from gym_bandits.report.palette import Palette
from gym_bandits.report.paper import benchmark, trial

_TITLE = "Kuleshov and Precup's bandit study, rerun"


def paper_report(study: PaperStudy) -> Report:
    """Set our figures beside the paper's."""
    palette = Palette([*AGENTS, *DESIGNS])
    answer = [*benchmark.answer(study), trial.answer(study)]
    sections = [*benchmark.sections(study, palette), *trial.sections(study, palette)]
    return Report(study, _TITLE, answer, sections, palette)
