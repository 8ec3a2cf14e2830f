import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import LEVEL, episode, has_shares, near
from scipy import stats

from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare

ID = "Bandit-K10-v0"


def rewards_of(arm, n=50_000, **kwargs):
    envs = gym.make_vec(ID, n // 10, **kwargs)
    envs.reset(seed=0)
    return np.concatenate([envs.step(np.full(n // 10, arm))[1] for _ in range(10)])


def test_the_instance_picks_the_bandit_and_the_seed_the_noise():
    env = gym.make(ID)
    means = env.unwrapped.means
    firsts = set()
    for seed in (0, 1, None):
        env.reset(seed=seed)
        firsts.add(env.step(0)[1])
        assert np.array_equal(env.unwrapped.means, means)
    assert len(firsts) == 3
    assert np.array_equal(gym.make(ID, instance=0).unwrapped.means, means)
    assert not np.array_equal(gym.make(ID, instance=1).unwrapped.means, means)


def test_a_vector_env_shares_an_instance_unless_given_one_each():
    means = [gym.make(ID, instance=i).unwrapped.means for i in (4, 9)]
    assert np.array_equal(gym.make_vec(ID, 2, instance=4).means, [means[0]] * 2)
    assert np.array_equal(gym.make_vec(ID, 2, instance=[4, 9]).means, means)


def test_redraw_follows_the_reset_seed():
    env = gym.make(ID, redraw=True)
    seen = [(env.reset(seed=seed), tuple(env.unwrapped.means))[1] for seed in (3, None, 3, None)]
    assert seen[0] == seen[2] != seen[1] == seen[3]


def test_one_seed_for_everything_tells_the_agent_nothing():
    n = 20_000
    envs = gym.make_vec(ID, n, instance=range(n))
    first = UCB1(10, n_runs=n, seed=0).act(envs.reset(seed=0)[0])
    assert has_shares(envs.means.argsort(axis=1).argsort(axis=1)[range(n), first], [0.1] * 10)


def test_a_long_horizon_is_not_cut():
    arms, _ = episode(gym.make(ID, horizon=2500), UCB1(10, seed=0))
    assert len(arms) == 2500


M, S = 0.6, 0.3
GUMBEL_SCALE = S * math.sqrt(6) / math.pi
LAWS = {
    "normal": stats.norm(M, S),
    "uniform": stats.uniform(M - S * 3**0.5, S * 12**0.5),
    "triangular": stats.triang(0.5, M - S * 6**0.5, S * 24**0.5),
    "inverse-gaussian": stats.invgauss(S**2 / M**2, scale=M**3 / S**2),
    "gumbel": stats.gumbel_r(M - np.euler_gamma * GUMBEL_SCALE, GUMBEL_SCALE),
}


@pytest.mark.parametrize("name", LAWS)
def test_distributions_have_the_mean_and_variance_asked_for(name):
    assert LAWS[name].stats() == pytest.approx((M, S**2))
    rewards = rewards_of(1, means=[0.2, M], sigma=[5, S], distribution=name)
    fits = {other for other, law in LAWS.items() if stats.kstest(rewards, law.cdf).pvalue > LEVEL}
    assert fits == {name}


def test_bernoulli_rewards():
    rewards = rewards_of(0, means=[0.3, 1], distribution="bernoulli")
    assert set(rewards) == {0, 1}
    assert near(rewards, 0.3)


@pytest.mark.parametrize(
    ("env_id", "kwargs", "law"),
    [
        (ID, {}, stats.uniform()),
        (ID, {"mean_distribution": "normal"}, stats.norm(0.5, 12**-0.5)),
        ("Bandit-Testbed-v0", {}, stats.norm()),
    ],
)
def test_distributions_of_means(env_id, kwargs, law):
    means = gym.make_vec(env_id, 5000, instance=range(5000), **kwargs).means
    assert stats.kstest(means.ravel(), law.cdf).pvalue > LEVEL


def test_statistics_of_bernoulli_arms():
    env = gym.make("Bandit-Bernoulli-v0", means=[1, 0], horizon=10, observation="statistics")
    env.reset(seed=0)
    obs = [env.step(0)[0] for _ in range(2)][-1]
    expected = [0.75, stats.beta(3, 1).std(), 0.2, 0, 0.5, stats.beta(1, 1).std(), 0, 0, 0.8]
    assert obs == pytest.approx(expected)


def test_the_observation_changes_no_reward():
    plain, tracked = gym.make(ID), gym.make(ID, observation="statistics")
    assert np.array_equal(*(episode(env, UCB1(10, seed=0))[1] for env in (plain, tracked)))


def test_nothing_shown_holds_the_truth():
    envs = [gym.make(ID, instance=i, observation="statistics") for i in (0, 1)]
    (first, info), (second, _) = (env.reset(seed=0) for env in envs)
    assert envs[0].observation_space == envs[1].observation_space
    assert np.array_equal(first, second)
    assert info == {"reset": True, "gym_bandits": True}
    assert envs[0].step(0)[4] == {"reset": False, "gym_bandits": True}


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"sigma": -1}, r"sigma must be in \[0, .*got -1"),
        ({"sigma": [1, 2]}, r"one per arm \(10\), got 2"),
        ({"n_arms": 1}, "n_arms must be a whole number from 2"),
        ({"n_arms": 10**9}, "to 10,000, got 1000000000"),
        ({"n_arms": 3, "means": [0, 1]}, "n_arms is 3, but means has 2"),
        ({"horizon": 2.5}, "horizon must be a whole number"),
        ({"means": [0, float("nan")]}, "means must be in .*nan"),
        ({"means": 0.5}, "a number for each arm"),
        ({"means": [0, 2], "distribution": "bernoulli"}, r"means must be in \[0, 1\], got 2"),
        ({"distribution": "bernoulli", "sigma": 1}, "take no sigma"),
        (
            {"distribution": "inverse-gaussian", "mean_distribution": "normal"},
            "cannot have the means",
        ),
        ({"distribution": "cauchy"}, "one of normal, bernoulli.*'cauchy'"),
        ({"observation": "all"}, "one of constant, statistics"),
        ({"means": [0, 1], "redraw": True}, "give only one"),
        ({"instance": -1}, "instance must be a whole number"),
        ({"sigma": 10**400}, "sigma must be in .* about 401 digits"),
        ({"means": np.ones((3, 2))}, r"flat list .* shape \(3, 2\)"),
        ({"redraw": "no"}, "True or False"),
    ],
)
def test_bad_arguments(kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(ID, **kwargs)


def test_a_partial_reset_is_refused():
    with pytest.raises(ValueError, match="reset_mask"):
        gym.make_vec(ID, 2).reset(options={"reset_mask": np.array([True, False])})


@pytest.mark.parametrize("how", [{"instance": range(3000)}, {"redraw": True}])
@pytest.mark.parametrize("distribution", ["normal", "uniform"])
def test_shuffle_deals_each_mean_with_its_sigma(how, distribution):
    bandit = {"means": [0, 1, 2], "sigma": [0, 0.1, 3], "distribution": distribution}
    envs = gym.make_vec("Bandit-K2-v0", 3000, shuffle=True, **bandit, **how)
    envs.reset(seed=0)
    means = envs.means.astype(int)
    assert has_shares(3 * means[:, 0] + means[:, 1], (1 - np.eye(3)).ravel() / 6)
    noise = envs.step(np.zeros(3000, int))[1] - means[:, 0]
    assert all(near(noise[means[:, 0] == k] ** 2, s**2) for k, s in enumerate(bandit["sigma"]))
    envs.reset()
    assert np.array_equal(envs.means, means) == ("instance" in how)


@pytest.mark.parametrize("how", [{"instance": range(2000)}, {"redraw": True}])
def test_the_wheel_deals_each_part_to_one_arm(how):
    plain, dealt = (
        gym.make_vec("Bandit-Wheel-v0", 2000, **k) for k in ({}, how | {"shuffle": True})
    )
    for _ in range(2):
        plain.reset(seed=0), dealt.reset(seed=0)
        assert np.array_equal(np.sort(plain.means), np.sort(dealt.means))
    steady = (dealt.means == 1.2).argmax(axis=1)
    assert has_shares(steady, [0.2] * 5)
    dealt.reset()
    assert np.array_equal(steady, (dealt.means == 1.2).argmax(axis=1)) == ("instance" in how)


def test_a_shuffled_trial_deals_its_rates_and_has_no_names():
    envs = gym.make_vec("ClinicalTrial-Inpatient-v0", 500, shuffle=True, instance=range(500))
    envs.reset(seed=0)
    assert np.allclose(np.sort(envs.means), [8 / 36, 59 / 77])
    assert has_shares(envs.means.argmax(axis=1), [0.5, 0.5])
    assert not envs.world.names
    for bad, cause in [
        ({"instance": 1}, "add shuffle"),
        ({"shuffle": True, "redraw": True}, "one"),
    ]:
        with pytest.raises(ValueError, match=cause):
            gym.make("ClinicalTrial-Inpatient-v0", **bad)


def test_a_study_deals_anew_in_each_run_and_tells_no_agent_the_sigmas():
    bandit = {"means": [0, 1], "sigma": [0.1, 1], "shuffle": True, "horizon": 5}
    study = compare("Bandit-K2-v0", "imed", bandit, 400)
    assert near(study["imed"].true_means[:, 0], 0.5)
    assert study.config.scaled["imed"]["sigma"] == 1


@pytest.mark.parametrize(
    ("env_id", "kwargs", "message"),
    [
        ("K2", {"shuffle": True}, "the means that you give"),
        ("K2", {"shuffle": True, "means": [0, 1], "availability": [1, 0.5]}, "one chance for all"),
        ("K2", {"shuffle": True, "means": [0, 1], "sigma": [1, 2], "delta": 0.1}, "shuffle hides"),
        ("K2", {"shuffle": True, "means": [0, 1], "instance": 1, "redraw": True}, "only one"),
        ("Wheel", {"instance": 1}, "add shuffle"),
        ("Wheel", {"shuffle": True, "availability": [1, 1, 1, 1, 0.5]}, "one chance for all"),
        ("Switching", {"schedule": np.zeros((20, 2)), "horizon": 5}, "20 rows, so a horizon of 5"),
        ("Switching", {"schedule": "rates.csv"}, "no file such as 'rates.csv'"),
    ],
)
def test_arguments_that_would_be_ignored_are_refused(env_id, kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(f"Bandit-{env_id}-v0", **kwargs)
