"""A conditional dependence curve with its bands."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copula_lib.conditional.covariates import FEW_VALUES, Covariate
from copula_lib.conditional.curve import MEASURES, Curve
from copula_lib.plots.text import shortened, wrap
from copula_lib.plots.theme import GREY, headline, legend, method_looks, panels, themed
from copula_lib.plots.units import POINTS_PER_INCH

_BANDS = {"": 0.35, "simultaneous_": 0.15}  # the prefix of each band's columns, and its opacity
_MOST_LEVEL_PANELS = 6  # the largest levels get a curve each; more would not fit a page
_MOST_LEVEL_LABELS = 6  # that fit side by side


def draw_bands(axes: Axes, at: Any, bands: pd.DataFrame, method: str, ordered: bool = True) -> None:
    """A line with bands; for a covariate with few values or with labels, a bar at each."""
    color, at = method_looks([method])[method]["color"], pd.Index(at)
    discrete = len(at) <= FEW_VALUES or not ordered
    thickness = 5 * min(1, 3 * FEW_VALUES / len(at))  # in points, and less where bars would touch
    if not ordered and len(at) > _MOST_LEVEL_LABELS:
        slot = POINTS_PER_INCH * axes.bbox.width / axes.figure.dpi / len(at)
        size = min(rcParams["font.size"], 0.8 * slot)
        axes.set_xticks(range(len(at)), list(map(shortened, at)), rotation=90, fontsize=size)
        at = np.arange(len(at))
    elif ordered and at.dtype.kind == "M":
        axes.tick_params(axis="x", labelrotation=30)
    elif not ordered or at.dtype.kind not in "fiu":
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
            linewidth=thickness * discrete,
        )
    axes.plot(at, bands["mean"], "o" if discrete else "-", color=color)


def band_legend(figure: Figure, level: float) -> None:
    looks = [{"color": "black", "linewidth": 6, "alpha": alpha} for alpha in _BANDS.values()]
    legend(
        figure, [f"{100 * level:g}% {kind} band" for kind in ("pointwise", "simultaneous")], looks
    )


def _sections(result: Curve) -> list[tuple[Covariate, dict[Any, Any]]]:
    """For each panel, the covariate that varies in it, and the point that it passes through."""
    centre = {each.name: each.grid(3)[len(each.grid(3)) // 2] for each in result.covariates}
    largest = sorted(result.strata, key=lambda each: -len(each.pseudo_values))
    room = max(1, _MOST_LEVEL_PANELS // max(1, sum(each.ordered for each in result.covariates)))
    return [
        (covariate, {**centre, **stratum.labels})
        for covariate in result.covariates
        for stratum in sorted(
            largest[: room if covariate.ordered else 1], key=lambda each: each.codes
        )
    ]


@themed
def curve(result: Any, level: float = 0.95) -> Figure:
    """Draw a curve against each covariate, while any others stay central.

    An unordered covariate gets a bar for each level, and each of its largest levels, up to six,
    gets its own panel along an ordered covariate.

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
    sections = _sections(result)
    count = len(sections)
    figure, all_axes = panels(count, 1, 0.45 if count == 1 else 0.28, sharey=True)
    for (axes,), (covariate, centres) in zip(all_axes, sections, strict=True):
        at = covariate.grid(100)
        points = pd.DataFrame(centres | {covariate.name: at})
        draw_bands(axes, at, result.bands(points, level), result.method, covariate.ordered)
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
