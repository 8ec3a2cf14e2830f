"""The A/B rules in simulated tests that are checked after every period."""

import numpy as np
import pytest
from helpers import near
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.agents import ThompsonBeta
from gym_bandits.experiments import Estimate
from gym_bandits.experiments.ab.evidence import Evidence
from gym_bandits.experiments.ab.rule import Rule
from gym_bandits.stats.scores import compare_pairs

DAYS = 28
DRIFT = np.linspace(0.7, 1.3, DAYS) * (1 + 0.15 * np.sin(2 * np.pi * np.arange(DAYS) / 7))
OPEN, PLANNED, FINAL = Rule(), Rule(planned_periods=DAYS), Rule(final=True)


def evidence(visitors, conversions, rule=OPEN, squares=None, **options):
    sums = np.array([visitors, conversions, conversions if squares is None else squares], float)
    names = tuple(map(str, range(sums.shape[2])))
    return Evidence(names, sums, rule=rule, dated_by="visit", is_binary=squares is None, **options)


def simulated(rates, adaptive, n_runs, traffic=(1000,) * DAYS):
    """Tests as (runs, visitors and conversions, days, variants). An adaptive one also drifts."""
    k, rng, days = len(rates), np.random.default_rng(0), []
    agent = ThompsonBeta(k, floor=(0.2 if adaptive else 1) / k, n_runs=n_runs)
    for factor, n in zip(DRIFT if adaptive else np.ones(DAYS), traffic, strict=True):
        visitors = rng.multinomial(int(n * k), agent.probabilities())
        days.append((visitors, rng.binomial(visitors, factor * np.array(rates))))
        agent.record_counts(*days[-1])
    return np.array(days).transpose(2, 1, 0, 3)


def looks(test, rule):
    return (evidence(*test[:, :day], rule) for day in range(DAYS if rule.final else 1, DAYS + 1))


def wins(tests, rule):
    return Estimate.of([any(look.winner for look in looks(test, rule)) for test in tests])


def holds_its_level(share):
    return share.mean <= 0.05 + 4 * np.sqrt(0.05 * 0.95 / share.n)


@pytest.mark.parametrize("k", [2, 5, 10])
def test_false_winners_under_an_adaptive_split_drift_and_daily_looks(k):
    tests = simulated([0.03, 0.03] + [0.02] * (k - 2), True, 2000 // k)
    rules = (OPEN, PLANNED, FINAL) if k == 2 else (OPEN, FINAL)
    assert all(holds_its_level(wins(tests, rule)) for rule in rules)
    # Calling a variant clearly ahead whenever its chance of being best passes 95% does not hold.
    naive = [any(look.chances.max() > 0.95 for look in looks(test, OPEN)) for test in tests[:80]]
    assert not holds_its_level(Estimate.of(naive))


@pytest.mark.parametrize(("rule", "power"), [(OPEN, 0.61), (PLANNED, 0.81), (FINAL, 0.83)])
def test_power_at_a_lift_of_15_percent(rule, power):
    assert near(wins(simulated([0.03, 0.0345], False, 1000), rule), power, 0.005)


def test_totals_without_periods_hold_their_level_and_power():
    def share(rates):
        totals = simulated(rates, False, 1000).cumsum(axis=2).swapaxes(1, 2)[..., None, :]
        return Estimate.of([any(evidence(*day, Rule(False)).winner for day in t) for t in totals])

    assert near(share([0.03, 0.03]), 0.017, 0.0013)
    assert near(share([0.03, 0.0345]), 0.56, 0.005)


@pytest.mark.parametrize("rule", [OPEN, FINAL])
def test_the_interval_keeps_its_coverage_through_a_traffic_ramp(rule):
    tests = simulated([0.03, 0.045], True, 600, np.geomspace(50, 20_000, DAYS))
    intervals = np.array([evidence(*test, rule).lift_intervals[1] for test in tests])
    assert holds_its_level(Estimate.of((intervals[:, 0] > 0.5) | (intervals[:, 1] < 0.5)))
    assert np.median(intervals[:, 1] - intervals[:, 0]) < 0.5


def test_skewed_amounts_give_no_more_false_winners():
    def test(visitors, orders):
        amounts = np.zeros((2, *orders.shape))
        for cell, n in np.ndenumerate(orders):
            drawn = rng.lognormal(3, 1.5, n)
            amounts[:, *cell] = drawn.sum(), drawn @ drawn
        days = ((visitors[:d], amounts[0, :d], OPEN, amounts[1, :d]) for d in range(1, DAYS + 1))
        return any(evidence(*day).winner for day in days)

    rng = np.random.default_rng(1)
    assert holds_its_level(Estimate.of([test(*each) for each in simulated([0.03] * 2, True, 500)]))


def test_the_lift_and_its_interval_in_a_worked_example():
    visitors = [[1000, 1000], [600, 1400], [300, 1700], [10, 1990]]
    worked = evidence(visitors, [[30, 48], [24, 90], [15, 140], [0, 160]])
    assert worked.winner == "1"
    assert worked.lift_intervals[1] == pytest.approx([0.05163, 1.64876], abs=1e-5)


def test_periods_undo_simpsons_paradox():
    within = evidence([[9000, 1000], [1000, 9000]], [[360, 20], [200, 1440]])
    assert within.observed[1] > within.observed[0]
    assert within.lifts[1] < 0
    assert within.chances[0] > 0.9


def test_periods_of_different_size_with_one_lift_agree():
    ramp = evidence([[1000] * 2, [9000] * 2], [[50, 100], [450, 900]])
    assert (ramp.winner, ramp.periods_disagree(0, 1)) == ("1", False)


def test_the_unit_of_an_amount_changes_nothing():
    visitors, totals = np.array([[900, 800]] * 3), np.array([[50, 70], [40, 75], [66, 60]])
    plain, cents = (
        evidence(visitors, totals),
        evidence(visitors, 100 * totals, OPEN, 10**4 * totals),
    )
    assert cents.lift_intervals == pytest.approx(plain.lift_intervals)


def test_a_variant_that_was_hardly_shown_does_not_lead():
    assert evidence([[10_000, 10_000, 3]], [[400, 480, 0]], Rule(False)).leader == 1


@given(st.integers(0, 10**6), st.sampled_from([OPEN, PLANNED, FINAL]), st.booleans())
def test_verdict_lift_interval_and_chance_never_contradict(seed, rule, lower_is_better):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        visitors = (10 ** rng.uniform(0, 4, (rng.integers(1, 9), 2))).astype(int)
        conversions = rng.binomial(visitors, 10 ** rng.uniform(-2.5, 0, 2))
        e = evidence(visitors, conversions, rule, lower_is_better=lower_is_better)
        lift, (low, high), sign = e.lifts[1], e.lift_intervals[1], -1 if lower_is_better else 1
        assert e.winner == {sign: "1", -sign: "0", 0: None}[int(low >= 0) - int(high <= 0)]
        assert np.isnan(lift) or low <= lift <= high
        assert not sign * lift * (e.chances[1] - 0.5 or np.nan) < -1e-9


def test_pairs_are_mirror_images():
    sums = np.array([[[90, 80, 0], [70, 60, 50]], *[[[9, 2, 0], [7, 6, 1]]] * 2], dtype=float)
    pairs = compare_pairs(sums, by_period=True)
    assert pairs.total == pytest.approx(-pairs.total.T)
    assert pairs.n_periods[0].tolist() == [2, 2, 1]
