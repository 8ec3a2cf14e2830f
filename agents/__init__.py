"""Classic bandit algorithms, each for one run or a block of independent runs.

Other projects have an ``agents`` folder too. One without ``__init__.py`` is joined to this
package, and the modules here start with an underscore so that they hide none of its files.
"""

import pkgutil

from agents._agent import Agent
from agents._epsilon_greedy import EpsilonGreedy
from agents._index import IndexAgent
from agents._kl_ucb import KLUCB
from agents._pursuit import Pursuit
from agents._reinforcement_comparison import ReinforcementComparison
from agents._softmax import Softmax
from agents._thompson_beta import ThompsonBeta
from agents._thompson_gaussian import ThompsonGaussian
from agents._ucb1 import UCB1
from agents._ucb1_tuned import UCB1Tuned
from agents._uniform import Uniform
from agents._weighted import WeightedAgent

__path__ = pkgutil.extend_path(__path__, __name__)

DISTRIBUTION = "gymnasium-bandits"  # tells this package from others of the same name

AGENTS = Agent.registry
"""Every agent class by the name that specs use for it."""

__all__ = [
    "AGENTS",
    "KLUCB",
    "UCB1",
    "Agent",
    "EpsilonGreedy",
    "IndexAgent",
    "Pursuit",
    "ReinforcementComparison",
    "Softmax",
    "ThompsonBeta",
    "ThompsonGaussian",
    "UCB1Tuned",
    "Uniform",
    "WeightedAgent",
]
