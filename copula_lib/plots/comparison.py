"""The figures of the comparison study. Tables are those of `results/comparison`, with a `label`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from copula_lib.plots.measures import (
    COPULA,
    IDEALS,
    TITLES,
    Methods,
    copula_pages,
    copula_title,
    draw_against_n,
    label_edges,
    measure_pages,
    size_ticks,
    slug,
)
from copula_lib.plots.theme import GREY, RED, Figures, headline, legend, panels, wrap

_MEASURES = ("bias", "rmse", "coverage")
_OVERVIEW_ROWS = 16


def _by_margins(table: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """A file name, a caption and the rows, for each pair of margins."""
    for (margin, partner), rows in table.groupby(["margin", "partner"], sort=False):
        yield slug(margin, partner), f"{margin} margin with a {partner} partner", rows


def against_n(summary: pd.DataFrame) -> Figures:
    methods = Methods(summary)
    for name, caption, rows in _by_margins(summary):
        for measure in _MEASURES:
            title = f"{TITLES[measure]}: {caption}"
            for page, figure in measure_pages(rows, methods, measure, title):
                yield slug(measure, name, page), figure


def _bias_and_rmse(rows: pd.DataFrame, methods: Methods, title: str) -> Figure:
    groups = list(rows.groupby(COPULA, sort=False))[:4]
    figure, grid = panels(2, len(groups), 0.24, sharex=True, sharey="row")
    for row, measure in zip(grid, ("bias", "rmse"), strict=True):
        for axes, (_, own) in zip(row, groups, strict=True):
            draw_against_n(axes, own[own["measure"] == measure], methods, measure)
        row[0].set_ylabel(TITLES[measure])
    for axes, (key, _) in zip(grid[0], groups, strict=True):
        axes.set_title(wrap(copula_title(*key), 1 / len(groups)))
    label_edges(figure, "n", "")
    headline(figure, title)
    methods.legend(figure)
    return figure


def talk_panels(summary: pd.DataFrame) -> Figures:
    """Gerard's two slides, where the grid holds their cells."""
    methods = Methods(summary)
    summary = summary[summary["partner"] == summary["partner"].iloc[0]]
    normal = summary["family"] == "normal"
    margin = "normal" if (summary["margin"] == "normal").any() else summary["margin"].iloc[0]
    misspecified = summary[~normal & (summary["strength"] == 0.9) & (summary["margin"] == margin)]
    if len(misspecified):
        yield (
            "talk_misspecified",
            _bias_and_rmse(misspecified, methods, f"Misspecified copulas, {margin} margin"),
        )
    if len(heavy := summary[normal & (summary["margin"] == "cauchy")]):
        yield "talk_cauchy", _bias_and_rmse(heavy, methods, "Normal copula, Cauchy margin")


def overview(summary: pd.DataFrame) -> Figure:
    """Bias and coverage at the largest n: a row for each copula, a column for each margin."""
    methods, n, partner = Methods(summary), summary["n"].max(), summary["partner"].iloc[0]
    rows = summary[(summary["n"] == n) & (summary["partner"] == partner)]
    copulas = list(rows[COPULA].drop_duplicates().itertuples(index=False, name=None))
    copulas = [
        copulas[k]
        for k in np.unique(np.linspace(0, len(copulas) - 1, _OVERVIEW_ROWS).round().astype(int))
    ]
    margins, places = rows["margin"].unique()[:4], {key: k for k, key in enumerate(copulas)}
    rows = rows.assign(
        place=[places.get(key) for key in rows[COPULA].itertuples(index=False, name=None)]
    )
    height = 0.09 + len(copulas) * max(0.021, 0.006 * len(methods.names))
    figure, grid = panels(2, len(margins), height, sharex="row", sharey=True)
    for line, measure in zip(grid, ("bias", "coverage"), strict=True):
        for axes, margin in zip(line, margins, strict=True):
            own = rows[(rows["measure"] == measure) & (rows["margin"] == margin)].dropna(
                subset="place"
            )
            for place in range(0, len(copulas), 2):
                axes.axhspan(place - 0.5, place + 0.5, color="0.95", linewidth=0)
            axes.axvline(IDEALS[measure], color=GREY, linewidth=0.6, linestyle="--")
            for name, points in own.groupby("method", sort=False):
                y, look = (
                    points["place"] + 0.7 * methods.offset(name),
                    methods.looks[name] | {"linestyle": ""},
                )
                axes.errorbar(
                    points["value"], y, xerr=1.96 * points["mcse"].fillna(0), elinewidth=0.7, **look
                )
            axes.set_xlabel("Coverage of 95% intervals" if measure == "coverage" else "Bias")
            axes.tick_params(axis="y", length=0)
    for axes, margin in zip(grid[0], margins, strict=True):
        axes.set_title(wrap(f"{margin} margin", 0.8 / len(margins)))
    grid[0, 0].set_yticks(range(len(copulas)), [copula_title(*key) for key in copulas])
    grid[0, 0].set_ylim(len(copulas) - 0.5, -0.5)
    headline(figure, f"n = {n}, {partner} partner: the dashed lines are the ideal")
    methods.legend(figure)
    return figure


