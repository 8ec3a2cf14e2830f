"""Agents outside any env."""

import json
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, episode, has_shares, stored, taught

from gym_bandits.agents import AGENTS, UCB1, Agent, EpsilonGreedy, Pursuit, ThompsonBeta, UCB1Tuned
from gym_bandits.kernels import Array


@pytest.mark.parametrize("cls", AGENTS.values(), ids=AGENTS)
@pytest.mark.parametrize("n_runs", [None, 3])
def test_a_loaded_agent_goes_on_exactly_as_before(cls, n_runs, tmp_path):
    def play(agent, horizon):
        kwargs = {"n_arms": agent.n_arms, "horizon": horizon}
        make = gym.make if n_runs is None else lambda i, **kw: gym.make_vec(i, n_runs, **kw)
        return episode(make("Bandit-Bernoulli-v0", **kwargs), agent)[0]

    agent = cls(
        2 if cls.name == "bayes-optimal" else 6, floor=0.01, n_runs=n_runs
    )  # an unseeded agent too
    play(agent, 4)
    agent.save(tmp_path / "agent.json")
    loaded = Agent.load(tmp_path / "agent.json")
    assert type(loaded) is cls
    assert np.array_equal(loaded.probabilities(), agent.probabilities())
    assert np.array_equal(play(loaded, 100), play(agent, 100))


def test_counts_are_the_same_as_single_outcomes():
    singly, together = UCB1Tuned(2), UCB1Tuned(2)
    for arm, reward in [(0, 1), (0, 0), (0, 1), (1, 0)]:
        singly.record(arm, reward)
    together.record_counts([3, 1], [2, 0])
    assert together.variances == pytest.approx(singly.variances)
    assert together.indices() == pytest.approx(singly.indices())


@pytest.mark.parametrize(("counts", "sums"), [([3, 1], [4, 0]), ([-1, 1], [0, 0]), ([3], [1])])
def test_impossible_counts(counts, sums):
    with pytest.raises(ValueError, match=r"must be|more conversions than visitors"):
        ThompsonBeta(2).record_counts(counts, sums)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 5}, "format version 5.*upgrade"),
        ({"format": "other"}, "not a saved"),
        ({"agent": "magic"}, "'magic'"),
        ({"state": {}}, "not a whole saved agent"),
        ({"n_arms": 3}, r"shape \(3, 1\)"),
        ({"state": {"counts": [[1], [0]], "sums": [[2], [0]], "means": [[2], [0]]}}, "impossible"),
    ],
)
def test_a_damaged_file(change, message, tmp_path):
    path = tmp_path / "agent.json"
    ThompsonBeta(2).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        Agent.load(path)


def test_loading_as_another_class_is_refused(tmp_path):
    ThompsonBeta(2).save(tmp_path / "agent.json")
    with pytest.raises(ValueError, match="holds thompson, not ucb1"):
        UCB1.load(tmp_path / "agent.json")


def next_actions(agent):
    kwargs = {"n_arms": agent.n_arms, "horizon": 100}
    make = gym.make if agent.n_runs is None else lambda i, **kw: gym.make_vec(i, agent.n_runs, **kw)
    return "".join(map(str, episode(make("Bandit-Bernoulli-v0", **kwargs), agent)[0].ravel()))


@pytest.mark.parametrize("old", stored("next_actions.json"), ids=lambda old: old["file"])
def test_agents_of_format_1_go_on_as_they_did(old, tmp_path):
    agent = Agent.load(ROOT / "tests/stored/agents-1" / old["file"])
    error = 1e-9 if "thompson" in agent.name else 1e-12  # theirs come from numerical integration
    assert agent.probabilities() == pytest.approx(np.array(old["probabilities"]), abs=error)
    agent.save(tmp_path / "agent.json")
    actions = next_actions(agent)
    assert next_actions(Agent.load(tmp_path / "agent.json")) == actions
    assert actions == old["actions"] or agent.name == "thompson"  # its draws are new


