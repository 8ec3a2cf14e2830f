import csv
import json

import numpy as np
import pytest
from helpers import near, real_data
from scipy import stats

from gym_bandits.agents import ThompsonBeta
from gym_bandits.data import Counts, read_counts
from gym_bandits.experiments import Estimate, analyse_ab, reproduce_blog
from gym_bandits.experiments.ab.evidence import CLEAR, analyse_counts, chances_of_best
from gym_bandits.report import report_of

QUICK = {"n_runs": 50, "visitors": 5000, "batches": 5}


def counts(visitors, conversions):
    return Counts(tuple("ABCD"[: np.shape(visitors)[-1]]), *np.atleast_2d(visitors, conversions))


def test_rates_lifts_and_chances_agree_with_posterior_draws():
    evidence = analyse_counts(np.array([[200, 300, 50]]), np.array([[10, 24, 0]]), control=0)
    flat = stats.beta([11, 25], [191, 277])
    assert np.allclose(evidence.observed_intervals[:2].T, flat.ppf([[0.025], [0.975]]))
    assert (evidence.observed_intervals[2, 0], evidence.lift_intervals[2, 0]) == (0, -1)
    posterior = stats.beta([11, 25, 1], np.array([190, 276, 50]) + 517 / 35)
    assert evidence.lifts == pytest.approx([0, 0.6, -1])
    drawn = posterior.rvs((200_000, 3), random_state=0)
    assert all(near(drawn.argmax(axis=1) == k, evidence.chances[k]) for k in range(3))
    for end, level in zip(evidence.lift_intervals[1], (0.025, 0.975), strict=True):
        assert near(drawn[:, 1] / drawn[:, 0] - 1 < end, level)


def test_a_variant_that_was_hardly_shown_does_not_lead():
    assert chances_of_best(np.array([[10_000, 10_000, 3]]), np.array([[400, 480, 0]])).argmax() == 1


def test_a_trickle_of_late_visitors_does_not_outvote_the_test():
    visitors, conversions = (
        np.array([[20_000] * 2] + [[20] * 2] * 4),
        np.array([[1000, 1200]] + [[2, 0]] * 4),
    )
    evidence = analyse_counts(visitors, conversions, 0)
    assert evidence.chances[1] > 0.99
    assert evidence.lifts[1] == pytest.approx(0.2, abs=0.03)


def test_periods_undo_simpsons_paradox():
    visitors, conversions = (
        np.array([[9000, 1000], [1000, 9000]]),
        np.array([[360, 20], [200, 1440]]),
    )
    assert (
        chances_of_best(visitors.sum(0, keepdims=True), conversions.sum(0, keepdims=True))[1] > 0.99
    )
    evidence = analyse_counts(visitors, conversions, control=0)
    assert evidence.chances[0] > 0.99
    assert evidence.lift_intervals[1, 0] < evidence.lifts[1] < evidence.lift_intervals[1, 1] < 0


def test_steady_periods_say_what_the_pooled_counts_say():
    visitors, conversions = np.array([[5000, 4000, 3000]]), np.array([[250, 212, 141]])
    pooled = analyse_counts(4 * visitors, 4 * conversions, 0)
    within = analyse_counts(visitors.repeat(4, axis=0), conversions.repeat(4, axis=0), 0)
    assert within.rates == pytest.approx(pooled.rates)
    assert within.chances == pytest.approx(pooled.chances, abs=0.005)
    assert within.lift_intervals[1:] == pytest.approx(pooled.lift_intervals[1:], abs=0.005)


def test_sparse_periods_under_a_steady_split_give_the_pooled_rates():
    visitors = np.full((60, 2), 100)
    conversions = np.random.default_rng(0).binomial(visitors, [0.002, 0.004])
    assert analyse_counts(visitors, conversions, 0).rates == pytest.approx(
        conversions.sum(axis=0) / 6000
    )


def test_variants_that_share_no_period_are_compared_through_the_control():
    visitors = 100_000 * np.array([[1, 1, 0], [1, 0, 1]])
    assert (
        analyse_counts(visitors, np.array([[5000, 10_000, 0], [5000, 0, 5300]]), 0).chances[1]
        > 0.999
    )
    cycle = np.array([[2, 1, 0], [0, 2, 1], [1, 0, 2]])
    assert chances_of_best(10**6 * (cycle > 0), 10**5 * cycle) == pytest.approx([1 / 3] * 3)


def drifting_tests(n_variants, floor, n_runs=1500):
    """Equal variants that drift from 4% to 5% over 14 Thompson batches."""
    rng, agent = np.random.default_rng(0), ThompsonBeta(n_variants, floor=floor, n_runs=n_runs)
    tables = []
    for rate in np.linspace(0.04, 0.05, 14):
        visitors = rng.multinomial(10_000, agent.probabilities())
        tables.append((visitors, rng.binomial(visitors, rate)))
        agent.record_counts(*tables[-1])
    return np.array(tables).transpose(2, 1, 0, 3)


