"""Draws each kind of figure, and says in words what it shows."""

import math
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from copula_lib.paper.digits import with_error
from copula_lib.paper.facets import Facets, upright_room
from copula_lib.paper.measure_facts import IDEALS, NOMINAL
from copula_lib.paper.selection import numbered, numeric
from copula_lib.paper.source import HIGH, LOW
from copula_lib.paper.views import View
from copula_lib.paper.wording import for_matplotlib, marked
from copula_lib.plots.text import broken, text_height, text_width
from copula_lib.plots.theme import GREY, method_looks
from copula_lib.plots.units import DEFAULT_FONT_SIZE, POINTS_PER_INCH

_LARGEST = 1e150  # beyond it, matplotlib's own arithmetic overflows
_LOG_RATIO = 8  # positive values that span this factor get a log axis
_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.6, "linestyle": "--", "zorder": 0.5}
_COVERS, _MISSES = "#A6CEE3", "#992F00"  # light and dark, so that they differ in grey too
_LEAST_PANEL = 0.6  # inches: three fit across one column of a journal
_BOX = 0.03  # inches: the least room for one method's distribution
_STAIR = 0.13  # inches: the height of a key's steps under a nested loop
_MOST_MARKERS = 24  # on one line of a nested loop
_NAMES_SHARE = 0.33  # of a figure's width, for the names of the cells down its side
_SPACED = 1.2  # a name's slot, over the height of its text
_DARK = 1.45  # a colour whose red, green and blue sum to less takes white text


def _finite(values: pd.Series) -> pd.Series:
    """The values, with gaps for those too large to draw."""
    return values.where(values.abs() < _LARGEST)


def _tall(lines: float) -> float:
    """The height of this many lines of text, in inches."""
    return lines * text_height("x")


def _title(view: View, subject: str = "") -> str:
    words, spec, first = view.words, view.spec, view.data.iloc[0]
    if spec.title is not None:
        parts = [marked(spec.title), words.cell(spec.each, first)] if spec.title else []
    else:
        parts = [subject, words.cell(view.fixed, first)]
    return ": ".join(filter(None, parts))


def _measures(view: View) -> str:
    return view.words.measures(view.data["measure"].unique())


def _keys(view: View, keys: list[str]) -> str:
    return ", ".join(map(view.words.key, keys))


def _slots(view: View, keys: list[str]) -> tuple[pd.Series, dict[float, str]]:
    """Each row's place along an axis of names, and the names. Numbers come in rising order."""
    data, words = view.data, view.words
    values = numeric(data[keys[0]]) if len(keys) == 1 else None
    at = numbered(data, keys) if values is None else values.rank(method="dense").astype(int) - 1
    names = {
        at[k]: words.value(keys[0], row[keys[0]]) if len(keys) == 1 else words.cell(keys, row)
        for k, row in data[~at.duplicated()].iterrows()
    }
    return at, {place: for_matplotlib(name) for place, name in sorted(names.items())}


def _dodge(view: View) -> pd.Series:
    """Each method's offset within a slot of width 1."""
    if "method" in view.spec.placed:
        return pd.Series(0.0, view.data.index)
    order = numbered(view.data, ["method"])
    return (order + 0.5) / (order.max() + 1) - 0.5


def _bars(facets: Facets, at: pd.Series, ends: tuple[str, str], **style: Any) -> None:
    """A segment for each row, along the measure's axis."""
    data, looks = facets.view.data, method_looks(facets.view.words.methods)
    colours = data["method"].map({name: look["color"] for name, look in looks.items()}).to_numpy()
    segments = np.array([at, *(_finite(data[end]) for end in ends)])
    for axes, rows in facets:
        draw = axes.vlines if facets.measured == "y" else axes.hlines
        draw(*segments[:, rows.index], **{"color": colours[rows.index].tolist()} | style)


def _points(facets: Facets, at: pd.Series, style: dict[str, Any], **bars: Any) -> None:
    """Each method's values with their Monte Carlo intervals; `style` is laid over its look.

    seaborn's own marks would try every mix of colour, marker and dashes in every panel.
    """
    data, words = facets.view.data, facets.view.words
    if getattr(facets.spec, f"{facets.measured}scale") == "log" and (data["value"] <= 0).any():
        raise ValueError(f"{facets.measured}scale is log, but some values are not positive")
    _bars(facets, at, (LOW, HIGH), **{"linewidth": 0.7, "gid": "errors"} | bars)
    points, methods = np.array([at, _finite(data["value"])]), data["method"].to_numpy()
    looks = method_looks(words.methods)
    for name in filter(set(methods).__contains__, facets.spec.methods or words.methods):
        look = looks[name] | style
        label = for_matplotlib(words.value("method", name))
        facets.legend.append((label, looks[name] | {"linestyle": look["linestyle"]}))
        for axes, rows in facets:
            if len(own := rows.index[methods[rows.index] == name]):
                ordered = points[:, own[np.argsort(points[0, own])]]
                axes.plot(*ordered[:: 1 if facets.measured == "y" else -1], label=name, **look)


