"""A fitted copula against its data."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_lib.averaged.copula_fit import CopulaFit
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.plots.text import wrap
from copula_lib.plots.theme import BLUE, headline, legend, panels, themed

_MOST_POINTS = 2000  # more would hide each other
_GROUPS = 10  # of the first variable's ranks, in each of which the trend takes a mean
_SAMPLES = 100  # from the fit, for the trend's bars


def _scatter(axes: Axes, ranks: Floats, color: str, rng: np.random.Generator) -> None:
    """Ties are broken at random, so that a cell's shade shows its share of the rows."""
    spread = np.column_stack(
        [np.lexsort((rng.random(len(each)), each)).argsort() for each in ranks.T]
    )
    u, v = (rng.permutation(spread)[:_MOST_POINTS].T + 0.5) / len(ranks)
    axes.scatter(
        u, v, s=np.clip(_MOST_POINTS / len(u), 2, 12), color=color, alpha=0.6, linewidths=0
    )


def _group_means(ranks: Floats) -> Floats:
    """(2, groups): both variables' mean ranks, within groups of the first."""
    groups = np.unique((_GROUPS * ranks[:, 0]).astype(int), return_inverse=True)[1]
    return np.array([np.bincount(groups, each) / np.bincount(groups) for each in ranks.T])


@themed
def fitted_copula(fit: CopulaFit, seed: Seed = 0) -> Figure:
    """The data beside a sample from the best family, and their trend against the family's.

    Parameters
    ----------
    fit : CopulaFit
        From `fit_copula`.
    seed : int or Generator
        For the samples from the fit, which have the data's ties.

    Returns
    -------
    matplotlib.figure.Figure
        Three panels: the data's ranks, a sample's, and the mean ranks by group.

    Examples
    --------
    >>> import copula_lib as cl
    >>> len(fitted_copula(cl.fit_copula(*cl.sample("joe", 200, tau=0.5, seed=1).T)).axes)
    3
    """
    rng, ranks = np.random.default_rng(seed), fit.ranks()
    figure, ((data, model, trend),) = panels(1, 3, 0.33, sharex=True, sharey=True)
    _scatter(data, ranks, "black", rng)
    _scatter(model, fit.simulated_ranks(rng), BLUE, rng)
    at, seen = _group_means(ranks)
    simulated = [_group_means(fit.simulated_ranks(rng))[1] for _ in range(_SAMPLES)]
    band = {"color": BLUE, "alpha": 0.35, "linewidth": 5}
    trend.vlines(at, *np.quantile(simulated, [0.025, 0.975], axis=0), **band)
    trend.plot(at, seen, "o", color="black")
    titles = "Data", f"From {fit.best}", "Mean rank, by group"
    for axes, title in zip((data, model, trend), titles, strict=True):
        axes.set(title=title, xlabel=wrap(f"Rank of {fit.names[0]}", 0.3), xlim=(0, 1), ylim=(0, 1))
    data.set_ylabel(wrap(f"Rank of {fit.names[1]}", 0.3))
    lower, upper = fit.interval()
    headline(figure, f"Kendall's tau is {fit.tau:.2f} (95% interval {lower:.2f} to {upper:.2f})")
    dots = {"color": "black", "marker": "o", "linestyle": ""}
    legend(
        figure, ["Data, with ties spread at random", "95% of samples from the fit"], [dots, band]
    )
    return figure
