"""Measures text in the current font, and breaks it into lines that fit. Lengths are in inches."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import matplotlib as mpl
from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from copula_lib.plots.units import POINTS_PER_INCH

_HINTING = 1.05  # on a raster, letters come out up to this much wider
_LEADING = 1.25  # from one line to the next, in font sizes
_MOST_LINES, _LONGEST_NAME = 4, 24  # beyond them, a label or a column's name is cut short
_FORMULA_OR_LETTER = r"\\\$|\$.*?(?<!\\)\$|\S"


def _points(size: str) -> float:
    return mpl.rcParams["font.size"] * mpl.font_manager.font_scalings[size]


@lru_cache(maxsize=4096)
def _line_width(line: str, points: float, family: tuple[str, ...], is_math: bool) -> float:
    font = FontProperties(family=list(family), size=points)
    return (
        _HINTING
        * text_to_path.get_text_width_height_descent(line, font, is_math)[0]
        / POINTS_PER_INCH
    )


def text_width(text: str, size: str = "medium") -> float:
    family, parsed = tuple(mpl.rcParams["font.family"]), mpl.rcParams["text.parse_math"]
    return max(
        _line_width(line, _points(size), family, parsed and is_math_text(line))
        for line in text.split("\n")
    )


def text_height(text: str, size: str = "medium") -> float:
    return len(text.splitlines()) * _LEADING * _points(size) / POINTS_PER_INCH


def _pieces(text: str, room: float, size: str) -> Iterator[str]:
    """The parts between which a line may break: "n = 5" if it fits, or words, or else letters."""
    letter = _FORMULA_OR_LETTER if mpl.rcParams["text.parse_math"] else r"\S"
    word = f"(?:{letter})+"
    for phrase in re.findall(f"{word}(?: = {word})*", text):
        for part in [phrase] if text_width(phrase, size) <= room else re.findall(word, phrase):
            first, *rest = [part] if text_width(part, size) <= room else re.findall(letter, part)
            yield from (f" {first}", *rest)


def broken(text: str, room: float, size: str = "medium") -> str:
    """Lines end at spaces, or inside a word that is too long; never inside a formula."""
    if text_width(text, size) <= room:
        return text
    lines: list[str] = []
    for piece in _pieces(text, room, size):
        if lines and text_width(lines[-1] + piece, size) <= room:
            lines[-1] += piece
        else:
            lines.append(piece.lstrip())
    return "\n".join(lines)


def wrap(text: Any, share: float = 1.0) -> str:
    """Break text into at most four lines that fit a share of the figure's width."""
    lines = broken(str(text), share * mpl.rcParams["figure.figsize"][0]).split("\n")
    if len(lines) > _MOST_LINES:
        *kept, last = lines[:_MOST_LINES]
        lines = [*kept, f"{last[:-3]}..."]
    return "\n".join(lines)


def shortened(name: object) -> str:
    """A column's name, cut so that it leaves room for the panel beside it."""
    text = str(name)
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 3]}..."
