"""Real, small SB3 models."""

import json
import random
import tempfile

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import episode, near, python

from gym_bandits.experiments import compare, identify, run_seeds

pytest.importorskip("stable_baselines3")

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from gym_bandits.sb3 import MetaAgent, OnlineAgent, SB3VecEnv, online, train

pytestmark = pytest.mark.slow
ID, TRIAL, BERNOULLI = "Bandit-K10-v0", "ClinicalTrial-Inpatient-v0", "Bandit-Bernoulli-v0"
ONLINE = ["ppo", "a2c", "dqn", "recurrent-ppo", "maskable-ppo"]
FIVE = {"n_arms": 5, "horizon": 100}


@pytest.mark.parametrize(
    ("spec", "most", "n_runs"),
    [("ppo", 30, 8), ("a2c", 30, 8), ("dqn", 45, 30)],
)
def test_default_specs_learn_within_the_horizon(spec, most, n_runs):
    """Random play has 408. DQN needs more runs, as it now and then never meets the best arm."""
    regret = compare(ID, spec, n_runs=n_runs, seed=11)[spec].estimate()
    assert regret.mean < most


@pytest.mark.parametrize("spec", ONLINE)
def test_default_specs_cope_with_delay(spec):
    results = compare(TRIAL, [spec, "uniform"], n_runs=4)
    gain = results.difference(spec, "uniform", "total_reward")
    assert gain.mean > 4 * gain.error


def test_the_librarys_defaults_never_update_within_the_horizon():
    results = compare(ID, ["ppo:defaults=sb3", "uniform"], {"horizon": 300}, n_runs=8)
    assert near(results.difference("ppo:defaults=sb3", "uniform"), 0)


def test_exactly_the_runs_own_pulls_count():
    seeds = run_seeds(0, 1)
    env = gym.wrappers.RecordEpisodeStatistics(gym.make(ID, horizon=53, instance=seeds.instance))
    reset = env.reset
    env.reset = lambda **_: reset(seed=seeds.noise)
    agent = OnlineAgent(10, seeds.agent, "ppo")
    agent.play(env)
    assert agent.model.num_timesteps == 53
    assert (
        compare(ID, "ppo", {"horizon": 53}, n_runs=2)["ppo"].total_reward[1] == env.return_queue[0]
    )


def test_arguments_reach_the_model():
    agent = OnlineAgent(2, 0, "ppo", reward="env", n_steps=8, net_arch=[3], ent_coef=0.5)
    agent.play(gym.make(TRIAL, n_patients=20))
    model = agent.model
    assert (model.n_steps, model.batch_size, model.ent_coef, model.policy.net_arch) == (
        8,
        8,
        0.5,
        [3],
    )
    assert model.gamma > 0


def test_a_users_own_classes():
    made = []

    class MyPolicy(ActorCriticPolicy):
        pass

    class MyAlgorithm(A2C):
        def train(self):
            made.append(type(self.policy))
            super().train()

    compare(ID, {"mine": online(MyAlgorithm, policy=MyPolicy, n_steps=4)}, {"horizon": 9}, n_runs=1)
    assert made == [MyPolicy] * 2


def test_same_seed_same_result_and_no_trace(tmp_path, monkeypatch):
    def state():
        numpy = np.random.get_state()  # noqa: NPY002
        return random.getstate(), numpy, torch.get_rng_state().numpy(), torch.get_num_threads()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    torch.set_num_threads(2)
    before = state()
    first, second = (compare(ID, ONLINE, {"horizon": 60}, n_runs=2, n_jobs=n) for n in (1, 2))
    weights = [train(BERNOULLI, FIVE, steps=1).policy.parameters_to_vector() for _ in range(2)]
    np.testing.assert_equal(state(), before)
    assert all(np.array_equal(first[s].total_reward, second[s].total_reward) for s in ONLINE)
    assert np.array_equal(*weights)
    assert not list(tmp_path.glob("SB3*"))


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ("ppo:speed=1", "no parameter 'speed'; it takes .*learning_rate"),
        ("ppo:n_steps=1", "PPO failed with {'n_steps': 1}"),
        ("ppo:seed=1", "each run sets seed"),
        ("dqn:defaults=none", "one of bandit, sb3"),
        ("a2c:reward=estimate", "outcomes come late"),
        ("meta", "meta:path="),
        (f"meta:path={__file__}", "not a model"),
    ],
)
def test_bad_specs(spec, named):
    with pytest.raises(ValueError, match=named):
        compare(ID, spec, n_runs=1)


def test_without_the_extra_the_error_is_the_install_line():
    code = """
import sys
sys.modules["stable_baselines3"], sys.stderr = None, sys.stdout
from gym_bandits.cli import main
main(["compare", "Bandit-K2-v0", "--agent", "ppo"]), main(["train", "Bandit-K2-v0"])
"""
    assert python("-c", code).count('pip install ".[sb3]"') == 2


@pytest.mark.parametrize(("env_id", "steps"), [(ID, 1000), (TRIAL, 360)])
def test_sb3s_own_tools_work_under_spawn(env_id, steps, capfd):
    envs = make_vec_env(
        f"gym_bandits:{env_id}",
        2,
        0,
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": "spawn"},
    )
    envs = VecNormalize(envs)
    model = PPO("MlpPolicy", envs, n_steps=32, seed=0)
    model.set_logger(Logger(None, []))
    _, lengths = evaluate_policy(model.learn(64), envs, 2, return_episode_rewards=True)
    envs.close()
    assert lengths == [steps] * 2
    assert "Warning" not in capfd.readouterr().err


