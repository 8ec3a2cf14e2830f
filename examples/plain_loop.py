"""One agent in one env."""

import gymnasium as gym

import gym_bandits  # noqa: F401  (registers the ids)
from agents import UCB1

env = gym.make("Bandit-K10-v0", sigma=0.1)
agent = UCB1(n_arms=10, seed=0)

obs, info = env.reset(seed=0)
terminated = False
while not terminated:
    arm = agent.act(obs)
    obs, reward, terminated, truncated, info = env.step(arm)
    agent.update(arm, reward, info)

print("arm  true mean  estimate  pulls")
for arm, mean in enumerate(env.unwrapped.means):
    print(f"{arm:3}  {mean:9.3f}  {agent.means[arm]:8.3f}  {agent.counts[arm]:5}")