@pytest.mark.parametrize(("file", "arms"), stored("next_actions-2.json").items())
def test_agents_of_format_2_go_on_as_they_did(file, arms, tmp_path):
    Agent.load(ROOT / "tests/stored/agents-2" / file).save(tmp_path / file)
    agent = Agent.load(tmp_path / file)
    for t, expected in enumerate(arms, start=30):
        arm = agent.act(np.array([1.0, t % 3 - 1]) if file.startswith("lin") else None)
        assert np.array_equal(arm, expected)
        agent.update(arm, 1.0 * ((t * 7 + arm * 3) % 5 < 2 + arm), {})


@pytest.mark.parametrize(("file", "old"), stored("next_actions-3.json").items())
def test_agents_of_format_3_go_on_as_they_did_and_give_each_key_its_arm(file, old, tmp_path):
    Agent.load(ROOT / "tests/stored/agents-3" / file).save(tmp_path / file)
    agent = Agent.load(tmp_path / file)
    if agent.name == "t3c":  # its draws are new, but come from the same distribution
        arms = [agent.decide(key=f"visitor {key}").arm for key in range(2000)]
        assert has_shares(list(map(agent.names.index, arms)), agent.probabilities())
        assert all(agent.probabilities()[int(arm)] > 0 for arm in old["keyed"])
        return
    for key, arm in enumerate(old["keyed"]):
        assert agent.decide(key=f"visitor {key}").arm == agent.names[int(arm)]
    for t, expected in enumerate(old["next"], start=30):
        arm = agent.act()
        assert arm == int(expected)
        agent.update(arm, old["scale"] * ((t * 7 + arm * 3) % 5 < 2 + arm), {})


@pytest.mark.parametrize(("file", "old"), stored("next_actions-4.json").items())
def test_agents_of_format_4_go_on_as_they_did_and_give_each_key_its_arm(file, old):
    assert go_on(Agent.load(ROOT / "tests/stored/agents-4" / file)) == old


def go_on(agent, steps=range(30, 50)):
    """The arms that some keys get, and then those of further steps."""

    def obs(t):
        shape = (agent.n_arms, 2) if getattr(agent, "shared", False) else 2
        return np.sin(t * np.arange(1, np.prod(shape) + 1)).reshape(shape) if has_context else None

    has_context, arms = agent.observation == "context", []
    for key in range(0 if agent.unfit_for_keys else 10):
        arms.append(agent.names.index(agent.decide(obs(key), key=key).arm))
    for t in steps:
        arms.append(arm := agent.act(obs(t)))
        agent.update(arm, 1.0 * ((t * 7 + arm * 3) % 5 < 2 + arm), {})
    return "".join(map(str, arms))


def test_a_file_of_format_3_whose_sum_was_rounded_past_its_count_opens():
    agent = Agent.load(ROOT / "tests/stored/rounded-sums-3.json")
    assert agent.counts == pytest.approx([0.4253543, 2.715819])
    assert agent.sums.tolist() == [agent.counts[0], 0]


def test_an_agent_that_would_not_load_replaces_no_file(tmp_path):
    (agent := ThompsonBeta(2)).save(tmp_path / "a")
    agent.state.sums[0] = 5
    with pytest.raises(ValueError, match="was not saved, since it would not load"):
        agent.save(tmp_path / "a")
    assert Agent.load(tmp_path / "a").sums.tolist() == [0, 0]


def test_a_window_of_format_2_with_several_arms_in_a_step():
    agent = Agent.load(ROOT / "tests/stored/window-of-groups-2.json")
    left = []
    for _ in range(3):
        agent.record_counts([0, 0, 0], [0, 0, 0])
        left.append(agent.counts.tolist())
    assert left == [[3, 4, 5], [0, 4, 5], [0, 0, 0]]