def called_clear(tests):
    return Estimate.of([chances_of_best(*test).max() > CLEAR for test in tests])


@pytest.mark.parametrize(("n_variants", "floor"), [(2, 0), (2, 0.1), (4, 0)])
def test_drift_under_an_adaptive_split_finds_no_more_differences(n_variants, floor):
    fixed = called_clear(drifting_tests(n_variants, 1 / n_variants))
    adaptive = drifting_tests(n_variants, floor)

    def is_more_often(tests):
        share = called_clear(tests)
        return share.mean > fixed.mean and not near(share, *fixed[:2])

    assert not is_more_often(adaptive)
    assert is_more_often(adaptive.sum(axis=2, keepdims=True))  # pooling the periods is the trap


def test_upworthy_and_the_gain_that_identical_variants_seem_to_give():
    study = analyse_ab(read_counts(real_data("upworthy.csv")), n_runs=50)
    assert study.most_gain == pytest.approx(698, abs=0.5)
    assert near(study.null_gains, 378)
    answer = " ".join(report_of(study).answer)
    assert "No variant is clearly ahead" in answer
    assert "may be noise" in answer


def test_a_clear_lead_is_still_no_verdict():
    study = analyse_ab(counts([5000, 5000], [200, 400]), **QUICK)
    answer = " ".join(report_of(study).answer)
    assert "B is clearly ahead so far" in answer
    assert all(
        words in answer for words in ("not a verdict", "split that never changed", "fixed split is")
    )
    assert not any(words in answer for words in ("p-value", "significant", "is the winner"))
    assert study.next_split == pytest.approx([0.1, 0.9], abs=1e-6)
    assert 0 < study.gain("thompson:floor=0.1").mean < study.gain("thompson").mean < study.most_gain


@pytest.mark.parametrize("n_variants", [6, 7, 10])
def test_the_shown_split_sums_to_100(n_variants):
    table = Counts(
        tuple(map(str, range(n_variants))), *np.full((2, 1, n_variants), [[[100]], [[5]]])
    )
    (lifts,) = (
        i
        for i in report_of(analyse_ab(table, **QUICK)).items()
        if getattr(i, "name", "") == "lifts"
    )
    assert sum(row["next_batch"] for row in lifts.records()) == pytest.approx(1)


@pytest.mark.parametrize("periods", ["", "2,A,50,0\n2,B,0,0\n"])
def test_no_conversions_at_all(command, tmp_path, periods):
    (tmp_path / "c.csv").write_text("day,name,visitors,conversions\n1,A,50,0\n1,B,50,0\n" + periods)
    printed = command("ab", tmp_path / "c.csv", "--runs", "20", "--out", tmp_path / "out")
    assert "No variant is ahead" in printed
    assert "keep the fixed split" in " ".join(printed.split())
    assert "nan" not in printed.split()


def test_names_stay_text(command, tmp_path):
    names = ["<b>", "=1+1", "$x^$", "[red]", "_a\x1b[2J", "日本"]
    rows = [f"{name},1000,{50 + k}" for k, name in enumerate(names)]
    (tmp_path / "c.csv").write_text(
        "\n".join(["name,visitors,conversions", *rows]), encoding="utf-8"
    )
    printed = command("ab", tmp_path / "c.csv", "--runs", "20", "--out", tmp_path / "out")
    assert all(name in printed for name in names[:4])
    assert "\x1b" not in printed
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    with (tmp_path / "out" / "variants.csv").open(encoding="utf-8") as file:
        assert [row["variant"] for row in csv.DictReader(file)][:3] == ["<b>", "'=1+1", "$x^$"]


def test_rates_alone(command):
    printed = json.loads(command("ab", "--rates", "0.04,0.05", "--runs", "50", "--json"))
    assert printed["tables"]["variants"][1]["lift"] == pytest.approx(0.25)
    assert printed["answer"][0].startswith("If these rates are the true ones, thompson")


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--rates", "4,5"], "rates must be in [0, 1], got 4"),
        (["--rates", "0.1,0.2", "--agent", "ucb1"], "cannot split a batch"),
        (["--rates", "0.1,0.2", "--floor", "0.6"], "floor"),
        (["--visitors", "5"], "needs a file"),
        (["no-such.csv"], "no-such.csv"),
    ],
)
def test_bad_options(refusal, arguments, named):
    assert named in refusal("ab", *arguments)


def test_the_blog_post():
    uniform, greedy = reproduce_blog().values()
    assert near(uniform.total_reward / 10_000, 0.25 / 3)
    assert near(greedy.total_regret, 60.1, 2.0)  # pooled over other libraries
    assert np.all(greedy.per_run["traffic"].sum(axis=1) == 10_000)


def test_the_blog_has_each_of_its_figures(command, tmp_path):
    command("ab", "--runs", "10", "--out", tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == {"variants", "optimal_share", "reward"}
