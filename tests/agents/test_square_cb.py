"""SquareCB, over scikit-learn's regressors."""

import pickle
import runpy
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, has_shares, near

import gym_bandits
from gym_bandits.agents import SquareCB
from gym_bandits.agents.square_cb import fits_around
from gym_bandits.experiments import compare, run_seeds, tune
from gym_bandits.worlds import World

pytest.importorskip("sklearn")
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_approximation import RBFSampler
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

RNG = np.random.default_rng(0)


def test_the_default_model_predicts_as_scikit_learn_does():
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from gym_bandits.agents.families.regressors import Fitted

    rng = np.random.default_rng(0)
    x = rng.normal([1.7e9, 0, 5], [1e5, 1, 0], (330, 3))
    y = np.sin(x[:300, 1]) + rng.normal(size=300)
    kernel = Nystroem(gamma=1 / 3, n_components=100, random_state=7)
    model = make_pipeline(StandardScaler(), kernel, Ridge()).fit(x[:300], (y - y.mean()) / y.std())
    ours = Fitted(None, np.column_stack([x[:300], np.zeros(300), y]), False, 7)
    assert ours.predict(x[300:], 2)[:, 0] == pytest.approx(model.predict(x[300:]), abs=1e-7)


class First(BaseEstimator):
    """Predicts the first feature, and notes its calls."""

    fits, predictions = [], []

    def fit(self, x, y):
        First.fits.append(len(y))
        return self

    def predict(self, x):
        First.predictions.append(len(x))
        return x[:, 0]


def test_the_schedule_of_fits():
    assert [fits_around(n) for n in (0, 19, 20, 24, 34)] == [
        (0, 20),
        (0, 20),
        (20, 24),
        (24, 29),
        (29, 35),
    ]


def taught(n=99, **kwargs):
    agent = SquareCB(3, 1, model=First(), shared=True, seed=0, greed=1 / np.sqrt(3), **kwargs)
    for i in range(n):
        agent.record(0, i % 2, [0])
    return agent


def test_the_worked_example():
    agent, rows = taught(), [[1], [0.5], [0]]
    assert agent.probabilities(rows) == pytest.approx(
        chances := [0.798077, 0.125, 0.076923], abs=1e-6
    )
    assert has_shares([agent.act(rows) for _ in range(1000)], chances)
    assert agent.probabilities([[1], [1], [0]]) == pytest.approx([6 / 13, 6 / 13, 1 / 13])
    assert taught(19).probabilities(rows) == pytest.approx([1 / 3] * 3)
    assert taught(floor=0.1).probabilities(rows) == pytest.approx(
        0.1 + 0.7 * np.array(chances), abs=1e-6
    )


def test_a_mask_is_the_same_as_fewer_candidates():
    agent, last = taught(), 1 / (2 + 10 * np.sqrt(2 / 3) * 0.5)
    assert agent.probabilities([[1], [0.5], [0]], [0, 1, 1]) == pytest.approx([0, 1 - last, last])
    assert agent.probabilities([[0.5], [0]]) == pytest.approx([1 - last, last])
    decision = agent.decide([[0.5], [0]])
    assert decision.probability == pytest.approx([1 - last, last][decision.arm])


def loop(agent, env, seed=0, change=lambda reward: reward):
    (obs, info), arms, done = env.reset(seed=seed), [], False
    while not done:
        arms.append(agent.act(obs, info.get("action_mask")))
        obs, reward, done, _, info = env.step(arms[-1])
        agent.update(arms[-1], change(reward), info)
    return arms


def test_no_decision_depends_on_the_rewards_unit():
    env = gym.make("Bandit-Linear-v0", n_arms=3, n_features=2, horizon=60)
    agents = [SquareCB(3, 2, Ridge(), seed=0) for _ in range(2)]
    assert loop(agents[0], env) == loop(agents[1], env, change=lambda reward: 1000 * reward - 7)
    assert agents[1].predict([1, 0]) == pytest.approx(1000 * agents[0].predict([1, 0]) - 7)


def test_late_outcomes_meet_their_own_contexts():
    env = gym.make("Bandit-Linear-v0", weights=[[1], [-2]], sigma=0, delay=7, horizon=60)
    loop(agent := SquareCB(2, 1, Ridge(1e-9), seed=0), env)
    assert agent.predict([3]) == pytest.approx([3, -6])


class Following(World):
    """The context is the last arm, so it cannot be known ahead."""

    n_arms, n_features, default_observation = 3, 1, "context"

    @staticmethod
    def step(state, t, actions, result):
        for run in range(state.n_runs):
            result.rewards[run] = (actions.arms[run] - state.contexts[0, run]) % 3
            result.regret[run] = 2 - result.rewards[run]
            state.contexts[0, run] = actions.arms[run]


@pytest.mark.parametrize(
    ("env_id", "kwargs"),
    [
        ("Bandit-Wheel-v0", {}),
        ("Bandit-Wheel-v0", {"delay": 4, "availability": 0.6}),
        ("Bandit-Candidates-v0", {"delay": 2}),
        ("Following-v0", {}),
    ],
)
@pytest.mark.parametrize("ahead", [2**17, 14])
def test_a_study_plays_as_a_plain_loop_does(env_id, kwargs, ahead, monkeypatch):
    gym_bandits.register("Following-v0", Following)
    monkeypatch.setattr("gym_bandits.run.lookahead._MOST_NUMBERS", ahead)
    factory, kwargs = partial(SquareCB, model=Ridge()), kwargs | {"horizon": 45}
    result = compare(env_id, {"it": factory}, kwargs, 2, keep_decisions=True)["it"]
    env, seeds = gym.make(env_id, **kwargs), run_seeds(0, 1)
    shape = env.observation_space.shape
    agent = factory(env.action_space.n, shape[-1], shared=len(shape) == 2, seed=seeds.agent)
    assert loop(agent, env, seeds.noise) == result.actions[1].tolist()
    assert np.ptp(result.log(1).probabilities[30:]) > 0.1


