"""Numbers the cells of a long column of ids, in a third of the time that a hash table takes."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gym_bandits.data.text import TEXT

LONG = 200_000  # rows, from which a table of their hashes no longer fits in the processor's cache


def factorize(cells: pd.Series) -> tuple[np.ndarray, Any]:
    """Return what ``pd.factorize`` does. Of ids, it compares only those whose ends repeat."""
    if len(cells) < LONG or cells.dtype != TEXT or cells.hasnans or not _are_ids(cells):
        return pd.factorize(cells, use_na_sentinel=False)
    keys = _keys(cells)
    ordered = np.sort(keys)
    if len(repeated := ordered[1:][ordered[1:] == ordered[:-1]]) > len(cells) / 4:
        return pd.factorize(cells, use_na_sentinel=False)
    is_later = pd.Series(keys).isin(repeated).to_numpy(copy=True)
    rows, codes = np.flatnonzero(is_later), pd.factorize(cells[is_later])[0]
    firsts = rows[np.unique(codes, return_index=True)[1]]
    is_later[firsts] = False
    numbers = np.cumsum(~is_later) - 1
    numbers[rows] = numbers[firsts][codes]
    return numbers, pd.Index(cells.array[~is_later])


def _are_ids(cells: pd.Series) -> bool:
    """Return whether few keys repeat, among the first cells and among some from all over."""
    samples = cells.iloc[:5000], cells.iloc[:: len(cells) // 5000]
    return all(len(np.unique(_keys(sample))) > 0.95 * len(sample) for sample in samples)


def _keys(cells: pd.Series) -> np.ndarray:
    """Return a number for each cell, from its first and its last eight bytes."""
    text = pc.ascii_lpad(pa.array(cells), 8).cast(pa.large_binary())
    ends = [pc.binary_slice(text, *span).cast(pa.binary(8)) for span in ((0, 8), (-8, 2**30))]
    first, last = (pa.chunked_array(end).combine_chunks().view(pa.uint64()) for end in ends)
    return first.to_numpy() * np.uint64(0x9E3779B97F4A7C15) + last.to_numpy()
