"""Kuleshov and Precup, "Algorithms for multi-armed bandit problems" (arXiv:1402.6028), as data."""
