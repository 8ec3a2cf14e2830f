import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gym_bandits.stats.contingency import chi_squared_p, pearson


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(1, 50)), min_size=2, max_size=5))
def test_chi_squared_is_scipys_over_the_arms_with_patients(table):
    table = np.array(table, dtype=float)
    patients, successes = np.append(table.sum(axis=1), 0), np.append(table[:, 0], 0)
    plain = stats.chi2_contingency(table, correction=False)
    assert pearson(patients, successes) == pytest.approx(plain.statistic)
    papers = stats.chi2_contingency(table, correction=table.min() < 5)
    assert chi_squared_p(patients, successes) == pytest.approx(papers.pvalue)


def test_the_papers_p_value_follows_from_its_table():
    assert chi_squared_p(np.array([336.2, 23.8]), np.array([231.6, 4.0])) == pytest.approx(
        7.8e-7, rel=0.01
    )


@pytest.mark.parametrize(("fewest", "is_corrected"), [(4, True), (5, False)])
def test_yates_correction_is_for_a_cell_under_five(fewest, is_corrected):
    expected = stats.chi2_contingency([[fewest, 20 - fewest], [12, 8]], is_corrected).pvalue
    assert chi_squared_p(np.array([20.0, 20]), np.array([fewest, 12.0])) == pytest.approx(expected)
