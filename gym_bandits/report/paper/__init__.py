"""The report of ``gym-bandits paper``."""
