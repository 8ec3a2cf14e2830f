"""Classic agents and SB3 models on the same bandits, with every pull counted, in one figure."""

import matplotlib.pyplot as plt

from gym_bandits.experiments import compare

agents = ["softmax:temperature=0.01", "ucb1", "ppo", "a2c", "dqn"]
results = compare("Bandit-K10-v0", agents, n_runs=4)  # an SB3 run takes about a second
print(results)

for label, result in results.items():
    pulls, mean, error = result.curve("cumulative_regret")
    plt.plot(pulls, mean, label=label)
    plt.fill_between(pulls, mean - 2 * error, mean + 2 * error, alpha=0.15)
plt.xlabel("Pulls")
plt.ylabel("Total regret")
plt.legend()
plt.savefig("sb3_against_classic.png")
