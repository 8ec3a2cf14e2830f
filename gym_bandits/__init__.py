"""Gymnasium environments for bandits, A/B tests and adaptive trials.

Importing the package registers its ids and loads nothing heavier than Gymnasium.
"""

from gym_bandits.registry import ENVS, register, register_all

__all__ = ["ENVS", "__version__", "register"]
__version__ = "0.4.0"

register_all()
