"""Moves the runs that have not stopped into a smaller block, so that the others cost nothing."""

from gym_bandits.core.arrays import Ints
from gym_bandits.core.struct import Struct


def copy_runs(whole: Struct, part: Struct, runs: Ints, is_return: bool) -> None:
    """Copy some runs' state into a struct that has only those, or on return copy it back.

    An array's run axis is the one that has ``len(runs)`` entries in the part, and more in the
    whole. Arrays without such an axis are the same for all runs, or are scratch space.
    """
    for name, kind in whole.layout[1]:
        big, small = getattr(whole, name), getattr(part, name)
        if kind[::2] == ("array", 0):
            setattr(*((whole, name, small) if is_return else (part, name, big)))
        elif kind[0] == "array":
            axes = [axis for axis in range(big.ndim) if big.shape[axis] != small.shape[axis]]
            if [small.shape[axis] for axis in axes] == [len(runs)]:
                places = (*[slice(None)] * axes[0], runs)
                if is_return:
                    big[places] = small
                else:
                    small[...] = big[places]
