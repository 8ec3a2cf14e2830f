import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.core.text import percentages, printable


@pytest.mark.parametrize("n_arms", [6, 7, 10])
def test_an_even_split_sums_to_100(n_arms):
    assert sum(percentages([1 / n_arms] * n_arms)) == pytest.approx(100)


@given(st.lists(st.floats(1e-6, 1), min_size=2, max_size=30))
def test_percentages_stay_close_and_sum_to_100(weights):
    shown = percentages(weights)
    assert sum(shown) == pytest.approx(100)
    assert shown == pytest.approx(100 * np.array(weights) / sum(weights), abs=0.1001)


def test_control_characters_are_spelt_out():
    assert printable("a\x1b[31m\nσ") == "a\\x1b[31m\\nσ"
