"""Meta-training: one policy over many redrawn bandits or trials."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from gym_bandits.core import checks
from gym_bandits.core.problem import ARM_FEATURES
from gym_bandits.core.progress import progress_bar
from gym_bandits.envs.episodes import parameters_of
from gym_bandits.sb3.isolation import isolated, without_log_folder
from gym_bandits.sb3.policy import ArmPolicy
from gym_bandits.sb3.vec_env import SB3VecEnv

_N_ENVS, _ROLLOUT = 64, 100


def train(
    env_id: str,
    env_kwargs: Mapping[str, Any] | None = None,
    steps: int = 2_000_000,
    seed: int = 0,
    policy: Any = ArmPolicy,
    progress: bool = True,
    **arguments: Any,
) -> PPO:
    """Train PPO with a new bandit in each episode, from the "statistics" observation.

    Where rewards are 0 or 1, it is paid the pulled arm's posterior mean. With uniform rates that
    has the same expectation as the outcome, but no noise and no delay.

    Args:
        env_id: A bandit or a trial.
        env_kwargs: The env's arguments.
        steps: The pulls to train on, rounded up to whole rollouts.
        seed: Seeds the model and the bandits.
        policy: A policy's class or name.
        progress: Whether a terminal shows progress.
        **arguments: Any of PPO's own.

    Returns:
        The model. After ``model.save("policy.zip")``, ``meta:path=policy.zip`` is its spec.
    """
    steps, seed = checks.whole("steps", steps, 1, 10**10), checks.whole("seed", seed, 0)
    kwargs = {**(env_kwargs or {}), "observation": "statistics"}
    if "redraw" in parameters_of(gym.spec(env_id).kwargs["world"]):
        kwargs["redraw"] = True
    native = SB3VecEnv(gym.make_vec(env_id, _N_ENVS, **kwargs))
    problem = native.envs.world.problem
    if not problem.redraw:
        raise ValueError(
            f"{env_id} has the same bandit in every episode, so a policy would learn that one by "
            "heart. A world whose `start` draws new means says so with redraw = True"
        )
    settings: dict[str, Any] = {
        "n_steps": _ROLLOUT,
        "batch_size": 800,
        "n_epochs": 3,
        "learning_rate": LinearSchedule(3e-3, 0.0, 1.0),
        "gamma": 0.99,
        "gae_lambda": 0.95 if problem.reports_arrivals else 0.3,
        "ent_coef": 0.01,
        "device": "cpu",
        **arguments,
    }
    with isolated(), progress_bar("Training", steps, progress) as advance:
        envs = _PosteriorReward(native) if problem.binary else native
        model = PPO(policy, envs, seed=seed % 2**32, **settings)
        without_log_folder(model)

        def on_step(*_: Any) -> bool:
            advance(_N_ENVS)
            return True

        return model.learn(steps, on_step)


class _PosteriorReward(VecEnvWrapper):
    """Pays the pulled arm's estimate in the observation that the pull was chosen from."""

    def __init__(self, venv: VecEnv) -> None:
        super().__init__(venv)
        self._rows = np.arange(venv.num_envs)

    def reset(self) -> Any:
        self._observations: Any = self.venv.reset()
        return self._observations

    def step_async(self, actions: np.ndarray) -> None:
        self._rewards = self._observations[self._rows, len(ARM_FEATURES) * actions]
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        self._observations, _, dones, infos = self.venv.step_wait()
        return self._observations, self._rewards, dones, infos
