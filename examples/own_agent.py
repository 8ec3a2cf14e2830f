"""A plain Python class, compared with ours on the same bandits and noise."""

import numpy as np

from gym_bandits.experiments import compare


class ExploreThenCommit:
    """Pulls every arm a few times, then stays with the best."""

    def __init__(self, n_arms, seed, rounds=3):
        self.plan = list(np.random.default_rng(seed).permutation(n_arms)) * rounds
        self.sums = np.zeros(n_arms)

    def act(self, obs):
        return self.plan[-1] if self.plan else self.sums.argmax()

    def update(self, arm, reward, info):
        if self.plan:
            self.plan.pop()
            self.sums[arm] += reward


results = compare("Bandit-K10-v0", {"mine": ExploreThenCommit, "ucb1": "ucb1"}, n_runs=100)
print(results)
print("mine minus ucb1:", results.difference("mine", "ucb1"))
