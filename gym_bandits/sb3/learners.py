"""SB3 models that learn one bandit from scratch, with every pull counted."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

from gym_bandits.core import checks
from gym_bandits.core.problem import Problem
from gym_bandits.core.scale import Rewards, Scale
from gym_bandits.sb3.isolation import isolated, without_log_folder
from gym_bandits.worlds.observations import posterior_mean

ALGORITHMS: dict[str, type[BaseAlgorithm]] = {
    "ppo": PPO,
    "a2c": A2C,
    "dqn": DQN,
    "recurrent-ppo": RecurrentPPO,
    "maskable-ppo": MaskablePPO,
}

_PPO = {"n_steps": 5, "n_epochs": 1, "learning_rate": 0.2, "clip_range": 0.5, "max_grad_norm": 10}
_FOR_BANDITS: dict[type, dict[str, Any]] = {
    PPO: _PPO,
    MaskablePPO: _PPO,
    RecurrentPPO: {**_PPO, "learning_rate": 0.05, "policy_kwargs": {"lstm_hidden_size": 4}},
    A2C: {
        "n_steps": 10,
        "learning_rate": 0.1,
        "ent_coef": 0.01,
        "max_grad_norm": 10,
        "normalize_advantage": True,
    },
    DQN: {
        "learning_rate": 0.1,
        "learning_starts": 30,
        "train_freq": 2,
        "batch_size": 128,
        "exploration_fraction": 0.05,
        "exploration_final_eps": 0.005,
    },
}
# With a context there are many more weights to learn, which takes smaller steps.
_PPO_WITH_CONTEXT = {"n_steps": 25, "n_epochs": 4, "learning_rate": 0.1}
_WITH_CONTEXT: dict[type, dict[str, Any]] = {
    PPO: _PPO_WITH_CONTEXT,
    MaskablePPO: _PPO_WITH_CONTEXT,
    A2C: {"learning_rate": 0.03},
}
_DELAYED_GAMMA = 0.95  # a reward that comes late must reach back to its action
_SET_BY_US = ("policy", "env", "seed", "_init_setup_model")
_OWN = ("policy", "defaults", "reward", "net_arch", "callback", "reward_scale")


class OnlineAgent:
    """An SB3 model that learns during the run that is scored.

    Args:
        n_arms: The number of arms.
        seed: Seeds the model.
        algorithm: "ppo", "a2c", "dqn", "recurrent-ppo", "maskable-ppo", or an SB3 algorithm class.
        policy: A policy's name or class; by default the algorithm's MLP.
        defaults: "bandit" for settings that learn within a thousand pulls, or "sb3" for the
            library's own. A subclass gets its parent's, and any other class the library's.
        reward: "env" is the env's reward. "estimate" is the pulled arm's posterior mean from the
            outcomes seen so far; it is the bandit default where outcomes come late.
        net_arch: The policy's hidden layers; none, as a bandit default.
        callback: An SB3 callback or a list of them, as ``learn`` takes. All runs share it.
        reward_scale: ``(low, width)``: the model is paid (reward − low) / width. A study sets it
            where rewards are far from [0, 1].
        **arguments: Any of the algorithm's own.

    Attributes:
        model: The model, once it has played.
    """

    def __init__(
        self,
        n_arms: int,
        seed: int,
        algorithm: str | type[BaseAlgorithm],
        policy: Any = None,
        defaults: str = "bandit",
        reward: str | None = None,
        net_arch: Any = None,
        callback: Any = None,
        reward_scale: tuple[float, float] | None = None,
        **arguments: Any,
    ) -> None:
        if isinstance(algorithm, str):
            algorithm = ALGORITHMS[checks.one_of("algorithm", algorithm, ALGORITHMS)]
        taken = [
            name
            for cls in algorithm.__mro__
            if cls is algorithm or cls in _FOR_BANDITS
            for name in checks.parameter_names(cls, but=_SET_BY_US)
        ]
        checks.known_parameters(algorithm.__name__, arguments, dict.fromkeys([*_OWN, *taken]))
        self._algorithm, self._seed, self._arguments = algorithm, seed % 2**32, arguments
        self._takes_masks = "use_masking" in checks.parameter_names(algorithm.learn)
        self._policy = policy or next(iter(algorithm.policy_aliases), "MlpPolicy")
        self._reward = checks.one_of("reward", reward, [None, "env", "estimate"])
        self._net_arch, self._reward_scale = net_arch, reward_scale
        self._callbacks = callback if isinstance(callback, list) else [callback] if callback else []
        self._defaults = checks.one_of("defaults", defaults, ["bandit", "sb3"])
        ours = defaults == "bandit"
        self._family = next((c for c in algorithm.__mro__ if ours and c in _FOR_BANDITS), None)
        self.observation = "context" if self._family else None

    def adopt_defaults(self, problem: Problem, rewards: Rewards) -> dict[str, Any]:
        """Set ``reward_scale`` unless it was given or is not needed, and return it if so."""
        if self._reward_scale is not None or self._defaults == "sb3" or rewards.scale == Scale():
            return {}
        self._reward_scale = rewards.scale.low, rewards.scale.width
        return {"reward_scale": self._reward_scale}

    def expect(self, problem: Problem) -> None:
        """Refuse an env that the algorithm cannot play."""
        if problem.has_masks and not self._takes_masks:
            raise ValueError(
                f"{self._algorithm.__name__} ignores action masks, so it would pull arms that are "
                "not offered: use maskable-ppo"
            )
        if self._reward == "estimate" and (not problem.delay or problem.is_batched):
            raise ValueError("reward=estimate is for single arms whose outcomes come late")

    def play(self, env: gym.Env[Any, Any]) -> None:
        """Learn until the horizon, and take no step after it."""
        self.expect(problem := env.get_wrapper_attr("world").problem)
        delayed = problem.delay > 0
        can_estimate = delayed and not problem.is_batched
        if self._reward == "estimate" or (self._reward is None and can_estimate and self._family):
            env, delayed = _EstimateAsReward(env), False
        if self._reward_scale is not None:
            low, width = self._reward_scale
            env = gym.wrappers.TransformReward(env, lambda reward: (float(reward) - low) / width)
        if not isinstance(env.observation_space, gym.spaces.Box) and isinstance(self._policy, str):
            env = gym.wrappers.FlattenObservation(env)
        callbacks = [
            c if isinstance(c, BaseCallback) else ConvertCallback(c) for c in self._callbacks
        ]
        callbacks.append(ConvertCallback(partial(self._goes_on, problem)))
        with isolated():
            try:
                self.model = self._algorithm(self._policy, env, **self._settings(problem, delayed))
                without_log_folder(self.model)
                self.model.learn(problem.n_steps, callbacks)
            except (AssertionError, TypeError, ValueError, RuntimeError) as error:
                name, cause = self._algorithm.__name__, str(error).partition("\n")[0]
                raise ValueError(f"{name} failed with {self._arguments}: {cause}") from error

    def _goes_on(self, problem: Problem, step: Any, _: Any) -> bool:
        has_stopped = problem.stops_early and step["dones"][0]
        return self.model.num_timesteps < problem.n_steps and not has_stopped

    def _settings(self, problem: Problem, delayed: bool) -> dict[str, Any]:
        settings: dict[str, Any] = {"device": "cpu", "seed": self._seed}
        policy: dict[str, Any] = {}
        if self._family is not None:
            settings |= {"gamma": _DELAYED_GAMMA if delayed else 0.0, **_FOR_BANDITS[self._family]}
            if problem.n_features > 1:
                settings |= _WITH_CONTEXT.get(self._family, {})
            policy |= settings.get("policy_kwargs", {})
            if isinstance(self._policy, str):  # a user's own class keeps its own shape
                policy["net_arch"] = []
            if self._family is DQN:
                settings["buffer_size"] = min(problem.n_steps, 10**6)
            elif self._family is not A2C:
                settings["batch_size"] = self._arguments.get("n_steps", settings["n_steps"])
        policy |= self._arguments.get("policy_kwargs") or {}
        if self._net_arch is not None:
            policy["net_arch"] = self._net_arch
        return settings | self._arguments | {"policy_kwargs": policy}


def online(algorithm: str | type[BaseAlgorithm], **arguments: Any) -> Callable[..., OnlineAgent]:
    """Return a factory for ``compare``. The arguments are those of ``OnlineAgent``."""
    return partial(OnlineAgent, algorithm=algorithm, **arguments)


class _EstimateAsReward(gym.Wrapper[Any, Any, Any, Any]):
    """Pays at once what the pulled arm is worth, judged from the arrivals that all agents get."""

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self._counts, self._sums = np.zeros((2, env.get_wrapper_attr("n_arms")))

    def step(self, action: Any) -> Any:
        obs, _, terminated, truncated, info = self.env.step(action)
        self._counts += info["counts"]
        self._sums += info["sums"]
        reward = posterior_mean(self._sums[action], self._counts[action])
        return obs, reward, terminated, truncated, info
