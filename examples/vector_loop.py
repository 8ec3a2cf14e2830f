"""The same loop over 1000 bandits at once: this is the fast path."""

import gymnasium as gym
import numpy as np

import gym_bandits  # noqa: F401  (registers the ids)
from agents import Softmax

n_runs = 1000
envs = gym.make_vec("Bandit-K10-v0", num_envs=n_runs, instance=range(n_runs))
agent = Softmax(n_arms=10, temperature=0.01, n_runs=n_runs, seed=0)

obs, info = envs.reset(seed=0)
terminated = np.zeros(n_runs, dtype=bool)
while not terminated.all():
    arms = agent.act(obs)
    obs, rewards, terminated, truncated, info = envs.step(arms)
    agent.update(arms, rewards, info)

means = envs.unwrapped.means
regret = (agent.counts * (means.max(axis=1, keepdims=True) - means)).sum(axis=1)
print(f"total regret {regret.mean():.2f} ± {regret.std(ddof=1) / n_runs**0.5:.2f}")