def distributions(quantiles: pd.DataFrame) -> Figures:
    """The median, the central half and the central 95% of the estimates."""
    if quantiles.empty:
        return
    methods, sizes = Methods(quantiles), sorted(quantiles["n"].unique())
    for name, caption, rows in _by_margins(quantiles):
        for page, figure, filled in copula_pages(rows, sharex=True, sharey=True):
            for axes, cell in filled:
                axes.axhline(cell["truth"].iloc[0], color=GREY, linewidth=0.6, linestyle="--")
                for method, own in cell.groupby("method", sort=False):
                    x, look = (
                        np.searchsorted(sizes, own["n"]) + 0.75 * methods.offset(method),
                        methods.looks[method],
                    )
                    thick = min(2.4, 45 / (len(sizes) * len(methods.names)))
                    axes.vlines(
                        x, own["q025"], own["q975"], color=look["color"], linewidth=thick / 4
                    )
                    axes.vlines(x, own["q25"], own["q75"], color=look["color"], linewidth=thick)
                    marker = {key: look[key] for key in ("color", "marker")}
                    axes.plot(x, own["median"], linestyle="", markersize=1.4 * thick, **marker)
                size_ticks(axes, sizes, np.arange(len(sizes)))
                axes.set_xlim(-0.6, len(sizes) - 0.4)
            label_edges(figure, "n", "Estimate")
            headline(figure, f"Median, 50% and 95% of the estimates: {caption}")
            methods.legend(figure)
            yield slug("distributions", name, page), figure


def zip_plots(intervals: pd.DataFrame) -> Figures:
    """Each family's strongest setting: intervals ranked by how far they lie from the truth."""
    if intervals.empty:
        return
    methods, first = Methods(intervals), intervals.iloc[0]
    strongest = intervals["strength"].abs() == intervals["strength"].abs().groupby(
        intervals["family"]
    ).transform("max")
    groups = list(intervals[strongest].groupby(COPULA, sort=False))[:5]
    figure, grid = panels(len(methods.names), len(groups), 0.2, sharex="col", sharey=True)
    for row, name, label in zip(grid, methods.names, methods.labels, strict=True):
        for axes, (_, cell) in zip(row, groups, strict=True):
            own, truth = cell[cell["method"] == name], cell["truth"].iloc[0]
            covers = (own["lower"] <= truth) & (truth <= own["upper"])
            axes.hlines(
                own["centile"],
                own["lower"],
                own["upper"],
                np.where(covers, GREY, RED),
                linewidth=0.7,
            )
            axes.axvline(truth, color="black", linewidth=0.6)
            axes.axhline(95, color="black", linewidth=0.6, linestyle="--")
        row[0].set_ylabel(f"{wrap(label, 0.2)}\ncentile")
    for axes, (key, _) in zip(grid[0], groups, strict=True):
        axes.set_title(wrap(copula_title(*key), 1 / len(groups)))
    label_edges(figure, "95% interval", "")
    headline(
        figure,
        f"Zip plot: n = {first['n']}, {first['margin']} margin with a {first['partner']} partner",
    )
    legend(figure, ["Covers", "Misses"], [{"color": GREY}, {"color": RED}])
    yield "zip", figure
