"""Agents that estimate the noise, on arms whose noise differs. Figures are from a prototype."""

import math

import numpy as np
import pytest
from helpers import near, taught
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.agents import IMED, AdaptiveMOSS, ThompsonGaussian
from gym_bandits.experiments import compare, identify

N_RUNS = 200


def sales(chances, prices, spread):
    def draw(rng, arms):
        factors = rng.lognormal(-(spread**2) / 2, spread, N_RUNS)
        return (rng.random(N_RUNS) < np.take(chances, arms)) * np.take(prices, arms) * factors

    return np.multiply(chances, prices), draw, 20_000


PRICES = {
    "5% of 10 or 0.5% of 200": (sales([0.05, 0.005], [10, 200], 0.5), 1539),
    "a steady 0.5 or 2% of 50": (sales([1, 0.02], [0.5, 50], 0), 1808),
    "noisy and better": (([1, 0.5], lambda rng, a: rng.normal(1 - a / 2, 2 - 1.95 * a), 2000), 82),
}


def regret(agent, means, draw, horizon):
    rng = np.random.default_rng(0)
    for _ in range(horizon):
        agent.record(arms := agent.act(), draw(rng, arms))
    return agent.counts @ (np.max(means) - np.array(means))


@pytest.mark.parametrize(("bandit", "known"), PRICES.values(), ids=PRICES)
@pytest.mark.slow
def test_both_agents_beat_an_even_split_in_a_price_test(bandit, known):
    means, _, horizon = bandit
    lost = regret(AdaptiveMOSS(2, horizon=horizon, n_runs=N_RUNS, seed=0), *bandit)
    assert lost.mean() < known or near(lost, known, lost.std() / N_RUNS**0.5)
    lost = regret(ThompsonGaussian(2, n_runs=N_RUNS, seed=0), *bandit)
    assert lost.mean() + 4 * lost.std() / N_RUNS**0.5 < horizon * np.ptp(means) / 2


@pytest.mark.parametrize(("sigma", "known"), [(0.1, [1.2, 5.6, 13, 76]), (1, [15, 41, 73, 194])])
def test_adaptive_moss_in_the_papers_settings(sigma, known):
    for n_arms, figure in zip((2, 5, 10, 50), known, strict=True):
        (result,) = compare(
            f"Bandit-K{n_arms}-v0", "adaptive-moss", {"sigma": sigma}, 1000
        ).values()
        assert near(result.estimate(), figure, 0.015 * figure)  # which has two digits


def test_an_arm_uses_its_own_deviation_where_that_is_larger():
    history = [(0, 5.0), (0, -3.0), (0, 1.0), *[(1, 1.0), (1, 1.1)] * 3]
    own, equal = (taught(AdaptiveMOSS(2, noise=each), history) for each in ("own", "equal"))
    assert own.indices()[0] == pytest.approx(1 + 4 * math.sqrt(math.log(500 / 3) / 3))
    assert own.indices()[1] == equal.indices()[1]


@pytest.mark.parametrize(
    ("reward", "n_paid", "n_first"), [(1, 0, 0), (9, 0, 100), (9, 2, 100), (9, 3, 0)]
)
@pytest.mark.parametrize("n_pulls", [99, 100])
def test_an_arm_that_has_hardly_paid_comes_first_unless_rewards_are_0_or_1(
    reward, n_paid, n_first, n_pulls
):
    history = [(0, 0.01)] * n_paid + [(0, 0)] * (n_pulls - n_paid) + [(1, reward)] * 700
    singly, together = taught(AdaptiveMOSS(2), history), AdaptiveMOSS(2)
    own = n_paid * 1e-4 * (1 - n_paid / n_pulls)
    together.record_counts([n_pulls, 700], [0.01 * n_paid, 700 * reward], [own, 0])
    assert [singly.act(), together.act()] == [int(n_pulls >= n_first)] * 2


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(-9, 9)), max_size=30),
    st.sampled_from([1e-4, 1e5]),
)
def test_thompson_sampling_plays_the_same_in_any_unit(history, unit):
    plain = taught(ThompsonGaussian(3), history)
    scaled = taught(ThompsonGaussian(3), [(arm, unit * reward) for arm, reward in history])
    assert scaled.probabilities() == pytest.approx(plain.probabilities(), abs=1e-4)


@pytest.mark.parametrize("window", [None, 40])
def test_thompson_samplings_estimated_noise(window):
    rng = np.random.default_rng(0)
    rewards = rng.normal([50, 80], [30, 2], (30, 2))
    agent = taught(
        ThompsonGaussian(2, window=window), [(k, row[k]) for row in rewards for k in (0, 1)]
    )
    held = rewards[-(window or 60) // 2 :]
    within = held.var(axis=0).sum() * len(held)
    pooled = math.sqrt((within + held.var(ddof=1)) / (held.size - 1))
    spreads = np.maximum(held.std(axis=0, ddof=1), pooled) / math.sqrt(len(held))
    assert np.array(agent.posterior()) == pytest.approx(np.array([held.mean(axis=0), spreads]))


def test_a_known_sigma_brings_no_prior_with_it():
    agent = taught(ThompsonGaussian(2, sigma=100), [(0, 400.0), (1, 500.0)] * 4)
    assert np.array(agent.posterior()).tolist() == [[400, 500], [50, 50]]
    assert ThompsonGaussian(2, prior_mean=3).posterior()[1].tolist() == [1, 1]


@pytest.mark.slow
def test_track_and_stop_knows_each_arms_noise():
    bandit = {"means": [1, 0.7, 0.5], "sigma": [0.3, 0.3, 2]}
    study = identify("Bandit-K5-v0", "track-and-stop", bandit, n_runs=100)
    assert near(study["track-and-stop"].pulls, 657, 23)
    assert study["track-and-stop"].correct.all()


def test_imed_weighs_an_arm_by_its_own_noise():
    agent = taught(IMED(2, sigma=[1, 2]), [(0, 3.0), (1, 1.0)])
    assert agent.indices().tolist() == [0, -0.5]


def test_an_amount_from_an_arm_that_has_often_paid_still_sends_moss_to_those_that_have_not():
    def next_arm(last_reward):
        agent = AdaptiveMOSS(2, seed=0)
        for arm, reward in [(1, 0.0)] * 6 + [(0, 1.0)] * 100 + [(0, last_reward)]:
            agent.record(arm, reward)
        return agent.act()

    assert (next_arm(1.0), next_arm(0.9)) == (0, 1)
