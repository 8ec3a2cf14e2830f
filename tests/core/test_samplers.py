import math

import numba
import numpy as np
import pytest
import scipy.stats
from helpers import LEVEL, draws, keys
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from gym_bandits.core import samplers
from gym_bandits.core.rules import run_kernel
from gym_bandits.kernels import beta


def fill_binomials(keys, n, p, values):
    for i in range(len(keys)):
        values[i] = samplers.binomial(keys[i], n, p)


@pytest.mark.parametrize(("n", "p"), [(5, 0.3), (17, 0.9), (1000, 0.01), (10**9, 0.4)])
def test_binomial(n, p):
    values, law = np.empty(100_000, np.int64), stats.binom(n, p)
    run_kernel(fill_binomials, len(values), keys(len(values)).copy(), n, float(p), values)
    edges = np.unique([-1, *law.ppf(np.linspace(0.02, 0.98, 30)), n])
    expected = len(values) * np.diff(law.cdf(edges))
    assert stats.chisquare(np.histogram(values, edges + 0.5)[0], expected).pvalue > LEVEL


@numba.njit
def _fill(keys, a, b, c_a, c_b, odds):
    samplers.fill_beta_odds(keys, 7, a, b, c_a, c_b, np.empty((4, len(keys))), odds)


def beta_odds(a, b, n=400_000):
    columns = a, b, samplers.gamma_constants(a)[1], samplers.gamma_constants(b)[1]
    _fill(keys(n), *(np.full(n, float(x)) for x in columns), odds := np.empty(n))
    return odds


def fits_beta(odds, a, b):
    """A χ² test in bins that reach far into both tails, each taken where it is precise."""
    tail = np.array([1e-4, 1e-3, 0.003, 0.01, 0.03])
    levels = [*tail, *np.linspace(0.06, 0.94, 45), *1 - tail[::-1]]
    logs = stats.loggamma.rvs([[a], [b]], size=(2, 200_000), random_state=0)
    edges = np.quantile(logs[0] - logs[1], levels)  # scipy's own quantiles fail at huge shapes
    edges = edges[abs(edges) < 600]
    lower, upper = stats.beta.cdf(expit(edges), a, b), stats.beta.sf(expit(-edges), b, a)
    expected = len(odds) * np.diff([0, *np.where(edges < 0, lower, upper), 1])
    observed = np.bincount(np.searchsorted(edges, np.log(odds)), minlength=len(expected))
    return stats.chisquare(observed, expected).pvalue > LEVEL


SHAPES = [0.01, 0.3, 1, 1.5, 8, 1000, 1e9]


@pytest.mark.parametrize("a", SHAPES)
@pytest.mark.parametrize("b", SHAPES)
def test_beta_draws_agree_with_scipy(a, b):
    assert fits_beta(beta_odds(a, b), a, b)


def test_that_check_fails_on_a_slightly_wrong_shape():
    assert not fits_beta(beta_odds(1.02, 1), 1, 1)


@given(st.floats(1, 1e9), st.floats(-8, 8), st.floats(1e-12, 1))
def test_the_squeeze_accepts_only_what_the_exact_test_does(shape, x, u):
    d, c = samplers.gamma_constants(shape)
    if samplers._is_surely_accepted(d, c * x, u):
        exact = x * x / 2 + d * (1 - (1 + c * x) ** 3 + 3 * math.log1p(c * x))
        assert math.log(u) <= exact + 1e-15 * d * 8


@pytest.mark.parametrize(("a", "b"), [(1, 1), (0.2, 3), (2.5, 0.6), (0.3, 0.4), (900, 40)])
def test_the_public_beta_sampler(a, b):
    values = draws(lambda key: beta(key, float(a), float(b)), keys(20_000))
    assert scipy.stats.kstest(values, scipy.stats.beta(a, b).cdf).pvalue > LEVEL
