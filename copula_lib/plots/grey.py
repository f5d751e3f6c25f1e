"""Turns a finished figure to greys, for a journal that prints no colour."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap, to_rgba_array
from matplotlib.figure import Figure

_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, by which printers' drivers convert
_PROPERTIES = ("facecolor", "edgecolor", "markerfacecolor", "markeredgecolor")


def _greys(colours: Any) -> np.ndarray:
    rgba = to_rgba_array(colours).copy()
    rgba[:, :3] = (rgba[:, :3] @ _LUMA).clip(0, 1)[:, None]
    return rgba


def to_grey(figure: Figure) -> None:
    artist: Any
    for artist in figure.findobj():
        if hasattr(artist, "get_cmap") and artist.get_array() is not None:
            artist.set_cmap(ListedColormap(_greys(artist.get_cmap()(np.linspace(0, 1, 256)))))
            continue
        for name in _PROPERTIES if hasattr(artist, "get_facecolor") else ("color", *_PROPERTIES):
            if hasattr(artist, f"get_{name}") and hasattr(artist, f"set_{name}"):
                greys = _greys(getattr(artist, f"get_{name}")())
                if greys[:, 3].any():
                    getattr(artist, f"set_{name}")(tuple(greys[0]) if len(greys) == 1 else greys)
