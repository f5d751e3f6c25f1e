"""The look that all figures share, and how they are saved."""

import io
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from itertools import count
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from copula_lib.plots.text import broken, text_height, text_width
from copula_lib.plots.units import DEFAULT_FONT_SIZE, DEFAULT_WIDTH, POINTS_PER_INCH
from copula_lib.tables.atomic import whole_file

Arguments = ParamSpec("Arguments")
FilePath = str | os.PathLike[str]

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
_COLOURS = [BLUE, ORANGE, GREEN, PINK, RED, SKY, "#000000", "#999933", "#882255"]
_MARKERS = "os^DvP*X<"
_DASHES = [
    (),
    (4, 1.5),
    (1, 1),
    (5, 1, 1, 1),
    (8, 2),
    (3, 1, 1, 1, 1, 1),
    (1, 2.5),
    (6, 1, 3, 1),
    (2, 2),
]
# Each built-in method's place in the three lists above. A line holds methods that meet in a study.
_OWN_LOOK = {
    **{"hoff": 0, "genest": 1, "polyserial": 2, "polychoric": 3, "averaged": 4, "gibbs": 5},
    **{"gp": 0, "spline": 2, "betel": 4},
    **{"el": 0, "betel_published": 1, "el_published": 5, "abc": 6},
    **{"pairwise": 1, "pairwise_normal": 2, "factors": 3, "rank_likelihood": 4, "sparse": 5},
}
_LEGEND_KEY = 4.6  # in font sizes: an entry's sample line, and the gaps on both sides of its text
_MARGIN_PER_POINT = 0.1  # inches for a title, an axis and a legend, for each point of the font
_NARROWEST_MARGINS = 6.5  # rows stop shrinking with a figure that is narrower than this many
_UNDATED: dict[str, dict[str, Any]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
_style: ContextVar[dict[str, Any] | None] = ContextVar("style", default=None)


@contextmanager
def styled(
    width: float = DEFAULT_WIDTH, font: str = "DejaVu Sans", font_size: float = DEFAULT_FONT_SIZE
) -> Iterator[None]:
    """Set the width and the font of the figures that are made inside a `with` block.

    Parameters
    ----------
    width : float
        In inches.
    font : str
        An installed family, or "serif" or "sans-serif".
    font_size : float
        In points.

    Returns
    -------
    context manager

    Examples
    --------
    >>> import copula_lib as cl
    >>> from copula_lib import plots
    >>> with styled(width=3.3):
    ...     figure = plots.heat_map(cl.mixed_correlation(cl.dataset("gss1994").dropna()))
    >>> float(figure.get_figwidth())
    3.3
    """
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
        "lines.solid_capstyle": "butt",  # a thick line ends where its data do
        "legend.frameon": False,
        "legend.handlelength": 2.8,  # long enough to show a pattern of dashes
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.2,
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


def _current(keys: Iterable[Any]) -> dict[str, Any]:
    return {key: mpl.rcParams[key] for key in keys}


class StyledFigure(Figure):
    """Keeps its style when it is drawn or saved later, since ticks and fonts are settled then."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._style: Any = _current(_style.get() or ())

    def draw(self, renderer: Any) -> None:
        with mpl.rc_context(self._style):
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with mpl.rc_context(self._style):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has set up its backend."""
        self.savefig(image := io.BytesIO(), format="png", dpi=120)
        return image.getvalue()


def themed(draw: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    """Run in the default style, unless the caller has set one."""

    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        if _style.get():
            return draw(*args, **kwargs)
        with styled():
            return draw(*args, **kwargs)

    return wrapper


def blank(height: float) -> Figure:
    """An empty figure of the style's width; `height` is in inches."""
    return StyledFigure((mpl.rcParams["figure.figsize"][0], height), layout="constrained")


def _blank_for_rows(rows: int, height: float) -> Figure:
    """A narrow figure's rows are as high as a wide one's, since its text is no smaller."""
    width, points = mpl.rcParams["figure.figsize"][0], mpl.rcParams["font.size"]
    margin = _MARGIN_PER_POINT * points
    return blank(rows * height * max(width, _NARROWEST_MARGINS * margin) + margin)


def panels(rows: int, columns: int, height: float, **shared: Any) -> tuple[Figure, np.ndarray]:
    """A grid of axes; `height` is that of one row, as a share of the figure's width."""
    figure = _blank_for_rows(rows, height)
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def draw_plot(plot: Any, figure: Figure) -> None:
    """Compile a `seaborn.objects.Plot` on the figure, in our style and not in seaborn's."""
    with warnings.catch_warnings():  # seaborn 0.13 passes arguments that pandas 3 is retiring
        warnings.filterwarnings("ignore", category=DeprecationWarning, module="seaborn")
        plot.theme(_current(plot.config.theme)).on(figure).plot()


def wrapped_panels(
    number: int, least_width: float, height: float, share: bool = False
) -> tuple[Figure, list[Any], float]:
    """Axes in reading order, in even rows; and the share of the figure's width that each has."""
    import seaborn.objects as so  # half a second, which most figures of a result can do without

    room = mpl.rcParams["figure.figsize"][0] * DEFAULT_FONT_SIZE / mpl.rcParams["font.size"]
    rows = math.ceil(number / max(1, int(room / least_width)))
    columns, figure = math.ceil(number / rows), _blank_for_rows(rows, height)
    draw_plot(so.Plot().facet(list(range(number)), wrap=columns).share(x=share, y=share), figure)
    for axes in figure.axes:
        axes.set_title("")
        axes.xaxis.label.set_visible(axes.xaxis.label.get_visible() or not share)
    return figure, figure.axes, 0.8 / columns


def headline(figure: Figure, text: str) -> None:
    """A title; the figure grows by any lines after the first."""
    lines = broken(text, 0.96 * figure.get_figwidth(), "large")
    figure.set_figheight(figure.get_figheight() + text_height(lines.partition("\n")[2], "large"))
    figure.suptitle(lines)


def method_looks(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A built-in method always has the same colour, marker and dashes; others take those left."""
    names, size = list(names), len(_COLOURS)
    owners = {_OWN_LOOK[name]: name for name in reversed(names) if name in _OWN_LOOK}
    own = {name: k for k, name in owners.items()}
    spare = (k for k in count() if k not in owners)
    looks = {}
    for name in names:
        lap, k = divmod(own[name] if name in own else next(spare), size)
        dashes = _DASHES[(k + 2 * lap) % size]
        looks[name] = {
            "color": _COLOURS[k],
            "marker": _MARKERS[(k + lap) % size],
            "linestyle": (0, dashes) if dashes else "-",
        }
    return looks


def legend(figure: Figure, labels: Sequence[str], looks: Iterable[dict[str, Any]]) -> None:
    """Below the panels, in as few rows as fit. Each look is the keywords of a line."""
    room = 0.97 * figure.get_figwidth()
    key = _LEGEND_KEY * mpl.rcParams["font.size"] / POINTS_PER_INCH
    texts = [broken(label, room - key) for label in labels]
    for rows in range(1, len(texts) + 1):
        columns = np.array_split(texts, math.ceil(len(texts) / rows))
        if sum(key + max(map(text_width, column)) for column in columns) <= room:
            break
    line = text_height("x")  # the figure has room for one row, with 0.3 of a line between rows
    height = max(sum(text_height(text) + 0.3 * line for text in column) for column in columns)
    figure.set_figheight(figure.get_figheight() + height - 1.3 * line)
    handles = [Line2D([], [], **look) for look in looks]
    figure.legend(handles, texts, loc="outside lower center", ncols=len(columns))


@themed
def save(figure: Figure, paths: FilePath | Sequence[FilePath], dpi: int = 200) -> None:
    """Write a figure to files, each whole and with no date in it.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
        From any function of this package, or your own.
    paths : path or list of paths
        Each suffix, such as ".pdf", ".png" or ".svg", sets the format.
    dpi : int
        Dots per inch of a raster.

    Returns
    -------
    None

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(Figure(), [f"{folder}/empty.pdf"])
    ...     os.listdir(folder)
    ['empty.pdf']
    """
    if engine := figure.get_layout_engine():
        engine.execute(figure)  # once, not again for each format
        figure.set_layout_engine(None)
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        with whole_file(path) as partial:
            figure.savefig(
                partial, format=path.suffix[1:], dpi=dpi, metadata=_UNDATED.get(path.suffix)
            )
