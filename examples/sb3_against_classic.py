"""Classic agents and SB3 models on the same bandits, with every pull counted, in one figure."""

from gym_bandits.experiments import compare

agents = ["softmax:temperature=0.01", "ucb1", "ppo", "a2c", "dqn"]
results = compare("Bandit-K10-v0", agents, n_runs=4)  # an SB3 run takes about a second
print(results)

results.plot("cumulative_regret").figure.savefig("sb3_against_classic.png")
