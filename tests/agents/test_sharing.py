"""Agents and envs in threads, pickles, joblib and Dask."""

import io
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import joblib
import numpy as np
import pytest

from gym_bandits.agents import UCB1, Agent, LinUCB


@pytest.fixture
def pool():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(4) as threads:
        yield threads
    sys.setswitchinterval(interval)


def test_threads_lose_no_outcome(pool):
    agent = UCB1(4)

    def record(arm):
        for _ in range(5000):
            agent.record(arm, arm / 4)
            agent.update(arm, arm / 4, {})

    list(pool.map(record, range(4)))
    assert (agent.counts.tolist(), agent.means.tolist()) == ([10_000] * 4, [0, 0.25, 0.5, 0.75])


def test_threads_keep_each_decisions_context(pool):
    agent = LinUCB(2, n_features=4, intercept=False)

    def serve(i):
        decisions = [agent.decide(np.eye(4)[i]) for _ in range(200)]
        for decision in decisions:
            agent.record(decision, float(i))
        return all(decision.context == np.eye(4)[i].tolist() for decision in decisions)

    assert all(pool.map(serve, range(4)))
    for i in range(4):
        assert agent.predict(np.eye(4)[i])[0].max() == pytest.approx(i, rel=0.02, abs=1e-9)


def test_saving_while_another_thread_records(pool, tmp_path):
    agent, is_saving = UCB1(3, window=300), True

    def record():
        while is_saving:
            agent.record(agent.act(), 0.5)

    recording = pool.submit(record)
    try:
        for _ in range(30):
            agent.save(tmp_path / "a")
            Agent.load(tmp_path / "a").record(0, 1.0)
            pickle.loads(pickle.dumps(agent)).check_state()
    finally:
        is_saving = False
    recording.result()


def large_agents():
    return [(UCB1(3, window=50_000), None), (LinUCB(10, n_features=200), np.ones(200))]


def test_a_read_only_map_of_a_file_becomes_an_agent_of_its_own(tmp_path):
    for agent, obs in large_agents():
        joblib.dump(agent, tmp_path / "a")
        loaded = joblib.load(tmp_path / "a", mmap_mode="r")
        loaded.update(loaded.act(obs), 1.0, {})
        assert (loaded.counts.sum(), agent.counts.sum()) == (1, 0)


@pytest.mark.slow
@pytest.mark.parametrize("through", ["joblib", "dask"])
def test_workers_can_use_an_agent(through):
    def use(agent, obs):
        agent.update(agent.act(obs), 1.0, {})
        return agent

    if through == "joblib":
        agents = joblib.Parallel(2)(joblib.delayed(use)(*each) for each in large_agents())
    else:
        protocol = pytest.importorskip("distributed.protocol")
        sent = (protocol.serialize_bytes(each) for each in large_agents())
        agents = [use(*protocol.deserialize_bytes(each)) for each in sent]
    assert [agent.counts.sum() for agent in agents] == [1, 1]


@pytest.mark.parametrize("kwargs", [{}, {"delay": 2}, {"render_mode": "ansi"}])
def test_an_env_goes_through_joblib(kwargs):
    env, file = gym.make("Bandit-K2-v0", observation="statistics", **kwargs), io.BytesIO()
    env.reset(seed=0)
    for arm in (0, 1, 0):
        env.step(arm)
    joblib.dump(env, file)
    loaded = joblib.load(io.BytesIO(file.getvalue()))
    np.testing.assert_equal(*([each.step(1) for _ in range(5)] for each in (env, loaded)))
