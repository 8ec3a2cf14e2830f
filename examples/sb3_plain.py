"""Stable-Baselines3 as it comes, with nothing of ours but the import."""

import gymnasium as gym
from stable_baselines3 import PPO

import gym_bandits  # noqa: F401  (registers the ids)

model = PPO("MlpPolicy", gym.make("Bandit-K10-v0"), seed=0).learn(30_000)

env = gym.make("Bandit-K10-v0")  # the same instance, so the same bandit
obs, info = env.reset()
arm, _ = model.predict(obs, deterministic=True)
means = env.unwrapped.means
print(f"PPO picks arm {arm}, of mean {means[arm]:.3f}; the best mean is {means.max():.3f}")
assert means[arm] > means.max() - 0.05
