"""The dynamics and the true means of bandits, trials and A/B tests, with no Gymnasium.

To write your own, extend ``World`` and give it an id with ``gym_bandits.register``.
"""

from gym_bandits.worlds.bandit import Bandit
from gym_bandits.worlds.world import World

__all__ = ["Bandit", "World"]
