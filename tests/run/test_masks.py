"""Action masks in envs and in studies."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from helpers import as_in_a_study, has_shares, near

import gym_bandits
from gym_bandits.agents import AGENTS, UCB1, Agent, Exp3, Gradient, IndexAgent
from gym_bandits.core.rules import forced
from gym_bandits.experiments import compare, run_seeds
from gym_bandits.run.env_lookup import env_config
from gym_bandits.worlds import World

ID, RATES = "Bandit-Bernoulli-v0", np.array([0.9, 0.8, 0.7, 0.6, 0.5])
HALF = {"means": RATES, "availability": 0.5}


def test_the_mask_check():
    """The figures are from an independent simulation."""
    results = compare(ID, ["thompson", "ucb1"], HALF, horizon=2000)
    assert near(results["thompson"].total_regret, 14.34, 0.16)
    assert near(results["ucb1"].total_regret, 22.98, 0.19)


@pytest.mark.parametrize(("p", "q"), [(0.02, 0.02), (0.6, 0.3), (1, 0.5)])
def test_arms_are_offered_independently_given_that_one_is(p, q):
    envs = gym.make_vec(ID, 4000, n_arms=2, availability=[p, q])
    first = envs.reset(seed=0)[1]["action_mask"]
    second = envs.step(first.argmax(axis=1))[4]["action_mask"]
    chances = np.array([0, p * (1 - q), q * (1 - p), p * q]) / (1 - (1 - p) * (1 - q))
    assert has_shares(first @ [4, 8] + second @ [1, 2], np.outer(chances, chances).ravel())
    assert np.array_equal(second, envs.action_masks())


@pytest.mark.parametrize("env_id", [ID, "Bandit-Linear-v0", "Bandit-Dependent-v0"])
def test_an_arm_that_is_not_offered_is_refused_and_changes_nothing(env_id):
    env = gym.make(env_id, availability=0.3, horizon=20)
    _, info = env.reset(seed=0)
    for _ in range(20):
        twin, mask = pickle.loads(pickle.dumps(env)), info["action_mask"]
        assert np.array_equal(mask, env.unwrapped.action_masks())
        for arm in np.flatnonzero(mask == 0).tolist():
            with pytest.raises(ValueError, match=f"action {arm} is not offered"):
                env.unwrapped.step(arm)
        arm = env.action_space.sample(mask)
        step = *_, info = env.step(arm)
        np.testing.assert_equal(step, twin.step(arm))


@pytest.mark.parametrize("name", sorted(set(AGENTS) - {"bayes-optimal"}))
@pytest.mark.parametrize("delay", [0, 3])
def test_every_agent_plays_the_same_in_a_study_and_in_a_loop_with_saving(name, delay, tmp_path):
    kwargs, cls, seeds = HALF | {"horizon": 60, "delay": delay}, AGENTS[name], run_seeds(0, 1)
    result = compare(ID, {name: f"{name}:floor=0.02"}, kwargs, 2)[name]
    agent = as_in_a_study(cls, env_config(ID, kwargs), seed=seeds.agent, floor=0.02)
    env, regret = gym.make(ID, **kwargs), 0
    obs, info = env.reset(seed=seeds.noise)
    for t in range(60):
        arm = agent.act(obs, action_mask=info["action_mask"])
        regret += RATES[info["action_mask"] == 1].max() - RATES[arm]
        if t == 30:
            agent.save(tmp_path / "a")
            agent = Agent.load(tmp_path / "a")
        obs, reward, _, _, info = env.step(arm)
        agent.update(arm, reward, info)
    assert result.total_regret[1] == pytest.approx(regret)
    assert np.array_equal(agent.counts, result.pulls_per_arm[1])


@pytest.mark.slow
def test_masks_that_allow_everything_change_nothing_and_tiers_agree():
    specs = [
        *sorted(set(AGENTS) - {"bayes-optimal", "gittins"}),
        "ucb1:window=9",
        "kl-ucb:discount=0.9",
    ]

    def rewards(tier, **kwargs):
        with forced(tier):
            results = compare(ID, specs, {"n_arms": 4, "horizon": 40, **kwargs}, 3)
        return {spec: result.total_reward.tolist() for spec, result in results.items()}

    assert rewards("python") == rewards("python", availability=1)
    assert rewards("python", availability=0.6) == rewards("compiled", availability=0.6)


def test_ties_among_many_arms_are_broken_evenly_among_the_allowed_ones():
    class Hopeless(IndexAgent):
        @staticmethod
        def index(state, arm, run):
            return -np.inf

    mask = np.isin(np.arange(200), [61, 62, 190])
    for cls in (UCB1, Hopeless):
        assert has_shares(cls(200, n_runs=2000, seed=0).act(action_mask=mask), mask / 3)


@pytest.mark.parametrize("how", ["update", "decision", "record"])
def test_preferences_are_learnt_among_the_arms_that_were_offered(how):
    def learnt(agent):
        mask = [1, 1, 0]
        if how == "decision":
            decision = agent.decide(action_mask=mask)
            agent.act()
            agent.record(decision, 1.0)
            return decision.arm, agent.preferences
        arm = agent.act(action_mask=mask)
        agent.update(arm, 1.0, {}) if how == "update" else agent.record(arm, 1.0)
        return arm, agent.preferences

    arm, preferences = learnt(Exp3(3, gamma=0.3))
    assert preferences[[arm, 1 - arm, 2]] == pytest.approx([0.2, 0, 0.1])
    arm, preferences = learnt(Gradient(3, alpha=1, baseline=False))
    assert preferences[[arm, 1 - arm, 2]] == pytest.approx([0.5, -0.5, 0])


def test_a_late_outcome_is_learnt_with_the_mask_of_its_decision():
    env, agent = gym.make(ID, means=[1, 1, 1], delay=1), Gradient(3, alpha=1, baseline=False)
    obs, _ = env.reset(seed=0)
    for mask in ([1, 1, 0], [0, 0, 1]):
        arm = agent.act(obs, mask)
        obs, reward, _, _, info = env.step(arm)
        agent.update(arm, reward, info)
    assert abs(agent.preferences).tolist() == [0.5, 0.5, 0]


class Shelf(gym.Env):
    """The best product is in stock half of the time. Actions start at 5."""

    action_space, observation_space = gym.spaces.Discrete(3, start=5), gym.spaces.Discrete(1)

    def __init__(self, convention):
        self.convention = convention
        if convention == "method":
            self.action_masks = lambda: self.mask.astype(bool).tolist()
        if convention == "observation":
            self.observation_space = gym.spaces.Dict(action_mask=gym.spaces.MultiBinary(3))

    def show(self):
        shown = {"action_mask": self.mask}
        return (
            shown if self.convention == "observation" else 0,
            shown if self.convention == "info" else {},
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.mask = np.int8([1, 1, self.np_random.integers(2)])
        return self.show()

    def step(self, action):
        assert self.mask[action - 5]
        is_over = self.np_random.random() < 0.3
        self.mask = np.int8([1, 1, self.np_random.integers(2)]) * (not is_over)
        observation, info = self.show()
        return observation, (action - 5) / 2, is_over, False, info


class Last:
    def __init__(self, n_arms, seed):
        pass

    def act(self, obs, action_mask):
        return int(np.flatnonzero(action_mask)[-1])

    def update(self, arm, reward, info):
        pass


@pytest.mark.parametrize("convention", ["method", "info", "observation"])
def test_another_packages_masks_are_obeyed(convention):
    agents, kwargs = ["uniform", "exp3", Last], {"convention": convention}
    results = compare(Shelf, agents, kwargs, 20, horizon=60, expected_rewards=[0, 0.5, 1])
    assert not results["Last"].total_regret.any()
    assert near(results["uniform"].total_regret, 60 * (0.25 + 0.5) / 2)


def test_our_env_keeps_its_masks_and_regret_under_wrappers():
    kwargs, agents = HALF | {"horizon": 50, "delay": 2}, ["ucb1", Last]
    wrapped = compare(lambda: gym.Wrapper(gym.make(ID, **kwargs)), agents, n_runs=3)
    for label, result in compare(ID, agents, kwargs, 3).items():
        assert wrapped[label].total_regret == pytest.approx(result.total_regret)


def test_a_wrappers_own_mask_sets_the_best_arm():
    class WithoutTheBest(gym.Wrapper):
        def action_masks(self):
            return [0, 1, 1, 1, 1]

    results = compare(
        lambda: WithoutTheBest(gym.make(ID, means=RATES)), [Last], n_runs=2, horizon=10
    )
    assert results["Last"].total_regret == pytest.approx(10 * (0.8 - 0.5))


def test_what_cannot_obey_a_mask_is_refused_by_name():
    class Blind(Last):
        def act(self, obs):
            return 0

    class Careless(Last):
        def act(self, obs, action_mask):
            return 0

    class OwnStep(World):
        n_arms = 2

        @staticmethod
        def step(state, t, actions, result):
            result.regret[:] = 0

    with pytest.raises(ValueError, match=r"Blind needs the method act\(self, obs, action_mask\)"):
        compare(ID, [Blind], HALF, 2)
    with pytest.raises(ValueError, match="action 0 is not offered"):
        compare(ID, [Careless], HALF, 2)
    gym_bandits.register("OwnStep-v0", OwnStep)
    with pytest.raises(ValueError, match="OwnStep cannot take availability"):
        gym.make("OwnStep-v0", availability=0.5)
    for env_id in ("ABTest-Batched-v0", "ClinicalTrial-Inpatient-v0"):
        with pytest.raises(ValueError, match="no parameter 'availability'"):
            compare(env_id, env_kwargs={"availability": 0.5})
