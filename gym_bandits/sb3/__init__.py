"""Stable-Baselines3 beside the classic agents. Nothing else in the package imports torch."""

from importlib.util import find_spec

if not all(map(find_spec, ("stable_baselines3", "sb3_contrib"))):
    raise ImportError('this needs Stable-Baselines3: in the clone, run pip install ".[sb3]"')

from gym_bandits.sb3.learners import OnlineAgent, online
from gym_bandits.sb3.meta import MetaAgent
from gym_bandits.sb3.policy import ArmPolicy, MemoryPolicy
from gym_bandits.sb3.saved import read_model
from gym_bandits.sb3.training import train
from gym_bandits.sb3.vec_env import SB3VecEnv

__all__ = [
    "ArmPolicy",
    "MemoryPolicy",
    "MetaAgent",
    "OnlineAgent",
    "SB3VecEnv",
    "online",
    "read_model",
    "train",
]
