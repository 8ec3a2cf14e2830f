"""Classic bandit algorithms, each for one run or a block of independent runs.

To write your own, extend ``IndexAgent``, ``WeightedAgent`` or ``Agent``, and declare its parameters
and arrays with ``gym_bandits.kernels``.
"""

from gym_bandits.agents.agent import Agent
from gym_bandits.agents.classes import AGENTS
from gym_bandits.agents.epsilon_greedy import EpsilonGreedy
from gym_bandits.agents.exp3 import Exp3
from gym_bandits.agents.forgetting import Forgetting
from gym_bandits.agents.glr_kl_ucb import GLRKLUCB
from gym_bandits.agents.gradient import Gradient
from gym_bandits.agents.index import IndexAgent
from gym_bandits.agents.kl_ucb import KLUCB
from gym_bandits.agents.linear import LinEpsilonGreedy, LinThompson, LinUCB
from gym_bandits.agents.linear_model import LinearAgent
from gym_bandits.agents.optimal import BayesOptimal, FiniteHorizon, Gittins
from gym_bandits.agents.pursuit import Pursuit
from gym_bandits.agents.reinforcement_comparison import ReinforcementComparison
from gym_bandits.agents.softmax import Softmax
from gym_bandits.agents.thompson_beta import ThompsonBeta
from gym_bandits.agents.thompson_gaussian import ThompsonGaussian
from gym_bandits.agents.ucb1 import UCB1
from gym_bandits.agents.ucb1_tuned import UCB1Tuned
from gym_bandits.agents.uniform import Uniform
from gym_bandits.agents.weighted import WeightedAgent

__all__ = [
    "AGENTS",
    "GLRKLUCB",
    "KLUCB",
    "UCB1",
    "Agent",
    "BayesOptimal",
    "EpsilonGreedy",
    "Exp3",
    "FiniteHorizon",
    "Forgetting",
    "Gittins",
    "Gradient",
    "IndexAgent",
    "LinEpsilonGreedy",
    "LinThompson",
    "LinUCB",
    "LinearAgent",
    "Pursuit",
    "ReinforcementComparison",
    "Softmax",
    "ThompsonBeta",
    "ThompsonGaussian",
    "UCB1Tuned",
    "Uniform",
    "WeightedAgent",
]
