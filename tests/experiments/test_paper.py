import numpy as np
import pytest
from helpers import near, reference

from gym_bandits.experiments import compare, reproduce_paper
from gym_bandits.experiments.paper import benchmark, trial
from gym_bandits.report import report_of


@pytest.fixture(scope="module")
def study():
    return reproduce_paper()


def test_every_cell_agrees_with_an_independent_simulation(study):
    checked = reference("benchmark.csv")
    assert len(checked) == 72
    for row, finding in zip(checked, study.findings(), strict=True):
        assert (*finding.cell, finding.agent) == (
            int(row["n_arms"]),
            float(row["sigma"]),
            row["agent"],
        )
        assert near(finding.regret, float(row["regret"]), float(row["error"])), finding


def test_that_check_fails_on_a_wrong_rule():
    assert not near(
        compare("Bandit-K10-v0", "ucb1:scale=0.9")["ucb1:scale=0.9"].estimate(), 130.9, 0.32
    )


def test_differences_from_the_printed_figures_are_told(study):
    found = {(*f.cell, f.agent): f for f in study.findings()}
    assert found[10, 0.1, "softmax"].agrees
    assert found[50, 0.1, "ucb1-tuned"].cause == benchmark.FIRST_ROUND
    assert found[10, 0.01, "epsilon-greedy"].cause == benchmark.OTHER_EPSILON
    assert not found[2, 0.01, "pursuit"].agrees
    assert found[2, 0.01, "pursuit"].cause is None
    answer = " ".join(report_of(study).answer)
    assert "first K pulls" in answer
    assert "pursuit differs in 12 settings" in answer


@pytest.mark.parametrize("cohort", ["inpatient", "outpatient"])
def test_the_trials_scores_are_within_2_percent_of_the_printed_ones(study, cohort):
    for design, printed in trial.printed_tables(cohort).items():
        for score in ("ARSW", "VAS"):
            ours = study.parts[cohort][design].estimate(f"mean {score}").mean
            assert ours == pytest.approx(printed[score], rel=0.02)


@pytest.mark.parametrize("cohort", ["inpatient", "outpatient"])
def test_retention_and_adverse_effects_under_the_coin(study, cohort):
    """Within half a point of retention and 0.03 effects a day of the even mix of the two arms."""
    rows = [row for row in reference("trial_days.csv") if row["cohort"] == cohort]
    shares = np.reshape([int(row["retained"]) / int(row["enrolled"]) for row in rows], (2, 13))
    adverse = np.reshape([float(row["adverse"]) for row in rows], (2, 13))
    ours = study.parts[cohort]["uniform"].per_run
    assert ours["retention"].mean(axis=0)[1:] == pytest.approx(shares.mean(axis=0), abs=0.005)
    mixed = np.average(adverse, axis=0, weights=shares)
    assert ours["adverse_effects"].mean(axis=0) == pytest.approx(mixed, abs=0.03)
