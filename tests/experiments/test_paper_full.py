import pytest

from gym_bandits.experiments import reproduce_paper
from gym_bandits.experiments.paper import claims, full
from gym_bandits.experiments.paper.benchmark import CELLS, agrees
from gym_bandits.report import report_of
from gym_bandits.report.files import report_files

pytestmark = pytest.mark.slow


def test_the_whole_study():
    """One test, so that the study runs once. It has a quarter of the usual runs."""
    study = reproduce_paper(n_runs=250, full=True)

    for sigma, figures in full.TABLE_1.items():
        results = study.parts[f"Table 1, σ={sigma:g}"].values()
        assert all(agrees(r.estimate(), f, 4) for r, f in zip(results, figures, strict=True))

    changes = study.retuning_changes().values()
    assert not any(change.mean > 4 * change.error for change in changes)
    assert any(change.mean < -4 * change.error for change in changes)

    heuristics, _, _, pursuit, *_ = study.claims()
    assert (heuristics.verdict, pursuit.verdict) == (claims.HOLDS, claims.FAILS)
    # The verdicts come from the runs: with two agents' results swapped, they turn.
    swapped = dict(study.parts)
    for name in (f"{cell}, retuned" for cell in CELLS):
        swapped[name] = {
            **swapped[name],
            "pursuit": swapped[name]["ucb1"],
            "ucb1": swapped[name]["pursuit"],
        }
    assert claims.claims(swapped)[3].verdict == claims.HOLDS

    files = report_files(report_of(study))
    assert {"winners.png", "claims.csv", "mistuning.csv", "unequal_variances.csv"} < set(files)
