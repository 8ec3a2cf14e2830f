"""Finds installed fonts for the characters that matplotlib's own lacks."""

import logging
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase


def use_installed_fonts(figure: "FigureBase") -> bool:
    """Give each text the fonts that it needs, and return whether all its characters have one."""
    from matplotlib.text import Text

    is_whole = True
    for text in figure.findobj(Text):
        found = [_family_with(c) for c in dict.fromkeys(text.get_text()) if not c.isascii()]
        if families := [family for family in dict.fromkeys(found) if family]:
            text.set_fontfamily([*text.get_fontfamily(), *families])
        is_whole &= None not in found
    if not is_whole:
        _say_so()
    return is_whole


MISSING = "Some characters in the figures are boxes, because no installed font has them."


@cache
def _say_so() -> None:
    logging.getLogger("gym_bandits").warning(MISSING)


@cache
def _family_with(character: str) -> str | None:
    from matplotlib import font_manager

    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    for font in sorted(
        upright, key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name)
    ):
        if "Last Resort" not in font.name and ord(character) in _characters(font.fname):
            return font.name
    return None


@cache
def _characters(path: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # the font has gone since matplotlib listed it
        return frozenset()
