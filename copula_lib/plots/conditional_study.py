"""The figures of the conditional study, and of its comparison of unconditional posteriors."""

import pandas as pd

from copula_lib.plots.measures import (
    TITLES,
    Methods,
    draw_against_n,
    label_edges,
    measure_pages,
    slug,
)
from copula_lib.plots.theme import Figures, headline, panels


def curves(summary: pd.DataFrame) -> Figures:
    """A row of panels for each family, and a column for each curve."""
    methods, families, shapes = (
        Methods(summary),
        summary["family"].unique(),
        summary["curve"].unique(),
    )
    for measure in ("ise", "coverage", "band_width"):
        figure, grid = panels(len(families), len(shapes), 0.21, sharex=True, sharey=True)
        cells = summary[summary["measure"] == measure].groupby(["family", "curve"], sort=False)
        for axes, ((family, curve), rows) in zip(grid.flat, cells, strict=True):
            draw_against_n(axes, rows, methods, measure)
            axes.set_title(f"{family}\n{curve}" if len(shapes) > 4 else f"{family}, {curve}")
        if measure == "ise":
            grid[0, 0].set_yscale("log")
            grid[0, 0].yaxis.set_major_formatter("{x:g}")
            grid[0, 0].yaxis.set_minor_formatter("")
        label_edges(figure, "n", "ISE" if measure == "ise" else TITLES[measure])
        headline(figure, f"Conditional Kendall's tau: {TITLES[measure].lower()}")
        methods.legend(figure)
        yield measure, figure


def posteriors(summary: pd.DataFrame) -> Figures:
    methods = Methods(summary)
    for measure in ("coverage", "interval_length", "rmse"):
        title = f"Posteriors for Spearman's rho: {TITLES[measure]}"
        for page, figure in measure_pages(summary, methods, measure, title):
            yield slug(measure, page), figure
