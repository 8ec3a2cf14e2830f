"""One finished trial, and designs at equal power. All patients are synthetic."""

import json

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import episode, near

from gym_bandits.agents import ThompsonBeta
from gym_bandits.data import read_records
from gym_bandits.experiments import analyse_trial, load, simulate_trial
from gym_bandits.report import report_of
from gym_bandits.stats.blocks import block_effect


def trials(rates, drift=0, floor=0.1, n_runs=4000):
    """Arms and outcomes as (runs, patients), under Thompson sampling with 24 outcomes pending."""
    start = np.array(rates) - drift / 2
    envs = gym.make_vec(
        "ClinicalTrial-Inpatient-v0",
        n_runs,
        success_rates=start,
        drift=drift,
        observation="constant",
    )
    arms, _ = episode(envs, ThompsonBeta(2, floor=floor, n_runs=n_runs, seed=0))
    return arms.T, envs.unwrapped.world.state.outcomes.T


def blocks(arms, outcomes):
    given = (arms[..., None] == [0, 1]).reshape(len(arms), -1, 20, 2)
    return given.sum(axis=2), (given * outcomes.reshape(len(arms), -1, 20, 1)).sum(axis=2)


@pytest.mark.parametrize(
    ("rates", "drift", "floor", "coverage"),
    [
        ([0.3, 0.3], 0, 0.1, 0.949),
        ([0.3, 0.3], 0.25, 0.1, 0.952),
        ([0.3, 0.5], 0.25, 0.1, 0.962),
        ([0.3, 0.3], 0, 0.01, 0.93),
    ],
)
def test_the_interval_has_the_references_coverage(rates, drift, floor, coverage):
    patients, successes = blocks(*trials(rates, drift, floor))
    effect, truth = block_effect(patients, successes, False), rates[1] - rates[0]
    assert near((effect.low <= truth) & (truth <= effect.high), coverage, 0.004)
    if drift:  # the ordinary interval falls far short
        n = patients.sum(axis=1)
        p = successes.sum(axis=1) / n
        assert (
            np.mean(abs(p[:, 1] - p[:, 0] - truth) <= 1.96 * np.sqrt((p * (1 - p) / n).sum(axis=1)))
            < 0.9
        )


def test_the_early_stopping_interval_holds_wherever_a_trial_stops():
    patients, successes = blocks(*trials([0.3, 0.3]))

    def ever_misses(early):
        effects = [block_effect(patients[:, :n], successes[:, :n], early) for n in range(3, 19)]
        return np.any([(e.low > 0) | (e.high < 0) for e in effects], axis=0).mean()

    assert ever_misses(True) < 0.05 < ever_misses(False)


def frame(rates, run=0):
    arms, outcomes = trials(rates, n_runs=20)
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(360), "D")
    return pd.DataFrame(
        {"date": dates, "arm": np.array(["placebo", "drug"])[arms[run]], "cured": outcomes[run]}
    )


def test_the_command_orders_the_patients_and_tests(command, tmp_path):
    patients = frame([0.2, 0.6])
    patients.sample(frac=1, random_state=0).to_csv(
        tmp_path / "p.csv", index=False, date_format="%d/%m/%Y"
    )
    options = [
        "--fixed-size",
        "--agent",
        "thompson:floor=0.1",
        "--delay-days",
        "25",
        "--runs",
        "999",
    ]
    printed = json.loads(
        command("analyse", tmp_path / "p.csv", *options, "--json", "--out", tmp_path / "o")
    )
    expected = block_effect(
        *blocks((patients["arm"] == "drug").to_numpy()[None], patients["cured"].to_numpy()[None]),
        False,
    )
    assert printed["tables"]["effects"][0]["effect"] == pytest.approx(expected.estimate[0])
    assert "the arms differ" in printed["answer"][1]
    records = read_records(patients, in_order=True)
    by_lag = analyse_trial(records, False, rule="thompson:floor=0.1", lag=24, n_runs=999)
    assert load(tmp_path / "o").p_value == by_lag.p_value < 0.05


def test_p_values_of_equal_arms_are_spread_evenly():
    options = {"rule": "thompson:floor=0.1", "lag": 24, "n_runs": 99}
    studies = [
        analyse_trial(read_records(frame([0.3, 0.3], run), in_order=True), False, **options)
        for run in range(20)
    ]
    assert near([study.p_value for study in studies], 0.5)


def test_what_cannot_be_analysed_is_named():
    patients = frame([0.3, 0.3]).drop(columns="date")
    with pytest.raises(ValueError, match="order of enrolment"):
        read_records(patients, in_order=True)
    with pytest.raises(ValueError, match="day first or month first"):
        read_records(patients.assign(date=["01/02/2024", "02/01/2024"] * 180), in_order=True)
    with pytest.raises(ValueError, match="fixed size"):
        analyse_trial(read_records(patients, order_column=""), True, rule="thompson", lag=0)
    with pytest.raises(ValueError, match="no block has both"):
        analyse_trial(
            read_records(patients.assign(arm=["a"] * 180 + ["b"] * 180), order_column=""), False
        )


def test_designs_at_equal_power():
    designs = ["thompson:floor=0.1", "epsilon-greedy:epsilon=0"]
    study = simulate_trial(
        None,
        [0.2, 0.6],
        designs,
        n_patients=40,
        delay_days=0,
        power=0.8,
        alpha=0.1,
        reruns=39,
        n_runs=300,
    )
    needed, results = study.config.needed["trial"], study.results(scenario="equal power")
    assert 30 <= needed["uniform"] <= 50  # the normal approximation gives 37
    assert needed["thompson:floor=0.1"] > needed["uniform"]
    assert needed["epsilon-greedy:epsilon=0"] is None
    assert all(near(result.estimate("rejects"), 0.8, 0.013) for result in results.values())
    assert report_of(study).answer[0].startswith("For a power of 80%, a fair coin needs")


def test_a_delay_past_the_accrual_is_explained():
    study = simulate_trial(
        None, [0.3, 0.5], "thompson", n_patients=30, delay_days=300, reruns=19, n_runs=20
    )
    assert "none is known in time" in report_of(study).answer[0]


def test_the_order_of_one_dates_patients_makes_no_difference():
    month = pd.DataFrame(
        {"arm": np.repeat(["drug", "placebo"], 30), "cured": np.repeat([1, 0, 1, 0], 15)}
    )
    patients = pd.concat([month.assign(date=f"2023-0{m}-01") for m in (1, 2)])
    for options in ({}, {"batch_column": "date"}):
        study = analyse_trial(read_records(patients, in_order=True, **options), False)
        assert study.effects["drug"].estimate == 0
