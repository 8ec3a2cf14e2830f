"""A log as a bandit."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import episode, near, real_data

from gym_bandits.agents import LinUCB
from gym_bandits.data import read_log
from gym_bandits.experiments import Estimate, compare

REPLAY = "Bandit-Replay-v0"
RATES, LOGGER = np.array([0.2, 0.5, 0.6]), np.array([0.7, 0.2, 0.1])


def table(n, seed=0):
    rng = np.random.default_rng(seed)
    arms = rng.choice(3, n, p=LOGGER)
    rewards = 1 * (rng.random(n) < RATES[arms])
    return pd.DataFrame({"arm": arms, "reward": rewards, "p": LOGGER[arms], "x": rng.random(n)})


@pytest.mark.parametrize("spec", ["epsilon-greedy:epsilon=0.2", "explore-then-commit", "exp3"])
def test_replay_agrees_with_live_play(spec):
    live = {"means": RATES, "distribution": "bernoulli", "horizon": 200}
    expected = Estimate.of(compare("Bandit-Bernoulli-v0", spec, live)[spec].total_reward)
    logs = (read_log(table(2000, seed)) for seed in range(60))
    results = [compare(REPLAY, spec, {"log": log}, 8, i)[spec] for i, log in enumerate(logs)]
    assert near([result.total_reward.mean() for result in results], *expected[:2])
    assert near([result.pulls_per_arm.sum(axis=1).mean() for result in results], 200)


def test_only_a_kept_match_brings_an_outcome_and_with_its_own_context():
    frame = table(400)
    env, twin = gym.make(REPLAY, log=frame, context_columns="x"), LinUCB(3)
    (obs, _), agent = env.reset(seed=0), LinUCB(3, seed=0)
    for row in frame.itertuples():
        assert obs == pytest.approx([row.x])
        seen, arm = obs, agent.act(obs)
        obs, reward, terminated, _, info = env.step(arm)
        agent.update(arm, reward, info)
        is_kept = info["counts"].sum()
        assert is_kept in ({0} if arm != row.arm else {1} if arm == 2 else {0, 1})
        assert reward == is_kept * row.reward
        if is_kept:
            twin.record(arm, reward, seen)
    assert terminated
    assert agent.counts.any()
    assert np.array_equal(agent.weights, twin.weights)


def test_a_plain_class_is_told_only_of_kept_rows_and_of_how_many_to_expect():
    updates = []

    class Last:
        def __init__(self, n_arms, seed, horizon):
            assert horizon == 40

        def act(self, obs):
            return 2

        def update(self, arm, reward, info):
            updates.append(reward)

    frame = table(400)
    study = compare(REPLAY, Last, {"log": frame}, 1)
    assert updates == frame.reward[frame.arm == 2].tolist()
    assert "keeps about 40 of 400 rows" in repr(study)
    assert "keep about 40" in repr(read_log(frame))


def test_wrappers_change_nothing():
    def wrapped():
        return gym.wrappers.RecordEpisodeStatistics(gym.make(REPLAY, horizon=100))

    ours, other = compare(REPLAY, "ucb1", n_runs=3, horizon=100), compare(wrapped, "ucb1", n_runs=3)
    assert np.array_equal(ours["ucb1"].pulls_per_arm, other["ucb1"].pulls_per_arm)
    assert np.array_equal(ours["ucb1"].total_reward, other["ucb1"].total_reward)
    assert len(episode(wrapped(), LinUCB(3))[0]) == 100


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"log": table(400).assign(p=lambda t: t.p.where(t.index != 9, 0.005))}, "only about 2 of"),
        ({"log": table(400).assign(p=1.0)}, "could not always choose"),
        ({"log": table(400), "horizon": 401}, "from 1 to 400"),
        ({"log": table(400).drop(columns="p")}, "probability_column="),
    ],
)
def test_a_log_that_cannot_be_replayed(kwargs, message):
    with pytest.raises(ValueError, match=message):
        gym.make(REPLAY, **kwargs)


def test_the_open_bandit_logs():
    with pytest.raises(ValueError, match="only about 2 of the log's 10,000 rows"):
        gym.make(REPLAY, log=real_data("obd_men_bts.csv"))
    study = compare(REPLAY, "thompson", {"log": real_data("obd_men_random.csv")}, 2)
    assert "about 294 of 10,000" in repr(study)
