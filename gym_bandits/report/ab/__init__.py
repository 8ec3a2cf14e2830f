"""The reports of ``gym-bandits ab``."""
