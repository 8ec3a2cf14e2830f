import numpy as np

from gym_bandits.experiments import Estimate


def test_estimates_from_few_runs():
    assert str(Estimate.of([1.0, 2.0, np.nan])) == "1.50 ± 0.50"
    assert str(Estimate.of([3.0])) == "3.000 ± ?"
    assert str(Estimate.of([])) == "no data"
    assert not Estimate.of([1.0, 2.0]).is_clear
