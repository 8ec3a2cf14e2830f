"""What you need to write an agent or a world whose rules are compiled.

The manual's page "Writing your own" has examples.
"""

from gym_bandits.core.declarations import Array, Cache, Choice, Flag, Integer, Number, Parameter
from gym_bandits.core.declared import State
from gym_bandits.core.maths import exp, log
from gym_bandits.core.samplers import beta
from gym_bandits.core.step import Actions, Outcomes, Step, View
from gym_bandits.core.streams import derive, normal, uniform

__all__ = [
    "Actions",
    "Array",
    "Cache",
    "Choice",
    "Flag",
    "Integer",
    "Number",
    "Outcomes",
    "Parameter",
    "State",
    "Step",
    "View",
    "beta",
    "derive",
    "exp",
    "log",
    "normal",
    "uniform",
]
