"""The look that all figures share, and how they are saved."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from copula_lib.tables.atomic import whole_file

Figures = Iterator[tuple[str, Figure]]
Arguments = ParamSpec("Arguments")

# Okabe and Ito's palette, which colour-blind readers can tell apart, and two of Tol's colours.
BLUE, ORANGE, GREEN, RED, PINK, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
GREY = "#777777"
_LOOKS = list(
    zip(
        [BLUE, ORANGE, GREEN, PINK, RED, SKY, "#000000", "#999933", "#882255"],
        "os^DvP*X<",
        strict=True,
    )
)
_OWN_LOOK = {"hoff": 0, "genest": 1, "polyserial": 2, "polychoric": 3, "gibbs": 5}
_OWN_LOOK |= {
    "gp": 0,
    "betel": 4,
    "spline": 2,
    "abc": 6,
    "el": 0,
    "el_published": 5,
    "betel_published": 1,
}
_UNDATED: dict[str, dict[str, Any]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
_style: ContextVar[dict[str, Any] | None] = ContextVar("style", default=None)


@contextmanager
def styled(width: float = 6.5, font: str = "DejaVu Sans", font_size: float = 8) -> Iterator[None]:
    """Sets the width in inches and the font of the figures that are made inside it."""
    settings: Any = {
        "figure.figsize": (width, 0.6 * width),
        "font.family": [font, "DejaVu Sans"],
        "font.size": font_size,
        "axes.titlesize": "medium",
        "figure.titlesize": "large",
        "figure.labelsize": "medium",
        "xtick.labelsize": "small",
        "ytick.labelsize": "small",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.titley": 1.0,  # spares measuring every tick label to place each title
        "lines.linewidth": 1.1,
        "lines.markersize": 3,
        "legend.frameon": False,
        "text.parse_math": False,  # a $ in a column's name is a dollar sign
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,  # which would then show as its source
        "pdf.fonttype": 42,  # journals refuse the default, Type 3
        "ps.fonttype": 42,
        "svg.hashsalt": "copula-lib",
    }
    token = _style.set(settings)
    try:
        with mpl.rc_context(settings):
            yield
    finally:
        _style.reset(token)


class StyledFigure(Figure):
    """Keeps its style when it is drawn or saved later, since ticks and fonts are settled then."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._style: Any = _style.get()

    def draw(self, renderer: Any) -> None:
        with mpl.rc_context(self._style):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with mpl.rc_context(self._style):
            super().savefig(*args, **kwargs)


def themed(draw: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    """Run in the default style, unless the caller has set one."""

    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        if _style.get():
            return draw(*args, **kwargs)
        with styled():
            return draw(*args, **kwargs)

    return wrapper


def panels(rows: int, columns: int, height: float, **shared: Any) -> tuple[Figure, np.ndarray]:
    """A grid of axes; `height` is that of one row, as a share of the figure's width."""
    width, margin = mpl.rcParams["figure.figsize"][0], 0.1 * mpl.rcParams["font.size"]
    figure = StyledFigure(
        (width, rows * height * max(width, 6.5 * margin) + margin), layout="constrained"
    )
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def wrapped_panels(
    count: int, most_columns: int, height: float, **shared: Any
) -> tuple[Figure, np.ndarray]:
    """`count` axes in reading order, in rows that are as even as may be."""
    rows = -(-count // most_columns)
    figure, axes = panels(rows, -(-count // rows), height, **shared)
    for spare in axes.flat[count:]:
        spare.set_visible(False)
    for above in axes.flat[max(count - axes.shape[1], 0) : count]:
        above.xaxis.set_tick_params(labelbottom=True)
    return figure, axes.ravel()[:count]


def wrap(text: Any, share: float = 1.0) -> str:
    """Break text into lines that fit a share of the figure's width."""
    letters = share * mpl.rcParams["figure.figsize"][0] * 115 / mpl.rcParams["font.size"]
    return textwrap.fill(str(text), max(8, int(letters)), max_lines=4, placeholder="...")


def headline(figure: Figure, text: str) -> None:
    figure.suptitle(wrap(text, 0.85))


def method_looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A built-in method always has the same colour and marker; others take those left over."""
    names = list(names)
    own = {name: _OWN_LOOK[name] for name in names if name in _OWN_LOOK}
    spare = cycle([k for k in range(len(_LOOKS) - 1, -1, -1) if k not in own.values()])
    chosen = {name: _LOOKS[own[name] if name in own else next(spare)] for name in names}
    return {
        name: {"color": color, "marker": marker, "linestyle": ("-", "--", ":")[k // len(_LOOKS)]}
        for k, (name, (color, marker)) in enumerate(chosen.items())
    }


def legend(figure: Figure, labels: Sequence[str], looks: Iterable[dict[str, Any]]) -> None:
    """Below the panels, in room of its own."""
    size, texts = mpl.rcParams["font.size"], [wrap(label, 0.4) for label in labels]
    longest = max(len(line) for text in texts for line in text.split("\n"))
    columns = int(np.clip(115 * figure.get_figwidth() / size // (longest + 7), 1, len(texts)))
    lines = max(
        sum(text.count("\n") + 1.4 for text in part) for part in np.array_split(texts, columns)
    )
    figure.set_figheight(figure.get_figheight() + (lines - 1.4) * 1.2 * size / 72)
    handles = [Line2D([], [], **look) for look in looks]
    figure.legend(handles, texts, loc="outside lower center", ncols=columns)


@themed
def save(figure: Figure, paths: Sequence[Path], dpi: int = 200) -> None:
    """Write each file whole, in the format of its suffix, with no date in it."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)  # once, not again for each format
        figure.set_layout_engine(None)
    for path in map(Path, paths):
        with whole_file(path) as partial:
            figure.savefig(
                partial, format=path.suffix[1:], dpi=dpi, metadata=_UNDATED.get(path.suffix)
            )
