"""Finds the report for each kind of study."""

from collections.abc import Callable
from typing import Any

from gym_bandits.experiments import Study
from gym_bandits.report.ab.blog import blog_report
from gym_bandits.report.ab.report import ab_report
from gym_bandits.report.comparison import comparison_report
from gym_bandits.report.document import Report
from gym_bandits.report.evaluation import evaluation_report
from gym_bandits.report.identification import identification_report
from gym_bandits.report.paper.report import paper_report
from gym_bandits.report.sweep import sweep_report
from gym_bandits.report.trial.analysis import analysis_report
from gym_bandits.report.trial.design.report import design_report
from gym_bandits.report.trial.report import trial_report
from gym_bandits.report.tuning import tuning_report

_REPORTS: dict[str, Callable[[Any], Report]] = {
    "ab": ab_report,
    "analysis": analysis_report,
    "design": design_report,
    "blog": blog_report,
    "compare": comparison_report,
    "evaluate": evaluation_report,
    "identify": identification_report,
    "paper": paper_report,
    "sweep": sweep_report,
    "trial": trial_report,
    "tune": tuning_report,
}


def report_of(study: Study) -> Report:
    """Return a study's answer, tables and figures."""
    return _REPORTS[study.kind](study)
