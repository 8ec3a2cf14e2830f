"""Pictures of one run: each arm's pulls and observed mean, and the time gone."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gym_bandits.core.arrays import Floats
from gym_bandits.core.text import printable

_HEIGHT, _WIDTH, _MARGIN = 256, 480, 16
_LABELLED = 36  # the pixels that an arm needs for its own labels
_BLUE, _ORANGE, _GREY = (0, 114, 178), (213, 120, 0), (150, 150, 150)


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


def as_image(
    names: Sequence[str], pulls: Floats, means: Floats, t: int, n_steps: int
) -> NDArray[np.uint8]:
    """Return blue bars for the shares of pulls, orange marks for the means, and a time line."""
    from PIL import Image, ImageDraw

    slot = max((_WIDTH - 2 * _MARGIN) // len(pulls), 2)
    image = Image.new("RGB", (max(_WIDTH, slot * len(pulls) + 2 * _MARGIN), _HEIGHT), "white")
    pen, base, span = ImageDraw.Draw(image), _HEIGHT - 3 * _MARGIN, _HEIGHT - 6 * _MARGIN
    pen.text((_MARGIN, 6), "Share of pulls", _BLUE)
    pen.text((_MARGIN + 100, 6), "Mean reward", _ORANGE)
    pen.text((_WIDTH - _MARGIN, 6), f"Step {t:,} of {n_steps:,}", "black", anchor="ra")
    low, high = np.nanmin([0, *means]), np.nanmax([1, *means])
    for arm, (name, share) in enumerate(zip(names, pulls / max(pulls.sum(), 1), strict=True)):
        left = _MARGIN + arm * slot
        right = left + max(slot * 4 // 5, 1) - 1
        middle = (left + right) // 2
        pen.rectangle((left, base - round(span * share), right, base), _BLUE)
        if not np.isnan(means[arm]):
            row = base - round(span * (means[arm] - low) / (high - low))
            pen.rectangle((left, row - 2, right, row + 1), _ORANGE)
            if slot >= _LABELLED:
                pen.text((middle, row - 4), f"{means[arm]:.3g}", "black", anchor="mb")
        if slot >= _LABELLED:
            pen.text((middle, base + 4), printable(name)[: slot // 6], "black", anchor="ma")
        elif arm % math.ceil(_LABELLED / slot) == 0:
            pen.text((middle, base + 4), str(arm), "black", anchor="ma")
    line = _HEIGHT - _MARGIN
    pen.rectangle((_MARGIN, line, _MARGIN + slot * len(pulls) * t // n_steps, line + 3), _GREY)
    return np.array(image)
