import numpy as np
from helpers import LEVEL, draws, keys
from scipy import stats

from gym_bandits.core import streams


def test_derive_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert keys(3, seed=1234567).view(np.uint64).tolist() == published


def test_uniforms_are_uniform_and_open():
    assert stats.kstest(draws(streams.uniform, keys(10**6)), "uniform").pvalue > LEVEL
    assert (
        0 < draws(streams.uniform, np.array([0]))[0] < draws(streams.uniform, np.array([-1]))[0] < 1
    )


def test_normals_are_normal_into_the_tails():
    z = draws(streams.normal, keys(4 * 10**6))
    edges = np.array([-np.inf, *np.linspace(-4.4, 4.4, 177), np.inf])
    expected = len(z) * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(z, edges)[0], expected).pvalue > LEVEL


def test_neighbouring_seeds_and_purposes_are_unrelated():
    seeds = np.arange(200_000)
    means, noise = (
        draws(streams.uniform, streams.keys_for(seeds, purpose))
        for purpose in (streams.Purpose.MEANS, streams.Purpose.NOISE)
    )
    assert stats.pearsonr(means, noise).pvalue > LEVEL
    assert stats.pearsonr(means[1:], means[:-1]).pvalue > LEVEL


def test_normals_in_bulk_are_the_normals_one_by_one():
    table = streams.normal_table(keys(1001), 30)
    for i, row in enumerate(table):
        assert np.array_equal(row, draws(streams.normal, streams.derive_all(keys(1001), i)))
