"""An agent outside any env: it is saved between days, and splits each day's synthetic traffic."""

import numpy as np

from agents import ThompsonBeta

rng, true_rates = np.random.default_rng(0), [0.040, 0.045, 0.052]
ThompsonBeta(n_arms=3, floor=0.05).save("agent.json")

for day in range(1, 8):
    agent = ThompsonBeta.load("agent.json")
    split = agent.probabilities()
    visitors = rng.multinomial(3000, split)
    agent.record_counts(visitors, rng.binomial(visitors, true_rates))
    agent.save("agent.json")
    print(f"day {day}: split {split.round(2)}")
