"""A single-file policy gradient in the style of CleanRL, on a native vector env."""

import gymnasium as gym
import torch

import gym_bandits  # noqa: F401  (registers the ids)

torch.manual_seed(0)
# Under same-step autoreset every step is a real pull, so none has to be masked out.
envs = gym.make_vec("Bandit-K10-v0", num_envs=64, horizon=100, autoreset_mode="same-step")
envs = gym.wrappers.vector.RecordEpisodeStatistics(envs)
actor = torch.nn.Linear(envs.single_observation_space.shape[0], envs.single_action_space.n)
optimizer = torch.optim.Adam(actor.parameters(), lr=0.01)

obs, info = envs.reset(seed=0)
for step in range(1, 501):
    policy = torch.distributions.Categorical(logits=actor(torch.as_tensor(obs)))
    actions = policy.sample()
    obs, rewards, terminated, truncated, info = envs.step(actions.numpy())

    advantages = torch.as_tensor(rewards - rewards.mean())
    optimizer.zero_grad()
    (-policy.log_prob(actions) * advantages).mean().backward()
    optimizer.step()

    if "episode" in info:
        print(f"step {step}: mean return {info['episode']['r'].mean():.1f}")
print(f"the best arm returns {100 * envs.unwrapped.means.max():.1f}")
