"""Scores, boundaries and checks of traffic, against independently computed values."""

import numpy as np
import pytest
from helpers import near

from gym_bandits.stats.boundaries import mixture_bound, obrien_fleming
from gym_bandits.stats.scores import compare_pairs
from gym_bandits.stats.traffic import mismatch_evidence, visitors_for_power


def test_the_summed_scores_and_their_bound():
    visitors = [[1000, 1000], [600, 1400], [300, 1700], [10, 1990]]
    conversions = [[30, 48], [24, 90], [15, 140], [0, 160]]
    sums = np.array([visitors, conversions, conversions], dtype=float)
    looks = [compare_pairs(sums[:, :n], by_period=True) for n in (1, 2, 3, 4)]
    totals, information = np.array([(s.total[1, 0], s.information[1, 0]) for s in looks]).T
    assert totals == pytest.approx([2.07852, 4.22474, 6.15645, 6.95645], abs=1e-5)
    assert information == pytest.approx([1, 2, 3, 3.73269], abs=1e-5)
    bounds = mixture_bound(information, 3, 0.08)
    assert bounds == pytest.approx([4.62132, 5.27365, 5.87091, 6.28111], abs=1e-5)
    assert looks[-1].ratio[1, 0] == pytest.approx(1.67857, abs=1e-5)


def test_obrien_and_flemings_constants():
    constants = [obrien_fleming(n) for n in (1, 3, 5, 10, 14, 28)]
    assert constants == pytest.approx([1.960, 2.004, 2.040, 2.087, 2.107, 2.142], abs=6e-4)
    assert obrien_fleming(1000) == pytest.approx(2.2414 - 0.583 / 1000**0.5, abs=1e-3)  # Siegmund


def test_the_evidence_of_a_sample_ratio_mismatch():
    visitors, planned = np.array([[5000, 4700], [2000, 7700]]), np.array([[0.5, 0.5], [0.2, 0.8]])
    assert mismatch_evidence(visitors[:1], planned[:1]) == pytest.approx(14.686, abs=1e-3)
    assert mismatch_evidence(visitors, planned) == pytest.approx(34.970, abs=1e-3)


@pytest.mark.parametrize("rates", [[0.1, 0.12], [0.1, 0.1, 0.11, 0.13]])
def test_the_planned_visitors_give_80_percent_power(rates):
    rates = np.array(rates)
    n = visitors_for_power(rates, rates * (1 - rates))
    drawn = np.random.default_rng(0).binomial(n, rates, (20_000, len(rates))) / n
    pooled = (drawn[:, -1:] + drawn[:, :-1]) / 2
    z = (drawn[:, -1:] - drawn[:, :-1]) / np.sqrt(2 * pooled * (1 - pooled) / n)
    assert near((z >= 1.96).all(axis=1), 0.8)
