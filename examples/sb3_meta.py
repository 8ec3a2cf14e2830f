"""Train one policy over five-armed bandits, then try it on unseen ones with ten arms."""

from gym_bandits.experiments import compare
from gym_bandits.sb3 import train

# The default of two million steps takes a couple of minutes, and does better.
model = train("Bandit-Bernoulli-v0", {"n_arms": 5, "horizon": 100}, steps=200_000)
model.save("policy.zip")

print(compare("Bandit-Bernoulli-v0", ["meta:path=policy.zip", "thompson"], {"horizon": 100}))
