"""Run, tune and summarise: comparisons of agents, and the studies built from them."""

from gym_bandits.experiments.ab.blog import BlogStudy, reproduce_blog
from gym_bandits.experiments.ab.study import AbStudy, analyse_ab
from gym_bandits.experiments.analysis.study import TrialAnalysis, analyse_trial
from gym_bandits.experiments.best_arm.study import Identification, identify
from gym_bandits.experiments.comparison.study import Comparison, compare
from gym_bandits.experiments.design.file import read_designs
from gym_bandits.experiments.design.jobs import Scenario
from gym_bandits.experiments.design.study import DesignStudy, compare_designs, simulate_design
from gym_bandits.experiments.logs.study import Evaluation, evaluate
from gym_bandits.experiments.paper.study import PaperStudy, reproduce_paper
from gym_bandits.experiments.standard.study import Suite, run_suite
from gym_bandits.experiments.standard.tasks import TASKS
from gym_bandits.experiments.study import Study, load, save
from gym_bandits.experiments.sweeps.study import Sweep, sweep
from gym_bandits.experiments.trial.study import TrialStudy, simulate_trial
from gym_bandits.experiments.tuning.study import Tuning, tune
from gym_bandits.run.execution.runner import Execution
from gym_bandits.run.results import Curve, Result
from gym_bandits.run.seeds import run_seeds
from gym_bandits.stats.estimate import Estimate
from gym_bandits.worlds.trials.design import Design

__all__ = [
    "TASKS",
    "AbStudy",
    "BlogStudy",
    "Comparison",
    "Curve",
    "Design",
    "DesignStudy",
    "Estimate",
    "Evaluation",
    "Execution",
    "Identification",
    "PaperStudy",
    "Result",
    "Scenario",
    "Study",
    "Suite",
    "Sweep",
    "TrialAnalysis",
    "TrialStudy",
    "Tuning",
    "analyse_ab",
    "analyse_trial",
    "compare",
    "compare_designs",
    "evaluate",
    "identify",
    "load",
    "read_designs",
    "reproduce_blog",
    "reproduce_paper",
    "run_seeds",
    "run_suite",
    "save",
    "simulate_design",
    "simulate_trial",
    "sweep",
    "tune",
]
