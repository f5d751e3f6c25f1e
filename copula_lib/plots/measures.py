"""Panels of a simulation study's measures, with their Monte Carlo error."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_lib.plots.theme import GREY, Figures, headline, legend, method_looks, panels, wrap

TITLES = {
    "bias": "Bias",
    "rmse": "RMSE",
    "coverage": "Coverage",
    "interval_length": "Interval length",
    "ise": "Integrated squared error",
    "band_width": "Band width",
}
IDEALS = {"bias": 0.0, "coverage": 0.95}
SYMBOLS = {"rho": "\N{GREEK SMALL LETTER RHO}", "tau": "\N{GREEK SMALL LETTER TAU}"}
COPULA = ["family", "scale", "strength"]
_MOST_ROWS, _MOST_COLUMNS = 5, 4


def copula_title(family: str, scale: str, strength: float) -> str:
    name = family if family.startswith(("t", "normal")) else family.capitalize()
    return f"{name}, {SYMBOLS[scale]} = {strength:g}"


def slug(*parts: Any) -> str:
    return "_".join(re.sub(r"[^\w.-]+", "-", str(part)).strip("-") for part in parts if part != "")


class Methods:
    """The methods of a table, in order, with their looks."""

    def __init__(self, table: pd.DataFrame) -> None:
        listed = table[["method", "label"]].drop_duplicates().sort_values("label")
        self.names, self.labels = listed["method"].tolist(), listed["label"].tolist()
        self.looks = method_looks(self.names)

    def offset(self, name: str) -> float:
        """Where the method stands within a slot of width 1."""
        return (self.names.index(name) + 0.5) / len(self.names) - 0.5

    def legend(self, figure: Figure) -> None:
        legend(figure, self.labels, self.looks.values())


def size_ticks(axes: Axes, sizes: Sequence[int], positions: Any) -> None:
    """Label as many of the sample sizes as fit."""
    inches = 1.05 * axes.get_position().width * mpl.rcParams["figure.figsize"][0]
    digit, shown = np.ptp(positions) / inches * 0.55 * mpl.rcParams["font.size"] / 72, [0]
    for k in range(1, len(sizes)):
        digits = len(f"{sizes[k]}{sizes[shown[-1]]}") / 2 + 0.5
        if positions[k] - positions[shown[-1]] >= digit * digits:
            shown.append(k)
    axes.set_xticks(positions[shown], [f"{sizes[k]}" for k in shown])


def draw_against_n(axes: Axes, rows: pd.DataFrame, methods: Methods, measure: str) -> None:
    """One line for each method, on a log axis of n, with bars of 1.96 Monte Carlo errors."""
    sizes = sorted(rows["n"].unique())
    spread = 0.05 * (np.log(sizes[-1] / sizes[0]) or 10)
    if measure in IDEALS:
        axes.axhline(IDEALS[measure], color=GREY, linewidth=0.6, linestyle="--")
    for name, own in rows.sort_values("n").groupby("method", sort=False):
        x, y = np.log(own["n"].to_numpy()) + spread * methods.offset(name), own["value"].to_numpy()
        margin, look = 1.96 * own["mcse"].to_numpy(), methods.looks[name]
        axes.plot(x, y, **look)
        axes.vlines(x, y - margin, y + margin, color=look["color"], linewidth=0.7)
    size_ticks(axes, sizes, np.log(sizes))
    if len(sizes) == 1:
        axes.set_xlim(np.log(sizes[0]) - 1, np.log(sizes[0]) + 1)


def copula_pages(
    table: pd.DataFrame, **shared: Any
) -> Iterator[tuple[str, Figure, list[tuple[Axes, pd.DataFrame]]]]:
    """A row of panels for each family and a panel for each strength, on as many pages as needed.

    Gives each page's suffix, its figure, and each panel with its rows.
    """
    lines = []
    for _, family in table.groupby("family", sort=False):
        groups = list(family.groupby(COPULA, sort=False))
        lines += [groups[k : k + _MOST_COLUMNS] for k in range(0, len(groups), _MOST_COLUMNS)]
    if 1 < len(lines) <= _MOST_COLUMNS and max(map(len, lines)) == 1:
        lines = [[line[0] for line in lines]]
    for start in range(0, len(lines), _MOST_ROWS):
        page = lines[start : start + _MOST_ROWS]
        columns = max(map(len, page))
        figure, grid = panels(len(page), columns, 0.2 if len(page) > 1 else 0.33, **shared)
        filled = []
        for row, line in zip(grid, page, strict=True):
            for axes, (key, rows) in zip(row, line, strict=False):
                axes.set_title(wrap(copula_title(*key), 1 / columns))
                filled.append((axes, rows))
            for spare in row[len(line) :]:
                spare.set_visible(False)
        yield f"page{start // _MOST_ROWS + 1}" if len(lines) > _MOST_ROWS else "", figure, filled


def label_edges(figure: Figure, x: str, y: str) -> None:
    """Name the x axis of the lowest panel in each column, and the y axis of the first column."""
    lowest = {}
    for axes in figure.axes:
        spec: Any = axes.get_subplotspec()
        if axes.get_visible():
            lowest[spec.colspan.start] = axes
            if y and spec.is_first_col():
                axes.set_ylabel(y)
    for axes in lowest.values():
        axes.set_xlabel(x)
        axes.xaxis.set_tick_params(labelbottom=True)


def measure_pages(summary: pd.DataFrame, methods: Methods, measure: str, title: str) -> Figures:
    """One measure against n for every copula, as each page's suffix and its figure."""
    rows = summary[summary["measure"] == measure]
    for page, figure, filled in copula_pages(rows, sharex=True, sharey=True):
        for axes, own in filled:
            draw_against_n(axes, own, methods, measure)
        label_edges(figure, "n", TITLES[measure])
        headline(figure, title)
        methods.legend(figure)
        yield page, figure
