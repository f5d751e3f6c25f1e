"""The figures particular to the survey and to the examples."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from copula_lib.conditional.curve import MEASURES
from copula_lib.plots.bands import band_legend, draw_bands
from copula_lib.plots.theme import BLUE, GREY, RED, headline, legend, panels, wrap, wrapped_panels


def histograms(counts: pd.DataFrame) -> Figure:
    groups = counts.groupby("column", sort=False)
    figure, all_axes = wrapped_panels(len(groups), 4, 0.22)
    for axes, (name, rows) in zip(all_axes, groups, strict=True):
        axes.vlines(
            rows["value"], 0, rows["count"], color=BLUE, linewidth=min(6, 30 / len(rows) ** 0.9)
        )
        axes.set(xlabel=name, ylim=(0, None))
    figure.supylabel("Respondents")
    return figure


def regressions(table: pd.DataFrame) -> Figure:
    """Each coefficient in its own standard errors; the pair that both models hold stands out."""
    groups = table.groupby(["response", "model"], sort=False)
    figure, (row,) = panels(1, len(groups), 0.3, sharex=True)
    for axes, ((response, model), rows) in zip(row, groups, strict=True):
        z, y = rows["estimate"] / rows["se"], np.arange(len(rows))
        colors = np.where(rows["predictor"].isin(table["response"]), RED, GREY)
        axes.axvline(0, color="black", linewidth=0.6)
        axes.hlines(y, z - 1.96, z + 1.96, colors)
        axes.scatter(z, y, color=colors, s=10)
        p_values = ["p < 0.001" if p < 0.001 else f"p = {p:.3f}" for p in rows["p_value"]]
        axes.set_yticks(
            y, [f"{name}\n{p}" for name, p in zip(rows["predictor"], p_values, strict=True)]
        )
        axes.set(title=f"{response}, {model} regression", xlabel="Coefficient / standard error")
        axes.invert_yaxis()
    legend(figure, ["Income and children", "Other predictors"], [{"color": RED}, {"color": GREY}])
    return figure


def opening(points: pd.DataFrame) -> Figure:
    groups = points.groupby("margins", sort=False)
    figure, all_axes = wrapped_panels(len(groups), 4, 0.25)
    for axes, (margins, rows) in zip(all_axes, groups, strict=True):
        axes.plot(rows["x"], rows["y"], ".", color=BLUE, alpha=0.4, markersize=2, markeredgewidth=0)
        axes.set_title(wrap(margins, 0.22))
        axes.set_xlabel(
            f"Pearson {rows['pearson'].iloc[0]:.3f}\nKendall {rows['kendall'].iloc[0]:.3f}"
        )
    headline(figure, "One copula sample, through different margins")
    return figure


def analysis(curves: pd.DataFrame, x: str, y: str, given: str, measure: str) -> Figure:
    groups = curves.groupby("method", sort=False)
    figure, (row,) = panels(1, len(groups), 0.32, sharey=True)
    for axes, (method, rows) in zip(row, groups, strict=True):
        draw_bands(axes, rows["at"], rows, method)
        axes.set(title=rows["label"].iloc[0], xlabel=wrap(given, 1 / len(groups)))
    row[0].set_ylabel(MEASURES[measure])
    headline(figure, f"{x} and {y} ({curves['n'].iloc[0]:,} rows)")
    band_legend(figure, 0.95)
    return figure