def _mark_ideals(facets: Facets) -> None:
    for axes, rows in facets:
        ideal = 0 if facets.spec.kind == "differences" else IDEALS.get(rows["measure"].iloc[0])
        if ideal is not None and (
            ideal or getattr(facets.spec, f"{facets.measured}scale") != "log"
        ):
            (axes.axhline if facets.measured == "y" else axes.axvline)(ideal, **_GUIDE)


def _height(facets: Facets) -> float:
    """A panel's height: 0.6 of its width, but between 6.5 and 14 lines of text."""
    return float(np.clip(0.6 * facets.width, _tall(6.5), _tall(14)))


def _room_for(names: dict[float, str]) -> float:
    """The least width of a panel with these names along its foot, should they stand upright."""
    texts = (broken(each, upright_room(), "small") for each in names.values())
    return _SPACED * len(names) * max(text_height(text, "small") for text in texts)


def lines(view: View) -> Figure:
    """A measure against one key or several, with a line for each method."""
    spec, (at, names) = view.spec, _slots(view, view.spec.x)
    values, scale = numeric(view.data[spec.x[0]]) if len(spec.x) == 1 else None, None
    if values is None and (spec.xscale or spec.xlim):
        raise ValueError("xscale and xlim need an x of numbers")
    if values is not None and (len(names) > 1 or spec.xscale or spec.xlim):
        wide = 0 < _LOG_RATIO * values.min() <= values.max()
        scale = spec.xscale or ("log" if wide else "linear")
        if scale == "log" and values.min() <= 0:
            raise ValueError(f"xscale is log, but {spec.x[0]} is not always positive")
        names = dict(zip(sorted(values.unique()), names.values(), strict=True))
        shift = 0.05 * _dodge(view)  # of the axis' length, so that bars do not hide each other
        x = (
            values * (values.max() / values.min()) ** shift
            if scale == "log"
            else values + np.ptp(values) * shift
        )
    else:
        x = at + 0.5 * _dodge(view)
    facets = Facets(view, max(_LEAST_PANEL, 0 if scale else _room_for(names)))
    _points(facets, x, {})
    _mark_ideals(facets)
    if not scale:
        facets.figure.axes[0].set_xlim(-0.5, len(names) - 0.5)
    subject = _measures(view)
    if spec.kind == "differences":
        subject += f", minus that of {view.words.value('method', str(spec.reference))}"
    labels = {"x": _keys(view, spec.x), "y": None}
    return facets.finish(_title(view, subject), _height(facets), labels, {"x": names}, scale)


def _down(view: View) -> tuple[pd.Series, dict[float, str], float, float]:
    """Cells down the side: their places and names, the room these need, and a slot's height."""
    at, names = _slots(view, view.spec.y)
    room = _NAMES_SHARE * mpl.rcParams["figure.figsize"][0]
    names = {place: broken(name, room, "small") for place, name in names.items()}
    beside = _tall(1.2 + 2 * bool(_y_label(view) or view.spec.ylabel))  # a margin, and any label
    left = max(text_width(name, "small") for name in names.values()) + beside
    return at, names, left, _SPACED * max(text_height(name, "small") for name in names.values())


def _y_label(view: View) -> str:
    """Cells of several keys name their own keys."""
    return _keys(view, view.spec.y) if len(view.spec.y) == 1 else ""


def overview(view: View) -> Figure:
    """Cells down the side, and a dot for each method along the measure's axis."""
    at, names, left, slot = _down(view)
    facets = Facets(view, 0.5, "x", left)
    _points(facets, at + 0.8 * _dodge(view), {"linestyle": ""})
    _mark_ideals(facets)
    for axes, _ in facets:
        stripes = [(place - 0.5, 1) for place in range(0, len(names), 2)]
        axes.add_collection(
            mpl.collections.PolyCollection(
                [[(0, y), (1, y), (1, y + h), (0, y + h)] for y, h in stripes],
                transform=axes.get_yaxis_transform(),
                color="0.95",
                linewidth=0,
                zorder=0,
            ),
            autolim=False,
        )
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(len(names) - 0.5, -0.5)
    height = max(_tall(4), len(names) * max(slot, _tall(0.33) * _dodge(view).nunique()))
    labels = {"x": None, "y": _y_label(view)}
    return facets.finish(_title(view, _measures(view)), height, labels, {"y": names})


