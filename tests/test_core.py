import math

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gym_bandits.core import maths, samplers, streams
from gym_bandits.core.text import percentages, printable

LEVEL = 1e-4  # about four standard errors


@numba.njit
def draws(sampler, keys, *parameters):
    return np.array([sampler(key, *parameters) for key in keys])


def keys(n, seed=0):
    return streams.derive_range(seed, 0, n)


def test_derive_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert keys(3, seed=1234567).view(np.uint64).tolist() == published


def test_uniforms_are_uniform_and_open():
    assert stats.kstest(draws(streams.uniform, keys(10**6)), "uniform").pvalue > LEVEL
    assert 0 < streams.uniform(0) < streams.uniform(-1) < 1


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


@given(st.floats(-708, 709))
def test_exp(x):
    assert maths.exp(x) == pytest.approx(math.exp(x), rel=1e-13, abs=0)


def test_exp_at_its_ends():
    assert [maths.exp(x) for x in (-math.inf, -709.0, 0.0)] == [0, 0, 1]
    assert 1e307 < maths.exp(math.inf) < math.inf


@given(st.floats(1e-300, 1e300) | st.floats(0.5, 2))
def test_log(x):
    assert maths.log(x) == pytest.approx(math.log(x), rel=1e-13, abs=0)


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


@pytest.mark.parametrize("shape", [0.05, 0.5, 1, 3.7, 1e6])
def test_gamma(shape):
    values = draws(samplers.gamma, keys(200_000), float(shape))
    assert stats.kstest(values, stats.gamma(shape).cdf).pvalue > LEVEL


def test_beta_odds():
    values = draws(samplers.beta_odds, keys(200_000), 2.0, 5.0)
    assert stats.kstest(values, stats.betaprime(2, 5).cdf).pvalue > LEVEL


@pytest.mark.parametrize(("n", "p"), [(5, 0.3), (17, 0.9), (1000, 0.01), (10**9, 0.4)])
def test_binomial(n, p):
    values, law = draws(samplers.binomial, keys(100_000), n, p), stats.binom(n, p)
    edges = np.unique([-1, *law.ppf(np.linspace(0.02, 0.98, 30)), n])
    expected = len(values) * np.diff(law.cdf(edges))
    assert stats.chisquare(np.histogram(values, edges + 0.5)[0], expected).pvalue > LEVEL
