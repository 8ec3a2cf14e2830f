"""Pictures of one run: each arm's pulls and observed mean, and the time gone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.arrays import Floats
from gym_bandits.core.text import printable

_HEIGHT, _WIDTH, _MARGIN = 256, 480, 16
_BLUE, _ORANGE, _GREY = (0, 114, 178), (230, 159, 0), (150, 150, 150)


def as_text(names: Sequence[str], pulls: Floats, means: Floats, t: int, n_steps: int) -> str:
    """Return a line for each arm. ``means`` is NaN where an arm has no outcome yet."""
    names = [printable(name) for name in names]
    width = max(map(len, names))
    lines = [f"step {t} of {n_steps}"]
    for name, n, mean in zip(names, pulls, means, strict=True):
        bar = "#" * round(30 * n / max(pulls.sum(), 1))
        observed = "no data" if np.isnan(mean) else f"mean {mean:.3f}"
        lines.append(f"{name:<{width}}  {bar:<30}  {n:6.0f} pulls  {observed}")
    return "\n".join(lines) + "\n"


def as_image(pulls: Floats, means: Floats, t: int, n_steps: int) -> NDArray[np.uint8]:
    """Return blue bars for the shares of pulls, orange marks for the means, and a time line."""
    n_arms, span = len(pulls), _HEIGHT - 3 * _MARGIN
    slot = max((_WIDTH - 2 * _MARGIN) // n_arms, 2)
    image = np.full((_HEIGHT, max(_WIDTH, slot * n_arms + 2 * _MARGIN), 3), 255, dtype=np.uint8)
    base = _HEIGHT - 2 * _MARGIN
    low, high = np.nanmin([0, *means]), np.nanmax([1, *means])
    for arm in range(n_arms):
        left = _MARGIN + arm * slot
        columns = slice(left, left + max(slot * 4 // 5, 1))
        image[base - round(span * pulls[arm] / max(pulls.sum(), 1)) : base + 1, columns] = _BLUE
        if not np.isnan(means[arm]):
            row = base - round(span * (means[arm] - low) / (high - low))
            image[row - 2 : row + 2, columns] = _ORANGE
    image[-_MARGIN : -_MARGIN + 4, _MARGIN : _MARGIN + slot * n_arms * t // n_steps] = _GREY
    return image
