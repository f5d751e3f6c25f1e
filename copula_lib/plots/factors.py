"""Figures of the factor model."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from copula_lib.plots.posterior import draw_intervals, interval_legend
from copula_lib.plots.text import shortened
from copula_lib.plots.theme import BLUE, RED, headline, legend, panels, themed

_MOST_COLUMNS, _MOST_FACTORS = 60, 6  # what a page has room for


@themed
def loadings(table: Any) -> Figure:
    """Draw the loadings with their intervals, grouping the columns by their strongest factor.

    It shows the first six factors, and the 60 columns that they explain best.

    Parameters
    ----------
    table : FactorPosterior or DataFrame
        A posterior, or its `loadings()`.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each factor, and a row for each column.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), factors=2, seed=1)
    >>> [axes.get_title() for axes in loadings(posterior).axes]
    ['F1', 'F2']
    """
    if not isinstance(table, pd.DataFrame) and not hasattr(table, "loadings"):
        raise ValueError("loadings need a fit with a number of factors")
    table = table if isinstance(table, pd.DataFrame) else table.loadings()
    factors = sorted(table["factor"].unique(), key=lambda name: (len(name), name))
    codes, names = pd.factorize(table["column"])
    by_factor = [table.set_axis(codes)[table["factor"].to_numpy() == name] for name in factors]
    sizes = pd.concat([each["mean"].abs() for each in by_factor[:_MOST_FACTORS]], axis=1)
    sizes = sizes.loc[(sizes**2).sum(axis=1).nlargest(_MOST_COLUMNS).index]
    shown = sizes.index[np.lexsort([-sizes.max(axis=1), sizes.to_numpy().argmax(axis=1)])]
    figure, (row,) = panels(1, sizes.shape[1], 0.08 + 0.02 * len(shown), sharex=True, sharey=True)
    for axes, name, own in zip(row, factors, by_factor, strict=False):
        draw_intervals(axes, own.reindex(shown))
        axes.set(
            title=name,
            xlabel="Loading",
            xlim=(-1, 1),
            xticks=[-0.5, 0, 0.5] if len(row) < 5 else [0, 0.7],
        )
    row[0].set_yticks(range(len(shown)), [shortened(names[k]) for k in shown])
    if len(shown) < len(names) or len(row) < len(factors):
        counts = f"{len(shown)} of {len(names):,} columns, and {len(row)} of {len(factors)} factors"
        headline(figure, f"The strongest {counts}")
    interval_legend(figure)
    return figure


@themed
def scree(table: Any) -> Figure:
    """Draw the latents' eigenvalues over those that noise could reach, to help choose the factors.

    Parameters
    ----------
    table : FactorPosterior or DataFrame
        A posterior, or its `scree()`.

    Returns
    -------
    matplotlib.figure.Figure
        One panel. Eigenvalues above the dashed line are more than noise would give.

    Examples
    --------
    >>> import copula_lib as cl
    >>> posterior = cl.rank_likelihood(cl.dataset("gss1994"), factors=2, seed=1)
    >>> len(scree(posterior).axes[0].lines[0].get_ydata())
    7
    """
    if not isinstance(table, pd.DataFrame) and not hasattr(table, "scree"):
        raise ValueError("a scree plot needs a fit with a number of factors")
    table = (table if isinstance(table, pd.DataFrame) else table.scree()).sort_values("factor")
    figure, ((axes,),) = panels(1, 1, 0.35)
    looks: list[dict[str, Any]] = [
        {"color": BLUE, "marker": "o"},
        {"color": RED, "linestyle": "--"},
    ]
    for name, look in zip(("eigenvalue", "noise"), looks, strict=True):
        axes.plot(table["factor"], table[name], **look)
    axes.set(xlabel="Factor", ylabel="Eigenvalue", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure, ["The latents", "Noise, 99% point"], looks)
    return figure
