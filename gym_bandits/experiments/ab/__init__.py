"""A/B tests: what the counts say, and what a bandit would gain."""
