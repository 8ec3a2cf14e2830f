"""Reads a saved SB3 policy, and runs it on a block of observations."""

import io
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector.utils import concatenate, create_empty_array
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.save_util import load_from_zip_file, open_path
from stable_baselines3.common.utils import obs_as_tensor

from gym_bandits.core.arrays import Floats
from gym_bandits.sb3.isolation import isolated, one_thread
from gym_bandits.sb3.policy import ArmPolicy


class SavedPolicy:
    """A policy in double precision, so that rounding does not tie a run to the size of its block.

    Attributes:
        space: The observation space that it was trained on.
        n_arms: Its number of actions.
        takes_any_arms: Whether it carries over to other numbers of arms.
    """

    def __init__(self, policy: Any) -> None:
        # SB3 casts observations to single precision on their way in.
        policy.pi_features_extractor.register_forward_pre_hook(_in_double_precision)
        self._policy, self.space = policy.double().eval(), policy.observation_space
        self.n_arms, self.takes_any_arms = int(policy.action_space.n), isinstance(policy, ArmPolicy)
        self._is_recurrent = isinstance(policy, RecurrentActorCriticPolicy)

    def new_memory(self, n_runs: int) -> Floats:
        """Return an empty memory: the LSTM's two states as ``[state, layer, run, unit]``."""
        layers, _, size = self._policy.lstm_hidden_state_shape if self._is_recurrent else (0, 0, 0)
        return np.zeros((2, layers, n_runs, size))

    def logits(self, rows: Floats, memory: Floats) -> tuple[Floats, Floats]:
        """Return the ``[run, arm]`` logits for flattened observations, and the next memory."""
        policy = self._policy
        with one_thread(), torch.no_grad():
            if self.takes_any_arms:  # its own distribution is tied to the arms it was trained on
                features = policy.pi_features_extractor(torch.as_tensor(rows))
                return policy.mlp_extractor.forward_actor(features).numpy(), memory
            observations = obs_as_tensor(self._unflattened(rows), policy.device)
            if not self._is_recurrent:
                return policy.get_distribution(observations).distribution.logits.numpy(), memory
            states = tuple(torch.as_tensor(memory))
            starts = torch.zeros(len(rows), dtype=torch.float64)
            drawn, states = policy.get_distribution(observations, states, starts)
            return drawn.distribution.logits.numpy(), torch.stack(states).numpy()

    def _unflattened(self, rows: Floats) -> Any:
        if isinstance(self.space, gym.spaces.Box):
            return rows.reshape(-1, *self.space.shape)
        each = [gym.spaces.unflatten(self.space, row) for row in rows]
        batch: Any = create_empty_array(self.space, len(rows))
        return concatenate(self.space, each, batch)


def _in_double_precision(_: Any, given: tuple[Any]) -> Any:
    (seen,) = given
    return ({k: v.double() for k, v in seen.items()} if isinstance(seen, dict) else seen.double(),)


def read_model(path: str | os.PathLike[str]) -> bytes:
    """Return a model file's content. As in SB3, its ending .zip may be left out."""
    with open_path(Path(path).expanduser(), "r", suffix="zip") as file:
        return file.read()


@lru_cache(maxsize=4)
def load_policy(content: bytes) -> SavedPolicy:
    """Return the policy in a saved model's file."""
    with isolated():
        try:
            data: Any
            data, weights, _ = load_from_zip_file(io.BytesIO(content), device="cpu")
            cls, spaces = data["policy_class"], (data["observation_space"], data["action_space"])
        except (ValueError, TypeError, KeyError):
            raise ValueError("the file is not a model that Stable-Baselines3 saved") from None
        if not issubclass(cls, ActorCriticPolicy | MaskableActorCriticPolicy):
            raise ValueError(f"meta takes a policy of A2C or of any PPO, not {cls.__name__}")
        parts = spaces[0].values() if isinstance(spaces[0], gym.spaces.Dict) else spaces[:1]
        if not isinstance(spaces[1], gym.spaces.Discrete) or any(map(is_image_space, parts)):
            raise ValueError("meta takes a policy that chooses an arm, and that sees no images")
        policy = cls(*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
        return SavedPolicy(policy)