def test_arms_that_a_discount_has_long_forgotten_are_loaded_as_they_were(tmp_path):
    agent = taught(UCB1(3, discount=0.5), [(2, 1.0), (1, 0.0), *[(0, 0.5)] * 800])
    agent.save(tmp_path / "a")
    assert agent.probabilities().tolist() == [0, 0, 1]
    assert Agent.load(tmp_path / "a").indices().tolist() == agent.indices().tolist()


@pytest.mark.parametrize(("column", "value"), [(0, 9), (0, 0.5), (0, 2), (1, 1), (1, 7), (2, 2)])
def test_an_edited_window_is_refused(column, value, tmp_path):
    agent = taught(UCB1(3, window=4), [(0, 1.0), (1, 0.0), (2, 1.0)])
    recent = agent.state.recent.copy()
    recent[0, column] = value
    with pytest.raises(ValueError, match="window is impossible"):
        edited(agent, tmp_path / "a", recent=recent.tolist())


def edited(agent, path, **state):
    agent.save(path)
    saved = json.loads(path.read_text())
    path.write_text(json.dumps(saved | {"state": saved["state"] | state}))
    return Agent.load(path)


def test_derived_values_follow_an_edited_file(tmp_path):
    loaded = edited(UCB1(2), tmp_path / "a", counts=[[4], [2]], sums=[[1], [2]], means=[[9], [9]])
    twin = UCB1(2)
    twin.record_counts([4, 2], [1, 2])
    assert (loaded.means.tolist(), loaded.indices().tolist()) == (
        [0.25, 1],
        twin.indices().tolist(),
    )


@pytest.mark.parametrize(
    ("cls", "state"),
    [
        (UCB1, {"counts": [[0.5], [0], [0]]}),
        (UCB1, {"counts": [[-1], [0], [0]]}),
        (UCB1, {"counts": [["inf"], [0], [0]]}),
        (UCB1, {"sums": [[1], [0], [0]]}),
        (UCB1, {"sums": [[None], [0], [0]]}),
        (UCB1Tuned, {"deviations": [[-1], [0], [0]]}),
        (Pursuit, {"policy": [[-1], [5], [0]]}),
        (Pursuit, {"policy": [[0.5], [0.5], [0.5]]}),
    ],
)
def test_impossible_state_is_refused(cls, state, tmp_path):
    with pytest.raises(ValueError, match="impossible"):
        edited(cls(3), tmp_path / "a", **state)


def test_a_numpy_parameter_is_saved(tmp_path):
    agent = EpsilonGreedy(2)
    agent.epsilon = np.float32(0.1)
    agent.save(tmp_path / "a")
    assert Agent.load(tmp_path / "a").epsilon == float(np.float32(0.1))


def test_a_subclass_keeps_its_declared_state_and_its_parents_parameters(tmp_path):
    class Mine(UCB1, name="mine"):
        streaks = Array("n_arms", dtype=np.int64)
        worst = Array(start=np.inf)

        def __init__(self, n_arms, **common):
            super().__init__(n_arms, **common)

    agent = Mine(2, scale=3)
    agent.state.streaks[:, 0] = [2**60 + 1, -4]
    agent.save(tmp_path / "a")
    loaded = Agent.load(tmp_path / "a")
    assert (loaded.scale, loaded.streaks.tolist(), loaded.worst) == (3, [2**60 + 1, -4], np.inf)


def test_undeclared_state_is_refused_at_saving(tmp_path):
    class Mine(UCB1, name="mine"):
        def __init__(self, n_arms, **common):
            super().__init__(n_arms, **common)
            self.streaks = np.zeros(n_arms, dtype=int)

    with pytest.raises(ValueError, match="keeps streaks outside its declared"):
        Mine(2).save(tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_threads_save_and_load_one_file(tmp_path):
    agent = UCB1(50, n_runs=20)

    def save_and_load(_):
        agent.save(tmp_path / "a")
        return Agent.load(tmp_path / "a").n_arms

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(save_and_load, range(100))) == [50] * 100
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