def distributions(view: View) -> Figure:
    """Each method's median, quartiles and central 95%, against the truth."""
    (at, names), count = _slots(view, view.spec.x), _dodge(view).nunique()
    scale = (
        None if len(view.spec.x) != 1 or numeric(view.data[view.spec.x[0]]) is None else "linear"
    )
    boxes = _BOX * count * len(names)
    facets = Facets(view, max(_LEAST_PANEL, boxes, 0 if scale else _room_for(names)))
    x = at + 0.8 * _dodge(view)
    # In points: 0.6 of a method's room, so that neighbours stay apart.
    thick = min(3.0, 0.6 * POINTS_PER_INCH * facets.width / (count * len(names)))
    medians = {"linestyle": "", "markersize": min(4, 1.6 * thick), "zorder": 3}
    _points(facets, x, medians, color="black", linewidth=thick / 4, zorder=4)
    _bars(facets, x, ("q025", "q975"), linewidth=thick / 4, gid="95%")
    _bars(facets, x, ("q25", "q75"), linewidth=thick, gid="50%")
    for axes, rows in facets:
        own = at[rows.index].drop_duplicates()
        axes.hlines(_finite(rows["truth"][own.index]), own - 0.5, own + 0.5, **_GUIDE)
        axes.set_xlim(-0.5, len(names) - 0.5)
    labels = {"x": _keys(view, view.spec.x), "y": None}
    return facets.finish(_title(view, "Estimates"), _height(facets), labels, {"x": names}, scale)


def zip_plot(view: View) -> Figure:
    """Intervals ranked by their distance from the truth (Morris, White and Crowther 2019)."""
    facets = Facets(view, 0.4, left=_tall(3.5))
    for axes, rows in facets:
        first = rows.iloc[0]
        covers = (rows["lower"] <= first["truth"]) & (first["truth"] <= rows["upper"])
        known = _finite(pd.concat([rows["lower"], rows["upper"], rows["truth"]]))
        ends = (rows[end].clip(known.min(), known.max()) for end in ("lower", "upper"))
        axes.hlines(
            rows["centile"], *ends, np.where(covers, _COVERS, _MISSES), linewidth=0.8, gid="values"
        )
        axes.axvline(first["truth"], color="black", linewidth=0.6)
        axes.axhline(100 * NOMINAL, color="black", linewidth=0.6, linestyle="--")
        axes.axhspan(
            100 * first[LOW],
            100 * first[HIGH],
            color="black",
            alpha=0.2,
            linewidth=0,
            gid="errors",
            zorder=3,
        )
        axes.set_ylim(0, 100)
    facets.legend += [("Covers", {"color": _COVERS}), ("Misses", {"color": _MISSES})]
    facets.legend += [("Coverage", {"color": "0.8", "linewidth": 5})]
    return facets.finish(_title(view, "Zip plot"), _tall(8), {"x": "Interval", "y": "Centile"}, {})


def nested_loop(view: View) -> Figure:
    """Every cell along one axis, with steps below it that show each key's value."""
    data, keys, words = view.data, view.spec.x, view.words
    levels = {key: _slots(view, [key]) for key in keys}
    order = pd.DataFrame({key: at for key, (at, _) in levels.items()}, data.index)
    at = order.groupby(keys).ngroup() if keys else numbered(data, [])
    facets, count = Facets(view, 1), at.max() + 1
    steps = {"drawstyle": "steps-mid", "markevery": math.ceil(count / _MOST_MARKERS)}
    _points(facets, at + 0.6 * _dodge(view), steps)
    _mark_ideals(facets)
    axes: Any = facets.figure.axes[-1]
    depth = _tall(0.5)
    axes.set_xlim(-0.5, count - 0.5)
    inches = facets.figure.dpi_scale_trans + ScaledTranslation(0, 0, axes.transAxes)
    for key, (place, names) in levels.items():
        name = f"{for_matplotlib(words.key(key))}: {', '.join(names.values())}"
        text = broken(name, 0.85 * facets.width, "small")
        axes.text(0, -depth, text, transform=inches, va="top", fontsize="small")
        depth += text_height(text, "small") + _STAIR + _tall(0.2)
        rises = place.groupby(at).first() / max(len(names) - 1, 1)
        axes.plot(
            np.arange(count + 1) - 0.5,
            _STAIR * np.append(rises, rises.iloc[-1]) - depth,
            transform=blended_transform_factory(axes.transData, inches),
            scaley=False,
            drawstyle="steps-post",
            color=GREY,
            linewidth=0.7,
            clip_on=False,
        )
        depth += _tall(0.4)
    if view.spec.xlabel:
        axes.xaxis.labelpad = POINTS_PER_INCH * depth
    title = _title(view, _measures(view))
    return facets.finish(title, _height(facets), {"x": "", "y": None}, {"x": {}}, below=depth)


