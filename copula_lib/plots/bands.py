"""A conditional dependence curve with its bands."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_lib.conditional.covariates import FEW_VALUES
from copula_lib.conditional.curve import MEASURES
from copula_lib.plots.theme import GREY, headline, legend, method_looks, panels, themed, wrap

_BANDS = {"": 0.35, "simultaneous_": 0.15}


def draw_bands(axes: Axes, at: Any, bands: pd.DataFrame, method: str) -> None:
    """A line with bands; for a covariate with few values or with labels, a bar at each."""
    color, at = method_looks([method])[method]["color"], pd.Index(at)
    discrete = len(at) <= FEW_VALUES
    if at.dtype.kind == "M":
        axes.tick_params(axis="x", labelrotation=30)
    elif at.dtype.kind not in "fiu":
        ticks = range(0, len(at), 1 if discrete else len(at) // 4)
        axes.set_xticks(ticks, [wrap(at[k], 0.8 / len(ticks)) for k in ticks])
        at = np.arange(len(at))
    axes.axhline(0, color=GREY, linewidth=0.6, linestyle="--")
    for prefix, alpha in _BANDS.items():
        draw: Any = axes.vlines if discrete else axes.fill_between
        draw(
            at,
            bands[f"{prefix}lower"],
            bands[f"{prefix}upper"],
            color=color,
            alpha=alpha,
            linewidth=5 * discrete,
        )
    axes.plot(at, bands["mean"], "o" if discrete else "-", color=color)


def band_legend(figure: Figure, level: float) -> None:
    looks = [{"color": "black", "linewidth": 6, "alpha": alpha} for alpha in _BANDS.values()]
    legend(
        figure, [f"{100 * level:g}% {kind} band" for kind in ("pointwise", "simultaneous")], looks
    )


@themed
def curve(result: Any, level: float = 0.95) -> Figure:
    """Draw a curve against each covariate, while any others stay central.

    Parameters
    ----------
    result : Curve
        From `conditional_dependence`.
    level : float
        The probability of the bands.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import copula_lib as cl
    >>> data = cl.dataset("blood_pressure")
    >>> fit = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
    >>> curve(fit).axes[0].get_xlabel()
    'age'
    """
    count = len(result.covariates)
    centres = {each.name: each.grid(3)[len(each.grid(3)) // 2] for each in result.covariates}
    figure, all_axes = panels(count, 1, 0.45 if count == 1 else 0.28, sharey=True)
    for (axes,), covariate in zip(all_axes, result.covariates, strict=True):
        at = covariate.grid(100)
        points = pd.DataFrame(centres | {covariate.name: at})
        draw_bands(axes, at, result.bands(points, level), result.method)
        held = [
            f"{name} = {format(value, '.3g') if isinstance(value, float) else value}"
            for name, value in centres.items()
            if name != covariate.name
        ]
        axes.set(
            xlabel=wrap(covariate.name),
            ylabel=MEASURES[result.measure],
            title=wrap(", ".join(held)),
        )
    headline(figure, " and ".join(map(str, result.responses)))
    band_legend(figure, level)
    return figure
