"""``Decision``: a choice that can be credited with its outcome at any later time."""

from typing import Any, NamedTuple


class Decision(NamedTuple):
    """What ``agent.decide`` chose. For one run it is plain data, which JSON holds.

    Attributes:
        arm: The arm.
        probability: The chance with which it was chosen, or None if the agent cannot tell.
        context: The observation that it was chosen for, or None if the agent reads no context.
        action_mask: For each arm, whether it was allowed; None if there was no mask.
    """

    arm: Any
    probability: Any
    context: Any = None
    action_mask: Any = None
