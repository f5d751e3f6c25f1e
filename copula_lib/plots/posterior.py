"""Figures of a rank-likelihood posterior. Each takes the posterior, or the table that it draws."""

import math
from typing import Any, cast

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from copula_lib.extended_rank.correlations import pair_number
from copula_lib.extended_rank.summaries import summarise
from copula_lib.plots.text import shortened, text_width, wrap
from copula_lib.plots.theme import (
    BLUE,
    GREEN,
    GREY,
    PINK,
    RED,
    blank,
    headline,
    legend,
    panels,
    themed,
    wrapped_panels,
)
from copula_lib.result import Result

_MOST_INTERVALS, _MOST_TRACES, _MOST_PANELS = 60, 6, 36  # what a page has room for
_MOST_NAMES, _MOST_TICKS = 40, 8  # along a heat map's side, and under a small panel
_MOST_BOXED = 16  # nodes of a graph; the names of more point outwards, without boxes
_MOST_DRAWS = 2000  # in a trace; a longer chain is thinned
_MATRIX_SHARE = 0.6  # of a heat map's width; its names and its colour bar take the rest
_DARK = 0.6  # a correlation larger than this has a colour that needs white text


def _excludes_zero(table: pd.DataFrame) -> pd.Series:
    return (table["lower"] > 0) | (table["upper"] < 0)


def _names(pairs: pd.DataFrame) -> list[Any]:
    return list(dict.fromkeys([*pairs["row"], *pairs["col"]]))


def draw_intervals(axes: Any, table: pd.DataFrame) -> None:
    """A row for each of the table's, from the top down."""
    colors = np.where(_excludes_zero(table), BLUE, GREY)
    faces = np.where(colors == BLUE, BLUE, "white")
    axes.axvline(0, color="black", linewidth=0.6)
    axes.hlines(range(len(table)), table["lower"], table["upper"], colors)
    axes.scatter(table["mean"], range(len(table)), 10, faces, edgecolors=colors, zorder=3)
    axes.set_ylim(len(table) - 0.5, -0.5)


def interval_legend(figure: Figure) -> None:
    looks: list[dict[str, Any]] = [
        {"color": BLUE, "marker": "o"},
        {"color": GREY, "marker": "o", "markerfacecolor": "white"},
    ]
    legend(figure, ["Interval leaves out zero", "Interval holds zero"], looks)


@themed
def intervals(table: Any) -> Figure:
    """Draw posterior means with their intervals; of more than 60, the largest.

    Parameters
    ----------
    table : RankPosterior or DataFrame
        A posterior, or its `summary()`, `regression()` or `partial_correlation()`.

    Returns
    -------
    matplotlib.figure.Figure
        A row for each pair, in blue where its interval leaves out zero.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994")[["INC", "DEG", "AGE"]], seed=1)
    >>> intervals(posterior).axes[0].get_yticklabels()[0].get_text()
    'INC and DEG'
    """
    table = table if isinstance(table, pd.DataFrame) else table.summary()
    shown = table[table["mean"].abs().rank(ascending=False, method="first") <= _MOST_INTERVALS]
    is_regression = "response" in table
    labels = [
        f"{shortened(a)} {'on' if is_regression else 'and'} {shortened(b)}"
        for a, b in shown[["response", "predictor"] if is_regression else ["row", "col"]].to_numpy(
            object
        )
    ]
    figure, ((axes,),) = panels(1, 1, 0.05 + 0.02 * len(shown))
    draw_intervals(axes, shown)
    axes.set_yticks(range(len(shown)), labels)
    axes.set_xlabel("Latent regression coefficient" if is_regression else "Correlation")
    if len(shown) < len(table):
        headline(figure, f"The {len(shown)} largest of {len(table)}")
    interval_legend(figure)
    return figure


def _as_matrix(table: pd.DataFrame) -> pd.DataFrame:
    """A square table, or one with a row for each pair, laid out by its labels."""
    value = next((name for name in ("mean", "value") if name in table), None)
    if value and {"row", "col"} <= set(table) and set(table.index) != set(table):
        names = pd.Index(_names(table.sort_index()), dtype=object, tupleize_cols=False)
        rows, cols = (names.get_indexer(table[end]) for end in ("row", "col"))
        values = np.where(np.eye(len(names)), 1, np.nan)
        values[rows, cols] = values[cols, rows] = table[value]
        return pd.DataFrame(values, names, names)
    if set(table.index) == set(table):
        return table.loc[table.columns]
    if table.index.equals(pd.RangeIndex(table.shape[1])):  # rows with no labels of their own
        return table
    raise ValueError("a heat map needs a matrix whose rows and columns have the same labels")


