"""A saved SB3 policy as an agent."""

import io
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from agents import WeightedAgent
from gym_bandits.core import checks
from gym_bandits.core.arrays import Floats
from gym_bandits.sb3.isolation import isolated, one_thread
from gym_bandits.sb3.policy import ArmPolicy


class MetaAgent(WeightedAgent):
    """A trained policy, which adapts through its observation and changes no weight.

    SB3's files hold pickled code, so load only those you trust.

    Args:
        n_arms: The number of arms. An ``ArmPolicy`` takes any; others, the one they were made for.
        path: A file that a PPO or A2C model saved, or its content.
        deterministic: Whether to take the likeliest arm, and not draw one.
        **common: ``floor``, ``n_runs`` and ``seed``, as for every agent.

    Attributes:
        observation: The kind of observation that the policy takes.
    """

    name = "meta"
    unfit_for_batches = "it was trained to choose single arms"

    def __init__(
        self,
        n_arms: int,
        path: str | os.PathLike[str] | bytes,
        deterministic: bool = False,
        **common: Any,
    ) -> None:
        self.deterministic = checks.flag("deterministic", deterministic)
        super().__init__(n_arms, **common)
        self._policy = _load(path if isinstance(path, bytes) else Path(path).read_bytes())
        self._width = int(np.prod(self._policy.observation_space.shape or ()))
        self.observation = "constant" if self._width == 1 else "statistics"
        trained = int(getattr(self._policy.action_space, "n", 0))
        if isinstance(self._policy, ArmPolicy):
            self._width = (self._width - 1) // trained * self.n_arms + 1
        elif trained != self.n_arms:
            raise ValueError(f"the policy has {trained} arms, not {n_arms}; ArmPolicy carries over")

    def act(self, obs: Any = None) -> Any:
        """Return an arm for each run's observation."""
        if np.shape(obs)[-1:] != (self._width,):
            raise ValueError(f'the policy needs observation="{self.observation}"')
        # In double precision, so that rounding does not tie a run to the size of its block.
        observations = torch.as_tensor(np.reshape(obs, (self._shape[1], -1)), dtype=torch.float64)
        policy = self._policy
        with one_thread(), torch.no_grad():
            logits = policy.action_net(policy.mlp_extractor.forward_actor(observations))
        chances = torch.softmax(logits, dim=1).numpy().T
        if self.deterministic:
            chances = chances >= chances.max(axis=0) - 1e-12
        self._chances = np.ascontiguousarray(chances, dtype=float)
        return super().act(obs)

    def _start(self) -> None:
        super()._start()
        self._chances = np.ones(self._shape)

    def _weights(self) -> Floats:
        """Return the chances for the last observation."""
        return self._chances


@lru_cache(maxsize=4)
def _load(content: bytes) -> ActorCriticPolicy:
    with isolated():
        try:
            data: Any
            data, weights, _ = load_from_zip_file(io.BytesIO(content), device="cpu")
            cls = data["policy_class"]
        except (ValueError, TypeError, KeyError):
            raise ValueError("the file is not a model that Stable-Baselines3 saved") from None
        if not issubclass(cls, ActorCriticPolicy) or issubclass(cls, RecurrentActorCriticPolicy):
            raise ValueError(f"meta takes a PPO or A2C policy without memory, not {cls.__name__}")
        spaces = data["observation_space"], data["action_space"]
        policy = cls(*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(weights["policy"])
        return policy.double().eval()
