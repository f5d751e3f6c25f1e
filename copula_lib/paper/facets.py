"""Puts a view on seaborn's facets, and gives each text room. Lengths are in inches."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn.objects as so
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from copula_lib.paper.selection import numbered, varying
from copula_lib.paper.views import View
from copula_lib.paper.wording import for_matplotlib, marked
from copula_lib.plots.text import broken, text_height, text_width
from copula_lib.plots.theme import blank, draw_plot, headline, legend
from copula_lib.plots.units import DEFAULT_FONT_SIZE

Spans = dict[float, tuple[float, float]]  # where each tick's label starts and ends

_GAP = 0.16  # between panels, with the tick labels that reach over their ends
_TICK = 0.11  # a tick mark, with the space up to its label and after it
_MOST_IN_A_ROW = 4  # panels; more are better read as a table, where their keys make one
_TURNED: dict[str, Any] = {"rotation": -90, "va": "center", "ma": "center"}
_HEADROOM = 0.9  # the share of a panel's planned size that text may count on
_UPRIGHT_DIGITS = 20  # the length of an upright tick label's lines, in widths of a digit


def upright_room() -> float:
    """The length at which an upright tick label is broken into lines."""
    return _UPRIGHT_DIGITS * text_width("0", "small")


def _evenly(axis: Any, room: float) -> dict[float, str]:
    """Round numbers inside the axis' limits."""
    low, high = sorted(axis.get_view_interval())
    bins = int(np.clip(room / (1.5 * text_height("0", "small")), 3, 6))
    locators: list[Any] = [MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10])]
    if axis.get_scale() == "log":
        locators.insert(0, LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5), numticks=9))
    for locator in locators:
        slack = 1e-9 * (high - low) * (axis.get_scale() != "log")
        at = [x for x in locator.tick_values(low, high) if low - slack <= x <= high + slack]
        if len(at) > 1:
            break
    return {x: f"{x * (abs(x) > slack) + 0:.10g}".replace("-", "\N{MINUS SIGN}") for x in at}


def _apart(spans: Spans) -> list[float]:
    """The first, the last, and those between whose labels touch no other."""
    shown: list[float] = []
    for at in spans:
        while at == max(spans) and shown[1:] and spans[shown[-1]][1] > spans[at][0]:
            shown.pop()
        if not shown or spans[shown[-1]][1] <= spans[at][0]:
            shown.append(at)
    return shown


def _strided(spans: Spans) -> list[float]:
    """Every k-th tick, through zero if possible, for the least k at which no labels touch."""
    places = list(spans)
    zero = int(np.argmin(np.abs(places))) if places else 0
    for stride in range(1, len(places)):
        for start in (zero % stride, 0):
            shown = places[start::stride]
            if shown[1:] and all(spans[a][1] <= spans[b][0] for a, b in pairwise(shown)):
                return shown
    return places[:1]


def _set_ticks(axis: Any, given: Mapping[float, str] | None, room: float, upright: bool) -> None:
    """Label as many ticks as fit in `room`; `upright` text stands across the axis."""
    ticks = _evenly(axis, room) if given is None else given
    scaled = axis.get_transform().transform
    low, high = scaled(np.array(sorted(axis.get_view_interval())))
    spans = {}
    for at, text in sorted(ticks.items()):
        centre = room * (scaled(np.array([at]))[0] - low) / (high - low)
        size = text_height(text, "small") if upright else text_width(f"{text}.", "small")
        if -1e-6 <= centre <= room + 1e-6:
            spans[at] = centre - size / 2, centre + size / 2
    shown = _apart(spans) if given else _strided(spans)
    axis.set_ticks(shown, [ticks[at] for at in shown])
    axis.set_minor_locator(NullLocator())