def _colours(values: pd.Series, measure: str, limits: Any, grey: bool) -> dict[str, Any]:
    """White is the measure's ideal, if it has one; but in grey its two sides would look alike."""
    ideal = IDEALS.get(measure)
    known: list[Any] = [*values.dropna(), *[ideal] * (ideal is not None)] or [0]
    given: Any = (limits.get(measure) if isinstance(limits, dict) else limits) or (None, None)
    low = min(known) if given[0] is None else given[0]
    high = max(known) if given[1] is None else given[1]
    high = high if high > low else low + max(abs(low), 1) / 100
    if ideal is None or grey:
        return {"norm": Normalize(low, high), "cmap": "Blues"}
    distances = np.linspace(low, high, 256) - ideal
    shades = mpl.colormaps["RdBu"](0.5 + 0.5 * distances / np.abs(distances).max())
    return {"norm": Normalize(low, high), "cmap": ListedColormap(shades)}


def heat_map(view: View) -> Figure:
    """A measure's value and error, written on a coloured grid of two keys."""
    data, (x, across), (y, down, left, slot) = view.data, _slots(view, view.spec.x), _down(view)
    texts = ["\n".join(with_error(*pair)) for pair in zip(data["value"], data["mcse"], strict=True)]
    needed = len(across) * (max(text_width(text, "x-small") for text in texts) + _tall(0.25))
    facets = Facets(view, needed * DEFAULT_FONT_SIZE / mpl.rcParams["font.size"], "", left)
    if facets.width < needed:
        raise ValueError(
            f"{len(across)} values across do not fit its width; swap x and y, or widen it"
        )
    values = _finite(data["value"])
    colours = _colours(values, data["measure"].iloc[0], view.spec.clim, bool(view.spec.grey))
    for axes, rows in facets:
        grid = np.full((len(down), len(across)), np.nan)
        grid[y[rows.index], x[rows.index]] = values[rows.index]
        edges = (np.arange(count + 1) - 0.5 for count in grid.shape[::-1])
        mesh = axes.pcolormesh(*edges, grid, **colours)
        for k in rows.index:
            dark = np.isfinite(values[k]) and sum(mesh.to_rgba(values[k])[:3]) < _DARK
            look = {"color": "white" if dark else "black", "fontsize": "x-small"}
            axes.text(x[k], y[k], texts[k], ha="center", va="center", in_layout=False, **look)
        axes.set(xlim=(-0.5, len(across) - 0.5), ylim=(len(down) - 0.5, -0.5))
    bar = facets.figure.colorbar(
        mesh, ax=facets.figure.axes, location="bottom", aspect=40, pad=0.01, fraction=0.05
    )
    bar.set_ticks(mpl.ticker.MaxNLocator(4))
    labels = {"x": _keys(view, view.spec.x), "y": _y_label(view)}
    height = max(_tall(4), len(down) * max(slot, _tall(1.8)))
    return facets.finish(
        _title(view, _measures(view)), height, labels, {"x": across, "y": down}, below=_tall(3.5)
    )


_BARS = "Bars are 95% Monte Carlo intervals."
# Each kind's function, and how to read it.
KINDS: dict[str, tuple[Callable[[View], Figure], str]] = {
    "lines": (lines, f"{{measures}} against {{x}}. {_BARS}"),
    "differences": (
        lines,
        f"{{measures}} of each method minus that of {{reference}}, on the same samples, "
        f"against {{x}}. {_BARS}",
    ),
    "overview": (overview, f"{{measures}} in each cell. {_BARS}"),
    "distributions": (
        distributions,
        "Median, central half and central 95% of the estimates, against {x}. Black bars "
        "are 95% Monte Carlo intervals of the medians, and dashes mark the truth.",
    ),
    "zip": (
        zip_plot,
        "95% intervals, ranked by their distance from the truth. Misses should start at the "
        "dashed line; the grey band is the coverage's 95% Monte Carlo interval.",
    ),
    "nested_loop": (
        nested_loop,
        f"{{measures}} in every cell, in the order of the steps below. {_BARS}",
    ),
    "heat_map": (heat_map, "{measures}, with Monte Carlo standard errors in brackets."),
}


def draw_view(view: View) -> Figure:
    """Draw the view. Its texts are already escaped, so only the formulas of labels are parsed."""
    with mpl.rc_context({"text.parse_math": True}):
        return KINDS[view.spec.kind][0](view)


def caption(view: View) -> str:
    spec, words = view.spec, view.words
    reference = words.value("method", spec.reference) if spec.reference else ""
    text = KINDS[spec.kind][1].format(
        measures=_measures(view), x=_keys(view, spec.x) or "the cell", reference=reference
    )
    sentences = [text if spec.caption is None else marked(spec.caption)]
    if fixed := words.cell(view.fixed, view.data.iloc[0]):
        sentences.append(f"Cells: {fixed}.")
    if lost := int((view.data["value"].abs() >= _LARGEST).sum()):
        sentences.append(f"Values too large to draw: {lost}.")
    return " ".join(sentences)
