"""The policies that ``train`` uses."""

from typing import Any

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

from gym_bandits.core.problem import ARM_FEATURES

_WIDTH = 32
_INPUTS = len(ARM_FEATURES) + 2


def _network(inputs: int, outputs: int) -> nn.Sequential:
    layers = nn.Linear(inputs, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, _WIDTH), nn.Tanh()
    return nn.Sequential(*layers, nn.Linear(_WIDTH, outputs))


class _SharedAcrossArms(nn.Module):
    """Scores each arm with one network; values a state from the mean and maximum over arms."""

    def __init__(self) -> None:
        super().__init__()
        self.actor = _network(_INPUTS, 1)
        self.summary = nn.Sequential(nn.Linear(_INPUTS, _WIDTH), nn.Tanh())
        self.critic = _network(2 * _WIDTH, 1)

    @staticmethod
    def _by_arm(observations: torch.Tensor) -> torch.Tensor:
        """Return each arm's statistics, its gap to the best estimate, and the time left."""
        arms = observations[:, :-1].unflatten(1, (-1, len(ARM_FEATURES)))
        estimate, uncertainty, observed, pending = arms.unbind(dim=2)
        gap = estimate - estimate.amax(dim=1, keepdim=True)
        time_left = observations[:, -1:].expand_as(gap)
        # Scaled to a spread of about 1 where rewards lie in [0, 1].
        inputs = 4 * estimate - 2, 10 * uncertainty - 2, 2 * observed, 10 * pending, 5 * gap
        return torch.stack([*inputs, 2 * time_left - 1], dim=2)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(observations), self.forward_critic(observations)

    def forward_actor(self, observations: torch.Tensor) -> torch.Tensor:
        return self.actor(self._by_arm(observations)).squeeze(2)

    def forward_critic(self, observations: torch.Tensor) -> torch.Tensor:
        arms = self.summary(self._by_arm(observations))
        return self.critic(torch.cat([arms.mean(dim=1), arms.amax(dim=1)], dim=1))


class ArmPolicy(ActorCriticPolicy):
    """A permutation-equivariant policy for ``observation="statistics"``, for PPO or A2C.

    Reordering the arms reorders its probabilities, and no weight depends on how many there are.
    """

    def _build(self, lr_schedule: Any) -> None:
        n_arms = int(getattr(self.action_space, "n", 0))
        if self.observation_space.shape != (len(ARM_FEATURES) * n_arms + 1,):
            raise ValueError('ArmPolicy needs observation="statistics", and an arm as the action')
        self.mlp_extractor: Any = _SharedAcrossArms()
        self.action_net: Any = nn.Identity()
        self.value_net: Any = nn.Identity()
        optimizer: Any = self.optimizer_class
        self.optimizer = optimizer(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)


class MemoryPolicy(RecurrentActorCriticPolicy):
    """sb3-contrib's ``MlpLstmPolicy``, with the same weights and outputs but quicker to train.

    Where episodes start only at the start of sequences, as in RecurrentPPO's minibatches, the LSTM
    takes whole sequences in one call.
    """

    @staticmethod
    def _process_sequence(features: Any, lstm_states: Any, episode_starts: Any, lstm: Any) -> Any:
        starts = episode_starts.reshape(lstm_states[0].shape[1], -1)
        if not starts[:, 1:].any():
            lstm_states = tuple((1.0 - starts[:, :1]) * state for state in lstm_states)
            episode_starts = torch.zeros_like(episode_starts)
        process = RecurrentActorCriticPolicy._process_sequence
        return process(features, lstm_states, episode_starts, lstm)