@themed
def heat_map(result: Any) -> Figure:
    """Draw a correlation matrix.

    Parameters
    ----------
    result : RankPosterior, MixedCorrelation or DataFrame
        A table is square, or has a row for each pair.

    Returns
    -------
    matplotlib.figure.Figure
        Blue for positive and red for negative, with the values written in if they fit.

    Examples
    --------
    >>> import copula_lib as cl
    >>> fit = cl.mixed_correlation(cl.dataset("gss1994").dropna())
    >>> heat_map(fit).axes[0].images[0].get_array().shape
    (7, 7)
    """
    matrix = _as_matrix(result if isinstance(result, pd.DataFrame) else result.matrix)
    names, values = list(matrix.columns), matrix.to_numpy()
    figure = blank(0.8 * mpl.rcParams["figure.figsize"][0])
    axes: Any = figure.subplots()
    figure.colorbar(
        axes.imshow(values, cmap="RdBu", vmin=-1, vmax=1, aspect="auto"),
        label="Correlation",
        shrink=0.8,
    )
    ticks = range(0, len(names), math.ceil(len(names) / _MOST_NAMES))
    labels = [shortened(names[k]) for k in ticks]
    side = _MATRIX_SHARE * figure.get_figwidth()
    horizontal = len(labels) * max(text_width(each, "small") for each in labels) < side
    axes.set_xticks(ticks, labels, rotation=0 if horizontal else 90)
    axes.set_yticks(ticks, labels)
    axes.spines[:].set_visible(False)
    fits = len(names) * text_width("-0.00", "x-small") < side
    size = (
        "medium" if len(names) * text_width("-0.00") < 0.55 * figure.get_figwidth() else "x-small"
    )
    for (i, j), value in np.ndenumerate(values if fits else []):
        axes.text(
            j,
            i,
            "" if np.isnan(value) else f"{value:.2f}",
            ha="center",
            va="center",
            fontsize=size,
            color="white" if abs(value) > _DARK else "black",
        )
    return figure


@themed
def graph(result: Any, level: float | None = None) -> Figure:
    """Draw the conditional dependence graph; an edge's width is its partial correlation.

    Parameters
    ----------
    result : RankPosterior, networkx.Graph or DataFrame
        A table is that of `partial_correlation()`, whose own intervals decide the edges.
    level : float, optional
        For a posterior, the level of its `graph`.

    Returns
    -------
    matplotlib.figure.Figure
        The columns on a circle, with dashed edges for negative dependence.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994")[["INC", "DEG", "AGE"]], seed=1)
    >>> [node.get_text() for node in graph(posterior).axes[0].texts]
    ['INC', 'DEG', 'AGE']
    """
    if isinstance(result, Result):
        result = cast(Any, result).graph(level)
    elif level is not None:
        raise ValueError("a level needs the posterior; a table or a graph has its own already")
    if isinstance(result, pd.DataFrame):
        joined = result[_excludes_zero(result)]
        names, edges = _names(result.sort_index()), joined[["row", "col", "mean"]].to_numpy(object)
    else:
        names, edges = list(result.nodes), result.edges(data="partial_correlation")
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(names)) / len(names)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    looks = [{"color": BLUE, "linestyle": "-"}, {"color": RED, "linestyle": "--"}]
    figure = blank(0.6 * mpl.rcParams["figure.figsize"][0] + 0.8)
    axes: Any = figure.subplots()
    for first, second, size in edges:
        ends = np.array([places[first], places[second]])
        axes.plot(*ends.T, linewidth=0.4 + 7 * abs(size), **looks[int(size < 0)])
    for name, angle in zip(names, angles, strict=True):
        if len(names) <= _MOST_BOXED:
            box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": GREY}
            axes.text(*places[name], wrap(name, 0.2), ha="center", va="center", bbox=box)
        else:
            turn = {"rotation": np.degrees(angle), "rotation_mode": "anchor", "fontsize": "x-small"}
            axes.text(*1.02 * places[name], shortened(name), va="center", **turn)
    axes.set(aspect="equal", xlim=(-1.25, 1.25), ylim=(-1.15, 1.15))
    axes.set_axis_off()
    legend(figure, ["Positive", "Negative"], looks)
    return figure


