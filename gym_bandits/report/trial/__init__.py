"""The report of ``gym-bandits trial``."""