class Facets:
    """The panels of one figure. Columns that do not fit its width fold into further rows.

    `measured` is the axis that shows the measure. `left` and `right` are the room that a kind needs
    beside the panels; by default, that of a labelled axis of numbers.
    """

    def __init__(
        self, view: View, least_width: float, measured: str = "y", left: float = 0, right: float = 0
    ) -> None:
        self.view, self.spec, self.measured = view, view.spec, measured
        data, spec = view.data, view.spec
        # Each measure has a scale of its own, and so has each estimand that has panels of its own.
        placed = [key for key in ("measure", "estimand") if key in (*spec.rows, *spec.columns)]
        self._scaled_by = varying(data, placed)
        self.several = bool(self._scaled_by)
        numbers = text_width("\N{MINUS SIGN}0.005", "small") + _TICK + 2 * text_height("x")
        between = _GAP + numbers * (bool({*self._scaled_by} & {*spec.columns}) and measured == "y")
        self._row_keys = [key for key in spec.rows if key != "measure"]
        right += 2 * text_height("x") * bool(self._row_keys)
        room = mpl.rcParams["figure.figsize"][0] - (left or numbers) - right + between - _GAP
        down, across = numbered(data, spec.rows), numbered(data, spec.columns)
        fitting = max(
            1, int(room / (least_width * mpl.rcParams["font.size"] / DEFAULT_FONT_SIZE + between))
        )
        columns = self._columns(across.max() + 1, fitting)
        folds = across.max() // columns + 1
        self.row = (down * folds + across // columns).rank(method="dense").astype(int) - 1
        self.column = across % columns
        self.width = room / columns - between
        self._folded = folds > 1
        self.legend: list[tuple[str, dict[str, Any]]] = []  # each entry's text and look
        self._facet()

    def _columns(self, count: int, fitting: int) -> int:
        """The panels in a row: one row for each value of the first key if it fits, or even rows."""
        data, keys = self.view.data, varying(self.view.data, self.spec.columns)
        if keys[1:] and (count > fitting or (count > _MOST_IN_A_ROW and not self.spec.rows)):
            sizes = data.drop_duplicates(keys)[keys[0]].value_counts()
            if sizes.nunique() == 1 and 1 < sizes.iloc[0] <= fitting:
                return int(sizes.iloc[0])
        return math.ceil(count / math.ceil(count / fitting))

    def _text(self, keys: Iterable[str], row: Any) -> str:
        return for_matplotlib(self.view.words.cell(keys, row))

    def _facet(self) -> None:
        data, self.figure = self.view.data, blank(1)
        shared: dict[str, Any] = {"x": True, "y": True}
        if self.spec.kind == "zip":
            shared["x"] = False if self._folded else "col"
        elif self.several:
            in_columns = {*self._scaled_by} <= {*self.spec.columns} and not self._folded
            in_rows = {*self._scaled_by} <= {*self.spec.rows}
            shared[self.measured] = "row" if in_rows else "col" if in_columns else False
        order = {"row": sorted(set(self.row)), "col": sorted(set(self.column))}
        plot = so.Plot().facet(self.column, self.row, order).share(**shared)
        draw_plot(plot, self.figure)
        grid = np.reshape(np.array(self.figure.axes, object), (len(order["row"]), -1))
        self._panels = {at: (grid[at], rows) for at, rows in data.groupby([self.row, self.column])}
        for at, axes in np.ndenumerate(grid):
            axes.set_visible(at in self._panels)
        self._shared = shared

    def __iter__(self) -> Iterator[tuple[Any, pd.DataFrame]]:
        return iter(self._panels.values())

    def _align(self, name: str) -> None:
        """Folding has parted panels that are to be compared, so they are given the same limits."""
        keys = self.spec.columns if self.spec.kind == "zip" else self._scaled_by
        groups = defaultdict(list)
        for axes, rows in self:
            groups[tuple(rows[keys].iloc[0])].append(axes)
        for group in groups.values():
            ends = np.array([getattr(axes, f"get_{name}lim")() for axes in group])
            for axes in group:
                axes.set(**{f"{name}lim": (ends.min(), ends.max())})

    def _scale(self, name: str, default: str | None) -> None:
        scale, limits = (
            getattr(self.spec, f"{name}scale") or default,
            getattr(self.spec, f"{name}lim"),
        )
        for axes, _ in self:
            if scale == "log" and getattr(axes, f"get_{name}scale")() != "log":
                axes.set(**{f"{name}scale": "log"})
        if self._shared[name] is False or (self._folded and self._shared[name] is not True):
            self._align(name)
        for axes, rows in self:
            ends = limits.get(rows["measure"].iloc[0]) if isinstance(limits, dict) else limits
            if ends:
                if scale == "log" and any(end is not None and end <= 0 for end in ends):
                    raise ValueError(f"{name}lim must be positive on a log scale")
                axes.set(**{f"{name}lim": ends})

    def _axis_label(self, name: str, default: str | None, rows: pd.DataFrame) -> str:
        own = getattr(self.spec, f"{name}label")
        if own is None and default is None:
            default = self.view.words.value("measure", rows["measure"].iloc[0])
            default += ", difference" * (self.spec.kind == "differences")
        return for_matplotlib(str(default) if own is None else marked(own))

    def _name_columns(self, default: str | None) -> None:
        """Sets the titles, but for those that repeat the one above, and the labels of x."""
        above, room = dict[int, str](), self.width + _GAP / 4
        keys = [key for key in self.spec.columns if key != "measure"]
        for (row, column), (axes, rows) in self._panels.items():
            title = self._text(keys, rows.iloc[0])
            axes.set_title("" if above.get(column) == title else broken(title, room), visible=True)
            above[column] = title
            shown = (row + 1, column) not in self._panels or self._shared["x"] in (False, "row")
            axes.tick_params(labelbottom=shown)
            axes.set_xlabel(broken(self._axis_label("x", default, rows), room), visible=shown)

    def _name_rows(self, default: str | None, room: float) -> None:
        """Sets the labels of y and of the rows. Long ones make the panels narrower."""
        left, right = 0.0, 0.0
        for (row, column), (axes, rows) in self._panels.items():
            shown = (row, column - 1) not in self._panels or self._shared["y"] in (False, "col")
            axes.tick_params(labelleft=shown)
            axes.set_ylabel(broken(self._axis_label("y", default, rows), room), visible=shown)
            left = max(left, text_height(axes.get_ylabel()))
            if self._row_keys and (row, column + 1) not in self._panels:
                text = broken(self._text(self._row_keys, rows.iloc[0]), room)
                right = max(right, text_height(text))
                axes.annotate(text, (1, 0.5), (4, 0), "axes fraction", "offset points", **_TURNED)
        excess = sum(max(0, each - 2 * text_height("x")) for each in (left, right))
        self.width -= excess / (1 if self._shared["y"] in (False, "col") else self.column.max() + 1)

    def _text_between_rows(self, tick_height: float) -> float:
        total = 0.0
        for row in set(self.row):
            own = [axes for at, (axes, _) in self._panels.items() if at[0] == row]
            total += _GAP / 2 + max(
                text_height(axes.get_title()) + _GAP / 2 * bool(axes.get_title()) for axes in own
            )
            under = [
                text_height(axes.get_xlabel()) for axes in own if axes.xaxis.label.get_visible()
            ]
            total += max(under) + tick_height + _TICK if under else 0
        return total

    def _x_ticks(self, ticks: Mapping[float, str]) -> tuple[dict[float, str], bool]:
        """Names are broken to fit their slots, and turned upright if that would break words."""
        slot = _HEADROOM * self.width / max(len(ticks), 1) - text_width("0", "small")
        words = [word for text in ticks.values() for word in text.split()]
        upright = any(text_width(word, "small") > slot for word in words)
        room = upright_room() if upright else slot
        return {at: broken(text, room, "small") for at, text in ticks.items()}, upright

    def finish(
        self,
        title: str,
        height: float,
        labels: Mapping[str, str | None],
        ticks: Mapping[str, Mapping[float, str]],
        x_scale: str | None = None,
        below: float = 0,
    ) -> Any:
        """Labels, limits and ticks. A label of None is the measure's name.

        `height` is a panel's, and `below` is room under the last row. `x_scale` is that of an
        x axis whose ticks are numbers; without it they are names.
        """
        figure, spec, rows, upright = self.figure, self.spec, self.row.max() + 1, False
        self._scale("x", x_scale)
        self._scale("y", None)
        # Lines of text for the margin, the title and the legend. The last two grow the figure
        # themselves if they need more.
        lines = 0.5 + 1.6 * bool(title) + 2 * bool(self.legend)
        figure.set_figheight(below + lines * text_height("x"))
        if title:
            headline(figure, for_matplotlib(title))
        if self.legend:
            legend(figure, *zip(*self.legend, strict=True))
        ticks, tick_height = dict(ticks), text_height("0", "small")
        if ticks.get("x") and not x_scale:
            ticks["x"], upright = self._x_ticks(ticks["x"])
            extent = text_width if upright else text_height
            tick_height = max(extent(text, "small") for text in ticks["x"].values())
        if spec.height:
            self._name_columns(labels["x"])
            around = figure.get_figheight() + self._text_between_rows(tick_height)
            least = height if "y" in ticks else 3 * text_height("x")
            if spec.height < (needed := around + rows * least):
                raise ValueError(f"its text needs a height of {needed + 0.05:.1f} inches or more")
            height = (spec.height - around) / rows
        self._name_rows(labels["y"], _HEADROOM * height)
        self._name_columns(labels["x"])
        around = figure.get_figheight() + self._text_between_rows(tick_height)
        figure.set_figheight(spec.height or around + rows * height)
        for name, room in (("x", self.width), ("y", height)):
            done = set()  # shared axes have one set of ticks
            for axes, _ in self:
                axis = getattr(axes, f"{name}axis")
                if id(axis.major) not in done:
                    done.add(id(axis.major))
                    _set_ticks(axis, ticks.get(name), _HEADROOM * room, upright or name == "y")
                axis.get_major_ticks()  # made now, their texts parse formulas as the others do
                if not (axis.label.get_visible() and axis.label.get_text()):
                    axis.set_label_coords(0, 0)  # spares measuring the ticks to place it
                if upright and name == "x":
                    axis.set_tick_params(labelrotation=90)
        return figure