@themed
def traces(posterior: Any) -> Figure:
    """Draw every chain, for the six correlations with the highest R-hat.

    Parameters
    ----------
    posterior : RankPosterior
        From `rank_likelihood`.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each correlation, titled with its R-hat and effective size.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994")[["INC", "DEG", "AGE"]], seed=1)
    >>> len(traces(posterior).axes)
    3
    """
    (rows, cols), names = posterior.draws.watched_ends, posterior.data.columns
    numbers = pair_number(rows, cols, len(names))
    worst = summarise(
        pd.DataFrame({"row": names[rows], "col": names[cols], "number": numbers}),
        lambda block: posterior.draws.pairs(numbers[block]),
        posterior.draws.shape[1:],
        0.95,
    ).nlargest(_MOST_TRACES, "rhat")
    figure, grid = panels(len(worst), 1, 0.14, sharex=True)
    stride = math.ceil(posterior.draws.shape[2] / _MOST_DRAWS)
    for (axes,), pair in zip(grid, worst.itertuples(), strict=True):
        draws = posterior.draws.pairs(np.array([pair.number]))[0].T
        axes.set_prop_cycle(color=[BLUE, RED, GREEN, PINK])
        axes.plot(range(0, len(draws), stride), draws[::stride], linewidth=0.4, alpha=0.7)
        axes.set_title(
            f"{shortened(pair.row)} and {shortened(pair.col)}: "
            f"R-hat {pair.rhat:.3f}, effective size {pair.ess:.0f}"
        )
    grid[-1, 0].set_xlabel("Draw")
    return figure


@themed
def predictive_check(check: pd.DataFrame) -> Figure:
    """Draw what was observed over what the model predicts, with a panel for each group.

    Parameters
    ----------
    check : DataFrame
        From a posterior's `predictive_check()`.

    Returns
    -------
    matplotlib.figure.Figure
        Dots for the data, over bars for the predictive intervals; at most 36 panels.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994")[["INC", "DEG", "AGE"]], seed=1)
    >>> check = posterior.predictive_check("INC", ["DEG"], "mean", seed=1)
    >>> predictive_check(check).get_supylabel()
    'Mean of INC'
    """
    column, is_mean = check.index.names[-1], (check.index.get_level_values(-1) == "mean").all()
    if is_mean and check.index.nlevels > 1:
        check = check.droplevel(-1)
    *outer, across = check.index.names
    values = check.index.get_level_values(-1).unique().sort_values()
    groups = (
        list(check.groupby(level=list(range(len(outer))), sort=False)) if outer else [((), check)]
    )
    if len(groups) > _MOST_PANELS:
        raise ValueError(
            f"a figure holds {_MOST_PANELS} groups, not {len(groups)}; give fewer columns"
        )
    figure, all_axes, share = wrapped_panels(len(groups), 1.6, 0.22, share=True)

    def shown(value: Any) -> str:
        return f"{value:g}" if isinstance(value, float) else shortened(value)

    for axes, (key, rows) in zip(all_axes, groups, strict=True):
        x = values.get_indexer(rows.index.get_level_values(-1))
        axes.vlines(x, rows["lower"], rows["upper"], color=BLUE, linewidth=4, alpha=0.35)
        axes.plot(x, rows["predicted"], "_", color=BLUE, markersize=7)
        axes.plot(x, rows["empirical"], "o", color="black")
        named = zip(outer, key if isinstance(key, tuple) else [key], strict=True)
        axes.set_title(
            wrap(", ".join(f"{shortened(name)} = {shown(value)}" for name, value in named), share)
        )
        ticks = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
        labels = [shown(values[k]) for k in ticks]
        axes.set_xticks(ticks, labels, rotation=0 if max(map(len, labels)) < 5 else 90)
        axes.set_xlabel(shortened(across))
    figure.supylabel(f"Mean of {shortened(column)}" if is_mean else "Share of the group")
    looks: list[dict[str, Any]] = [
        {"color": "black", "marker": "o", "linestyle": ""},
        {"color": BLUE, "linewidth": 4, "alpha": 0.35},
    ]
    legend(figure, ["Observed", "Posterior predictive interval"], looks)
    return figure
