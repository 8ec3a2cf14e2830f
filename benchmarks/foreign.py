"""``compare`` on another package's env, against a bare Python loop of the same env and agent."""

from functools import partial
from itertools import product

import gymnasium as gym
import numpy as np
from timing import Scoreboard, best_times

from gym_bandits.agents import UCB1
from gym_bandits.experiments import compare

STEPS = 2000


class Coins(gym.Env):
    """About the cheapest env there can be, so that our own cost shows."""

    action_space, observation_space = gym.spaces.Discrete(10), gym.spaces.Discrete(1)

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple:
        """Start."""
        super().reset(seed=seed)
        return 0, {}

    def step(self, action: int) -> tuple:
        """Toss a coin."""
        return 0, float(self.np_random.random() < action / 10), False, False, {}


class Greedy:
    """A plain class."""

    def __init__(self, n_arms: int, seed: int) -> None:
        self.counts, self.sums = np.ones(n_arms), np.ones(n_arms)

    def act(self, obs: object) -> int:
        """Take the best mean."""
        return int((self.sums / self.counts).argmax())

    def update(self, arm: int, reward: float, info: dict) -> None:
        """Count the reward."""
        self.counts[arm] += 1
        self.sums[arm] += reward


def bare_loop(cls: type, n_runs: int) -> None:
    """Play as a user would, and keep the total reward."""
    for seed in range(n_runs):
        env, agent, total = gym.make("Coins-v0"), cls(n_arms=10, seed=seed), 0.0
        obs, _ = env.reset(seed=seed)
        for _ in range(STEPS):
            arm = agent.act(obs)
            obs, reward, _, _, info = env.step(arm)
            agent.update(arm, reward, info)
            total += reward


if __name__ == "__main__":
    gym.register("Coins-v0", Coins, max_episode_steps=STEPS)
    board = Scoreboard("ns, bare loop", "ns, compare", "ratio")
    for cls, n in product((UCB1, Greedy), (10, 100)):
        ours = partial(compare, "Coins-v0", {"it": cls}, n_runs=n, progress=False)
        times = best_times((partial(bare_loop, cls, n), n * STEPS), (ours, n * STEPS))
        board.add(f"{cls.__name__}, {n} runs", *times, at_most=1.5)
    board.print()
