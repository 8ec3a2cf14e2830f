"""Long columns of ids, and columns of numbers, are read by shortcuts that must be exact."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.data import ids
from gym_bandits.data.reading import read_table
from gym_bandits.data.text import TEXT

SHAPES = ["{}", "user-{:012d}", "{}@example.com", "é{}ü", "customer-{}-in-the-north"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n_people", [10**9, 100_000, 3000])
def test_ids_are_numbered_as_pandas_numbers_them(shape, n_people, monkeypatch):
    monkeypatch.setattr(ids, "LONG", 5000)
    cells = [shape.format(i) for i in np.random.default_rng(0).integers(n_people, size=12_000)]
    cells[7:12] = "", " 1", "1", "aaaaaaaa-1-bbbbbbbb", "aaaaaaaa-2-bbbbbbbb"  # keys that collide
    parts = [pd.Series(part, dtype=TEXT) for part in (cells[:999], cells[999:])]
    column = pd.concat(parts, ignore_index=True).iloc[3:]
    (codes, distinct), expected = ids.factorize(column), pd.factorize(column)
    assert np.array_equal(codes, expected[0])
    assert distinct.equals(expected[1])


@given(st.lists(st.tuples(*[st.sampled_from([None, 0.0, 1.5])] * 2), min_size=1, max_size=8))
def test_only_the_empty_rows_of_a_frame_of_numbers_are_dropped(rows):
    rows = [(2.0, 3.0), *rows]
    frame = pd.DataFrame(rows, columns=["a", "b"], dtype=float).astype({"b": "Float64"})
    assert len(read_table(frame, {})) == sum(row != (None, None) for row in rows)