def test_a_study_predicts_once_between_two_fits():
    First.fits.clear(), First.predictions.clear()
    compare("Bandit-ArmFeatures-v0", {"it": partial(SquareCB, model=First)}, n_runs=1, horizon=40)
    assert (First.fits, First.predictions) == ([20, 24, 29, 35], [40, 50, 60, 50])


@pytest.mark.parametrize(
    ("env", "kwargs"),
    [
        (lambda: gym.Wrapper(gym.make("Bandit-Wheel-v0", horizon=30, delay=1)), {}),
        ("ClinicalTrial-Inpatient-v0", {"n_patients": 60}),
        ("Bandit-Replay-v0", {"horizon": 150}),
        ("Bandit-K2-v0", {"delta": 0.2, "horizon": 60, "sigma": 0.3}),
    ],
)
def test_it_plays_any_env_whose_action_is_an_arm(env, kwargs):
    spec = "square-cb:model=sklearn.linear_model.Ridge"
    agents = {
        "spec": spec,
        "made": lambda n_arms, n_features, seed: SquareCB(n_arms, n_features, Ridge(), seed=seed),
    }
    study = compare(
        env, agents, kwargs | ({"observation": "context"} if isinstance(env, str) else {}), 2
    )
    assert np.array_equal(study["spec"].total_reward, study["made"].total_reward)


@pytest.mark.parametrize(
    "model",
    [None, KNeighborsRegressor(), ExtraTreesRegressor(2), make_pipeline(RBFSampler(), Ridge())],
)
def test_any_model_repeats_and_pickles_but_is_not_saved(model, tmp_path):
    env = gym.make("Bandit-Wheel-v0", horizon=26)
    agent, again = (SquareCB(5, 2, model, seed=0) for _ in range(2))
    assert loop(agent, env) == loop(again, env)
    other = pickle.loads(pickle.dumps(agent))
    assert loop(agent, gym.make("Bandit-Wheel-v0", horizon=5)) == loop(
        other, gym.make("Bandit-Wheel-v0", horizon=5)
    )
    assert np.array_equal(agent.predict([0.1, 0.2]), other.predict([0.1, 0.2]))
    with pytest.raises(ValueError, match="its models are Python objects"):
        agent.save(tmp_path / "a.json")


def test_a_reset_forgets_the_models():
    agent = SquareCB(2, 1, Ridge(1e-9))
    for sign in (1, -1):
        agent.reset()
        for x in RNG.normal(size=20):
            agent.record(0, sign * x, [x])
        assert agent.predict([1])[0] == pytest.approx(sign)


def test_a_bad_model_is_named(monkeypatch):
    for model in (LogisticRegression(), "ridge", 3, RBFSampler()):
        with pytest.raises(ValueError, match="model must be a regressor"):
            SquareCB(2, 1, model)
    with pytest.raises(ValueError, match="'alpha' parameter of Ridge"):
        compare("Bandit-Wheel-v0", {"it": partial(SquareCB, model=Ridge(-1))}, n_runs=1, horizon=25)
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    with pytest.raises(ImportError, match=r"gymnasium-bandits\[sklearn\]"):
        compare("Bandit-Wheel-v0", "square-cb")


def test_it_can_be_tuned():
    agents = {"it": partial(SquareCB, model=Ridge())}
    study = tune(
        "Bandit-Linear-v0",
        agents,
        {"greed": [0, 10]},
        {"horizon": 60, "n_arms": 2, "n_features": 1},
        4,
    )
    assert study.choice("it").parameters == {"greed": 10}


class Neighbours(KNeighborsRegressor):
    def fit(self, x, y):
        self.n_neighbors = min(10, len(y))
        return super().fit(x, y)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "agent", "regret"),
    [  # from an independent simulation
        ("Products-v0", "uniform", (567, 1)),
        ("Products-v0", "lin-ucb", (347, 4)),
        ("Products-v0", partial(SquareCB, model=KernelRidge(kernel="rbf")), (135.5, 2.2)),
        ("Products-v0", partial(SquareCB, model=Neighbours()), (224.5, 2.7)),
    ],
)
def test_the_reference_regrets(env, agent, regret):
    runpy.run_path(str(ROOT / "examples" / "products.py"))
    n_runs = 200 if isinstance(agent, str) else 20
    assert near(compare(env, {"it": agent}, n_runs=n_runs)["it"].total_regret, *regret)


def test_a_spec_resumes_unless_its_model_is_a_users(tmp_path, monkeypatch):
    monkeypatch.setattr(pickle, "First", First, raising=False)
    for folder, model in (("ours", "sklearn.linear_model.Ridge"), ("users", "pickle.First")):
        compare(
            "Bandit-Wheel-v0",
            f"square-cb:model={model}",
            None,
            1,
            horizon=5,
            checkpoint=tmp_path / folder,
        )
        assert bool(list(tmp_path.glob(f"{folder}/*/*.npz"))) == (folder == "ours")
