import numpy as np

from gym_bandits.experiments import Estimate


def test_estimates_from_few_runs():
    assert str(Estimate.of([1.0, 2.0, np.nan])) == "1.50 ± 0.50"
    assert str(Estimate.of([3.0])) == "3.000 ± ?"
    assert str(Estimate.of([])) == "no data"
    assert not Estimate.of([1.0, 2.0]).is_clear


def test_a_share_of_all_or_none_has_a_bound_and_a_tiny_mean_its_digits():
    assert Estimate.of([1] * 100).text(percent=True) == "100% (≥ 97.0%)"
    assert Estimate.of([0] * 100).text(percent=True) == "0% (≤ 3.0%)"
    assert Estimate(1.234e-7, 5.6e-9, 9).text() == "1.23e-07 ± 5.6e-09"


def test_a_mean_is_clear_by_students_t_with_one_degree_fewer_than_runs():
    assert not Estimate.of([1, 2, 3]).is_clear  # t is 3.46, and 4.30 is needed
    assert Estimate.of([2, 3, 4]).is_clear