@pytest.mark.parametrize("mode", ["next-step", "same-step", "disabled"])
@pytest.mark.parametrize(("env_id", "kwargs"), [(ID, {"horizon": 4}), (TRIAL, {"n_patients": 4})])
def test_the_adapter_plays_as_dummy_vec_env(mode, env_id, kwargs):
    ours = SB3VecEnv(gym.make_vec(env_id, 3, autoreset_mode=mode, redraw=True, **kwargs))
    theirs = DummyVecEnv([lambda: gym.make(env_id, redraw=True, **kwargs)] * 3)
    ours.seed(5), theirs.seed(5)
    assert np.array_equal(ours.reset(), theirs.reset())
    for actions in np.random.default_rng(0).integers(2, size=(10, 3)):
        assert data_equivalence(ours.step(actions), theirs.step(actions), exact=True)
        assert data_equivalence(ours.reset_infos, theirs.reset_infos, exact=True)
    assert np.array_equal(ours.get_attr("means"), theirs.get_attr("means"))


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    path = tmp_path_factory.mktemp("meta") / "policy.zip"
    train(BERNOULLI, FIVE, steps=250_000).save(path)
    return path


@pytest.mark.parametrize("n_arms", [5, 20])
def test_a_meta_policy_beats_thompson_on_unseen_bandits(policy, n_arms):
    agents = {"meta": f"meta:path={policy}", "thompson": "thompson"}
    results = compare(BERNOULLI, agents, {**FIVE, "n_arms": n_arms})
    gain = results.difference("meta", "thompson", "total_reward")
    assert gain.mean > 4 * gain.error
    seeds = run_seeds(0, 700)
    env = gym.make(
        BERNOULLI, n_arms=n_arms, horizon=100, observation="statistics", instance=seeds.instance
    )
    _, rewards = episode(env, MetaAgent(n_arms, policy, seed=seeds.agent), seeds.noise)
    assert rewards.sum() == results["meta"].total_reward[700]


def test_the_saved_policy_loads_in_sb3_and_is_equivariant(policy):
    model, order = PPO.load(policy), [3, 0, 4, 1, 2]
    obs = torch.rand(1, 21, generator=torch.Generator().manual_seed(0))
    shuffled = torch.cat([obs[:, :20].reshape(5, 4)[order].reshape(1, 20), obs[:, 20:]], dim=1)
    first, second = (
        model.policy.get_distribution(x).distribution.probs[0] for x in (obs, shuffled)
    )
    assert torch.allclose(first[order], second, atol=1e-6)


def test_other_saved_models(tmp_path):
    PPO("MlpPolicy", gym.make(ID)).save(tmp_path / "flat.zip")
    DQN("MlpPolicy", gym.make(ID), buffer_size=1).save(tmp_path / "dqn.zip")
    assert MetaAgent(10, tmp_path / "flat.zip").observation == "constant"
    with pytest.raises(ValueError, match="has 10 arms, not 5"):
        MetaAgent(5, tmp_path / "flat.zip")
    with pytest.raises(ValueError, match="not DQNPolicy"):
        MetaAgent(10, tmp_path / "dqn.zip")


def test_the_train_command_on_trials(command, refusal, tmp_path):
    arguments = ["train", TRIAL, "--set", "n_patients=30", "--steps", "1", "--runs", "20"]
    arguments += ["--save", tmp_path / "trial.zip"]
    assert len(json.loads(command(*arguments, "--json"))["tables"]["summary"]) == 3
    assert "exists" in refusal(*arguments)
    design = f"meta:path={tmp_path / 'trial.zip'}"
    options = ["--rates", "0.2,0.6", "--patients", "30", "--runs", "4", "--agent", design, "--json"]
    assert json.loads(command("trial", *options))["tables"]["trial_designs"][1]["agent"] == design
    assert "owns its loop" in refusal("trial", "--agent", "ppo")


def test_train_with_out_goes_on_from_its_policy(command, tmp_path, monkeypatch):
    arguments = ["train", BERNOULLI, "--set", "horizon=10", "--steps", "1", "--runs", "9"]
    printed = command(*arguments, "--out", tmp_path)
    monkeypatch.delattr("gym_bandits.sb3.train")
    assert command(*arguments, "--out", tmp_path) == printed


@pytest.mark.parametrize("shared", [True, False])
def test_a_models_own_features_extractor_is_used(tmp_path, shared):
    env = gym.make(BERNOULLI, **FIVE, observation="statistics")

    class Extractor(BaseFeaturesExtractor):
        def __init__(self, space):
            super().__init__(space, space.shape[0])
            self.layer = torch.nn.Linear(space.shape[0], space.shape[0])

        def forward(self, observations):
            return 40 * self.layer(observations)

    kwargs = {"features_extractor_class": Extractor, "share_features_extractor": shared}
    model = PPO("MlpPolicy", env, policy_kwargs=kwargs, seed=0)
    model.save(tmp_path / "own.zip")
    obs = env.reset(seed=0)[0]
    own = model.policy.get_distribution(torch.as_tensor(obs[None])).distribution.probs[0]
    assert MetaAgent(5, tmp_path / "own.zip").probabilities(obs) == pytest.approx(
        own.tolist(), abs=1e-6
    )


def test_the_generators_of_gpus_are_left_alone(monkeypatch):
    seeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    compare(ID, "a2c", {"horizon": 5}, n_runs=1)
    assert seeded == []
    torch.manual_seed(3)
    assert seeded == [3]


def test_the_stopping_rule_judges_an_sb3_model():
    study = identify(BERNOULLI, "a2c:ent_coef=1", {"means": [0.9, 0.1]}, horizon=2000, n_runs=2)
    pulls, _, correct = study["a2c:ent_coef=1"]
    assert correct.all()
    assert np.array_equal(study.results["a2c:ent_coef=1"].pulls_per_arm.sum(axis=1), pulls)
