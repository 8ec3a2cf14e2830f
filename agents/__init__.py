"""The short name of ``gym_bandits.agents``, as in ``from agents import UCB1``.

Nothing in gymnasium-bandits imports through this name, so any other package may take it.
"""

import pkgutil as _pkgutil

from gym_bandits.agents import *  # noqa: F403
from gym_bandits.agents import __all__ as __all__

# A folder named `agents` without an `__init__.py` would lose to this module, so it is joined to it.
__path__ = _pkgutil.extend_path([], __name__)
