"""A saved SB3 policy as an agent."""

import io
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from gym_bandits.agents import WeightedAgent
from gym_bandits.kernels import Cache, Flag, State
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
    acts_on_blocks = True

    deterministic = Flag(False)
    _chances = Cache("n_arms", start=1)

    def __init__(
        self,
        n_arms: int,
        path: str | os.PathLike[str] | bytes,
        deterministic: bool = False,
        **common: Any,
    ) -> None:
        super().__init__(n_arms, deterministic, **common)
        self._policy = _load(path if isinstance(path, bytes) else Path(path).read_bytes())
        is_constant = self._policy.observation_space.shape == (1,)
        self.observation = "constant" if is_constant else "statistics"
        trained = int(getattr(self._policy.action_space, "n", 0))
        if trained != self.n_arms and not isinstance(self._policy, ArmPolicy):
            raise ValueError(f"the policy has {trained} arms, not {n_arms}; ArmPolicy carries over")

    @staticmethod
    def weight(state: State, arm: int, run: int) -> float:
        """Return the arm's chance for the last observation."""
        return state._chances[arm, run]

    def _look(self, obs: Any) -> None:
        super()._look(obs)
        # In double precision, so that rounding does not tie a run to the size of its block.
        observations = torch.as_tensor(self._view.observations, dtype=torch.float64)
        with one_thread(), torch.no_grad():
            chances = torch.softmax(_logits(self._policy, observations), dim=1).numpy().T
        if self.deterministic:
            chances = chances >= chances.max(axis=0) - 1e-12
        self.state._chances[:] = chances


def _logits(policy: ActorCriticPolicy, observations: torch.Tensor) -> torch.Tensor:
    if isinstance(policy, ArmPolicy):  # its own distribution is tied to the arms it was trained on
        return policy.mlp_extractor.forward_actor(policy.pi_features_extractor(observations))
    return policy.get_distribution(observations).distribution.logits  # type: ignore[union-attr]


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
        # SB3 casts observations to single precision on their way in.
        policy.pi_features_extractor.register_forward_pre_hook(lambda _, given: given[0].double())
        return policy.double().eval()
