"""The posterior of a rank measure of dependence, with no copula family assumed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from copula_lib.approximate.bcel import MAX_DRAWS
from copula_lib.approximate.draws import Draws
from copula_lib.approximate.empirical import KINDS
from copula_lib.approximate.mean_posterior import draw_mean
from copula_lib.approximate.prior import Prior
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.ranks import concordance
from copula_lib.ranks.inputs import Order, codings, complete_rows, named_columns
from copula_lib.ranks.levels import sort_levels

MEASURES = ("spearman", "kendall", "spearman_lower", "spearman_upper", "lower_tail", "upper_tail")
MIN_ROWS, MAX_VARIABLES = 10, 50


def rank_pseudo_values(values: Sequence[Floats], measure: str, tail: float | None = None) -> Floats:
    """Those of the rows; then, if rare events may leave a corner unseen, those of the corners."""
    if measure == "spearman" and len(values) > 2:
        lower, upper = (
            rank_pseudo_values(values, f"spearman_{side}") for side in ("lower", "upper")
        )
        return (lower + upper) / 2
    mirrored = measure in ("spearman_lower", "upper_tail")
    levels = [sort_levels(-each if mirrored else each) for each in values]
    corners = concordance.corners(len(values)) ^ mirrored if concordance.lumped(levels) else None
    if measure.startswith("spearman"):
        return concordance.spearman(levels, at=corners)
    if len(levels) > 2:
        raise ValueError(f"{measure} is a measure for two variables; got {len(levels)}")
    if measure == "kendall":
        return concordance.kendall(levels[0], levels[1], at=corners)
    share = len(values[0]) ** (-1 / 3) if tail is None else tail
    if not 0 < share <= 0.5:
        raise ValueError(f"tail must lie in (0, 0.5]; got {tail}")
    return concordance.lower_tail(levels[0], levels[1], share, corners)


def dependence(
    x: Any,
    y: Any = None,
    measure: str = "spearman",
    *,
    kind: str = "el",
    moment: str = "corrected",
    prior: Any = None,
    tail: float | None = None,
    order: Order | None = None,
    draws: int = 4000,
    seed: Seed = None,
) -> Draws:
    """The BC_el posterior of a rank measure of dependence.

    Parameters
    ----------
    x, y : array, list or Series
        Or, with no `y`, a table `x` of up to 50 columns. Series are paired by index, and rows with
        a gap are dropped.
    measure : str
        "spearman" or "kendall" (tau-b); "lower_tail" or "upper_tail"; for a table also
        "spearman_lower" and "spearman_upper", of which "spearman" is the mean.
    kind : {"el", "betel"}
        The empirical likelihood, or its exponentially tilted form.
    moment : {"corrected", "published"}
        "corrected" allows for the ranks being estimated. "published" is 12 u v - 3 - rho, for
        Spearman's rho; its intervals are several times too wide.
    prior : scipy.stats distribution, optional
        Uniform by default.
    tail : float, optional
        The share of rows that makes a tail; n^(-1/3) by default.
    order : mapping or list, optional
        Maps "x", "y" or a column's name to its levels, lowest first.
    draws : int
        How many to return.
    seed : int or Generator, optional

    Returns
    -------
    Draws

    References
    ----------
    Grazian and Liseo (2017), Approximate Bayesian inference in semiparametric copula models,
    Bayesian Analysis 12.

    Examples
    --------
    >>> import copula_lib as cl
    >>> x, y = cl.sample("gumbel", 2000, tau=0.5, seed=1).T
    >>> round(float(dependence(x, y, "kendall", seed=1).mean), 1)
    0.5
    """
    check_choice("measure", measure, MEASURES)
    check_choice("kind", kind, KINDS)
    check_choice("moment", moment, ("corrected", "published"))
    check_count("draws", draws, least=100, most=MAX_DRAWS)
    if tail is not None and not measure.endswith("tail"):
        raise ValueError(f"`tail` is an option of lower_tail and upper_tail, and not of {measure}")
    variables = named_columns(x, "x") if y is None else {"x": x, "y": y}
    check_count("the number of variables", len(variables), least=2, most=MAX_VARIABLES)
    columns, dropped = complete_rows(list(variables.items()), MIN_ROWS, order)
    values = [column.values for column in columns]
    if moment == "corrected":
        pseudo = rank_pseudo_values(values, measure, tail)
    elif measure == "spearman" and len(values) == 2:
        u, v = (concordance.uniform_scores(sort_levels(each)) for each in values)
        pseudo = 12 * u * v - 3
    else:
        raise ValueError("the published moment exists only for Spearman's rho of two variables")
    pseudo, unseen = np.split(pseudo, [len(values[0])])
    if np.ptp(pseudo) < 1e-9:
        names = " and ".join(repr(column.name) for column in columns)
        raise ValueError(
            f"{measure} of {names} is {pseudo.mean():.3g} with no variation from row to row, "
            "so it has no empirical likelihood"
        )

    bounds = (0 if measure.endswith("tail") else -1, 1)
    belief, rng = None if prior is None else Prior(prior), np.random.default_rng(seed)
    drawn = draw_mean(pseudo, unseen, bounds, kind == "betel", belief, draws, rng)
    return Draws(drawn, float(draws), measure=measure, dropped=dropped, codings=codings(columns))
