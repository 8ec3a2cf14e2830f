import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.core import maths


@given(st.floats(-708, 709))
def test_exp(x):
    assert maths.exp(x) == pytest.approx(math.exp(x), rel=1e-13, abs=0)


def test_exp_at_its_ends():
    assert [maths.exp(x) for x in (-math.inf, -709.0, 0.0)] == [0, 0, 1]
    assert 1e307 < maths.exp(math.inf) < math.inf


@given(st.floats(1e-300, 1e300) | st.floats(0.5, 2))
def test_log(x):
    assert maths.log(x) == pytest.approx(math.log(x), rel=1e-13, abs=0)


@given(st.floats(-0.5, 0.5))
def test_circle_point(turns):
    angle = 2 * math.pi * turns
    assert maths.circle_point(turns) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-13)
