"""The contextual agents."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from helpers import has_shares, near, real_data
from hypothesis import given
from hypothesis import strategies as st

from gym_bandits.agents import Agent, LinEpsilonGreedy, LinThompson, LinUCB, LogisticUCB
from gym_bandits.core.rules import forced
from gym_bandits.experiments import compare
from gym_bandits.stats.factors import trace

LINEAR = "Bandit-Linear-v0"
SINES = np.sin(np.outer(np.arange(1, 11), np.arange(1, 11)))


def ridge(rows, rewards, x, penalty=1.0):
    """The prediction and the width, by a direct solution."""
    rows = np.reshape(rows, (-1, len(x)))
    solved = np.linalg.solve(penalty * np.eye(len(x)) + rows.T @ rows, x)
    return solved @ rows.T @ rewards, np.sqrt(solved @ x)


@given(st.integers(0, 10**6), st.integers(1, 22), st.floats(0.01, 100))
def test_the_model_is_a_ridge_regression(seed, d, penalty):
    rng, agent = np.random.default_rng(seed), LinUCB(2, d, alpha=2, ridge=penalty, intercept=False)
    rows, rewards, x = rng.normal(size=(9, d)), rng.normal(size=9), rng.normal(size=d)
    for row, reward in zip(rows, rewards, strict=True):
        agent.record(1, reward, row)
    mean, width = ridge(rows, rewards, x, penalty)
    assert agent.indices(x) == pytest.approx([2 * np.sqrt(x @ x / penalty), mean + 2 * width])


@pytest.mark.parametrize("cls", [LinUCB, LinThompson, LinEpsilonGreedy, LogisticUCB])
@pytest.mark.parametrize(("d", "shared"), [(14, False), (14, True), (3, True)])
def test_skipping_widths_changes_no_choice_and_no_model(cls, d, shared):
    """A weak ridge makes widths matter, and a strong signal lets many be skipped."""
    rng, options = np.random.default_rng(0), {"shared": shared, "ridge": 0.5, "seed": 0}
    options |= {LinEpsilonGreedy: {"epsilon": 0}, LinThompson: {"scale": 2}}.get(cls, {})
    agent, twin, n_skipped = cls(5, d, **options), cls(5, d, **options), 0
    truth = rng.normal(size=(1 if shared else 5, d))
    for t in range(70):
        x = rng.normal(size=(5, d) if shared else d) * (rng.random(d) < 0.4) / 3
        x *= rng.choice([0.1, 1, 3], (5, 1)) if shared else 1
        mask = np.arange(5) != rng.integers(5)
        best, widths = np.where(mask, agent.indices(x), -np.inf), agent.predict(x)[1]
        assert best[agent.act(x, mask)] == best.max()
        n_skipped += np.sum(agent.state.widths[mask] == 0)
        if t % 2:
            assert np.array_equal(agent.widths, widths)
        arm = rng.integers(5)  # often one that was skipped
        mean = (truth * x).sum(axis=1)[arm]
        reward = 1.0 * (mean > 0) if agent.bounded else 10 * mean
        agent.update(arm, reward, {})
        twin.record(arm, reward, x)
    assert np.array_equal(agent.weights, twin.weights)
    assert n_skipped > 10 or agent.bounded


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_the_trace_is_that_of_the_covariance(seed, d):
    agent, rows = LinUCB(2, d, intercept=False), np.random.default_rng(seed).normal(size=(6, d))
    for row in rows:
        agent.record(0, 1.0, row)
    found = trace(agent.state.factors[0, 0], agent.state.variances[0, 0], d)
    assert found == pytest.approx(np.trace(np.linalg.inv(np.eye(d) + rows.T @ rows)))


@pytest.mark.parametrize("d", [3, 7, 12, 21])
def test_each_size_has_the_same_bits_in_both_tiers(d):
    def play(tier):
        with forced(tier):
            agent, rng = LinUCB(3, d, n_runs=2, seed=0, intercept=False), np.random.default_rng(0)
            for _ in range(12):
                x = rng.normal(size=(2, d)) * (rng.random(d) < 0.5)
                agent.update(agent.act(x), x.sum(axis=1), {})
            return agent.weights, agent.factors, agent.indices(x)

    assert all(map(np.array_equal, play("python"), play("compiled")))


def test_a_context_that_was_acted_on_can_be_learnt_several_times():
    agent, x = LinUCB(2, 3, intercept=False), np.array([1.0, 0.0, 2.0])
    agent.act(x)
    for reward in (1, 3, 2):
        agent.record(0, reward, x)
    mean, width = ridge([x] * 3, [1, 3, 2], x)
    assert np.transpose(agent.predict(x))[0] == pytest.approx([mean, width])


@pytest.mark.parametrize("delay", [0, 3, 99])
@pytest.mark.parametrize("how", ["native", "sync"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_each_outcome_is_credited_to_its_own_context(delay, how, mode):
    arguments = {"weights": SINES[:3, :4], "sigma": 0, "horizon": 12, "delay": delay}
    if how == "native":
        envs = gym.make_vec(LINEAR, 2, autoreset_mode=mode, **arguments)
    else:
        envs = gym.make_vec(LINEAR, 2, "sync", {"autoreset_mode": mode}, **arguments)
    agent, seen, done = LinUCB(3, 4, n_runs=2, seed=0, intercept=False), [], [False]
    obs, _ = envs.reset(seed=0)
    for _ in range(25 if mode == "NextStep" else 24):
        agent.act(-obs)  # only the step's last decision counts
        arms = agent.act(obs)
        agent.probabilities(-obs)  # asking changes nothing
        if mode == "SameStep" or not done[0]:
            seen.append((arms[1], obs[1]))
        obs, rewards, done, _, info = envs.step(arms)
        agent.update(arms, rewards, info)
    for arm in range(3):
        rows = np.reshape([x for pulled, x in seen if pulled == arm], (-1, 4))
        expected = ridge(rows, rows @ SINES[arm, :4], np.ones(4))
        assert np.array(agent.predict(np.ones((2, 4))))[:, 1, arm] == pytest.approx(expected)


def test_an_arm_drawn_from_the_probabilities_is_credited_to_their_observation():
    agent = LinUCB(2, 2, intercept=False)
    agent.probabilities([0.0, 3.0])
    agent.update(0, 1.0, {})
    assert agent.predict([0.0, 3.0])[0] == pytest.approx([0.9, 0])


@pytest.mark.parametrize("cls", [LinUCB, LinThompson, LinEpsilonGreedy])
@pytest.mark.slow
def test_acting_follows_the_probabilities_for_a_context_and_survives_saving(cls, tmp_path):
    n, agent = 10_000, cls(3, 2, floor=0.05, n_runs=10_000, seed=0)
    for arm, reward, x in [(0, 0.3, [1, 0]), (1, 0.4, [1, 1]), (2, 0.1, [0, 1])]:
        agent.record(np.full(n, arm), np.full(n, reward), np.tile(x, (n, 1)))
    obs = np.tile([1.0, 0.2], (n, 1))
    agent.save(tmp_path / "agent.json")
    assert has_shares(arms := agent.act(obs), agent.probabilities(obs)[0])
    assert np.array_equal(Agent.load(tmp_path / "agent.json").act(obs), arms)


@pytest.mark.parametrize("bad", [None, [1.0], [1.0, np.nan], ["a", "b"]])
def test_a_bad_observation_is_named(bad):
    with pytest.raises(ValueError, match="observation must"):
        LinUCB(2, 2).act(bad)


def test_a_column_of_unix_times():
    rng, agent = np.random.default_rng(0), LinUCB(2, 3, intercept=False)
    rows = np.column_stack([1.7e9 + 60 * np.arange(3000), np.ones(3000), rng.normal(size=3000)])
    for row in rows:
        agent.record(0, 0.5 + row[2], row)
    means, widths = agent.predict(rows[-1])
    q = np.linalg.qr(np.vstack([rows, np.eye(3)]))[0]
    assert means[0] == pytest.approx(0.5 + rows[-1, 2], abs=1e-2)
    assert widths[0] == pytest.approx(np.linalg.norm(q[2999]), rel=1e-8)


@pytest.mark.parametrize(
    ("spec", "regret", "error"),
    [
        ("lin-ucb", 149.0, 0.4),
        ("lin-thompson:scale=0.5", 229.6, 0.5),
        ("lin-thompson:scale=1", 356.8, 0.6),
        ("lin-epsilon-greedy:epsilon=0", 254.7, 1.4),
    ],
)
def test_the_linear_problem_against_an_independent_simulation(spec, regret, error):
    assert near(compare(LINEAR, spec, {"weights": SINES}, 500)[spec].total_regret, regret, error)


def test_mushrooms():
    known = {
        "lin-ucb": (48.1, 0.7),
        "lin-thompson": (44.2, 1.3),
        "lin-epsilon-greedy:epsilon=0": (24.8, 1.1),
    }
    table = {"table": real_data("mushroom.csv"), "label": "class"}
    results = compare("Bandit-Table-v0", list(known), table, 40)
    assert "117 features" in results.config.note
    assert all(near(results[spec].total_regret, *known[spec]) for spec in known)


def test_the_exact_model_of_logged_decisions_on_mushrooms():
    contexts = pd.get_dummies(
        pd.read_csv(real_data("mushroom.csv")).drop(columns="class")
    ).to_numpy(float)
    agent = LinUCB(2, 117, intercept=False)
    for logged in pd.read_csv(real_data("mushroom_log.csv"))[:1000].itertuples():
        agent.record(logged.action, logged.reward, contexts[logged.row])
    expected = [[0.931242181, -0.328265005], [3.488595767, 3.536366520]]
    assert np.array(agent.predict(contexts[-1])) == pytest.approx(np.array(expected), abs=1e-8)


def test_an_intercept_is_a_last_feature_of_one():
    agent, twin = LinUCB(2, 3, ridge=2), LinUCB(2, 4, ridge=2, intercept=False)
    for t, x in enumerate(np.random.default_rng(0).normal(size=(20, 3))):
        agent.record(t % 2, x.sum() + 5, x)
        twin.record(t % 2, x.sum() + 5, [*x, 1])
    assert np.allclose(agent.predict([1, 2, 3]), twin.predict([1, 2, 3, 1]), rtol=1e-12)
    assert LinUCB(2, 3, ridge=4, prior_intercept=7).predict([1, 2, 3])[0] == pytest.approx(7)
