"""Fits a conditional dependence curve."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from copula_lib.approximate.dependence import rank_pseudo_values
from copula_lib.approximate.mean_posterior import draw_mean
from copula_lib.conditional.covariates import Covariate
from copula_lib.conditional.curve import MEASURES, Curve
from copula_lib.conditional.gp import MEANS, gaussian_process, polynomial_mean
from copula_lib.conditional.observations import CovariateLevels
from copula_lib.conditional.pseudo_values import pseudo_values
from copula_lib.conditional.smoother import Component
from copula_lib.conditional.strata import Stratum, describe, labels_of, split_by_level
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.ranks.columns import Column
from copula_lib.ranks.inputs import Order, codings, complete_rows, named_columns
from copula_lib.ranks.levels import same_order

METHODS = ("gp", "betel", "spline")
MAX_COVARIATES, MAX_DRAWS, MAX_ROWS = 6, 100_000, 10_000_000
ROWS_PER_COVARIATE = 40  # about three cells of ranks, the least that show a slope
ROWS_PER_LEVEL = 15  # with 10, a 95% interval covers 92% of the time, or less


@dataclass(frozen=True)
class _Choices:
    """The user's choices, which every stratum shares."""

    measure: str
    method: str
    mean: str
    shape: str | None
    draws: int

    def check(self, ordered: int, n: int) -> None:
        """Refuse what cannot be done with this many ordered covariates and rows."""
        if self.shape is not None and not ordered:
            raise ValueError("a shape needs a covariate with an order; state one with `order`")
        if self.shape is not None and (self.method != "spline" or ordered > 1):
            raise ValueError('a shape needs method="spline" and a single covariate with an order')
        if self.mean != "linear" and not ordered:
            raise ValueError(f"a {self.mean} mean needs a covariate with an order")
        most_rows = MAX_ROWS
        if self.method != "gp":
            from copula_lib.conditional import betel, spline  # these import much of SciPy

            name = f"the number of covariates for {self.method}"
            check_count(name, ordered, least=0, most=spline.MAX_COVARIATES)
            if self.shape is not None:
                check_choice("shape", self.shape, spline.SHAPES)
            most_rows = betel.MAX_ROWS if self.method == "betel" else MAX_ROWS
        check_count(f"the number of rows for {self.method}", n, most=most_rows)

    @property
    def bends(self) -> bool:
        """As `spline.bends`, without importing it for a curve that has no shape."""
        if self.shape is None:
            return False
        from copula_lib.conditional import spline

        return spline.bends(self.shape)


def _refuse_functions(
    responses: Sequence[Column], covariates: Sequence[Column], where: str
) -> None:
    for response in responses:
        if response.low == response.high:
            raise ValueError(
                f"{response.name!r} is constant{where}, so it says nothing of dependence there"
            )
    for response, covariate in product(responses, covariates):
        if same_order(response.values, covariate.values):
            raise ValueError(
                f"{response.name!r} is fixed by {covariate.name!r}{where}, "
                "so it cannot vary given it"
            )


def _refuse_perfection(pseudo: Floats, names: str, where: str) -> None:
    if np.ptp(pseudo) < 1e-9:
        raise ValueError(
            f"{names} are perfectly dependent{where}, so there is no curve to estimate"
        )


def _fit_stratum(
    labels: Mapping[Hashable, Any],
    codes: tuple[float, ...],
    responses: Sequence[Column],
    positions: Floats,
    choices: _Choices,
    rng: np.random.Generator,
) -> Stratum:
    """A curve in the ordered covariates; if there are none, the posterior of `dependence`."""
    (n, d), (x, y) = positions.shape, (each.values for each in responses)
    names, ess = " and ".join(repr(each.name) for each in responses), float(choices.draws)
    where = describe(labels)
    if not d:
        pseudo, unseen = np.split(rank_pseudo_values([x, y], choices.measure), [n])
        _refuse_perfection(pseudo, names, where)
        drawn = draw_mean(
            pseudo, unseen, (-1, 1), choices.method == "betel", None, choices.draws, rng
        )
        flat = Component(partial(polynomial_mean, 0), drawn[None], np.arange(choices.draws))
        return Stratum(labels, codes, [flat], ess, pseudo, positions)

    pseudo, unseen = pseudo_values(x, y, positions, choices.measure)
    informative = ~np.isnan(pseudo)
    pseudo, unseen, positions = pseudo[informative], unseen[informative], positions[informative]
    if len(pseudo) < ROWS_PER_COVARIATE * d / 2:
        raise ValueError(f"{names} hardly both vary{where} once the covariates are held fixed")
    _refuse_perfection(pseudo, names, where)
    levels = CovariateLevels.of(pseudo, unseen, positions)
    if choices.method == "gp":
        components = gaussian_process(levels, choices.mean, choices.draws, rng)
    elif choices.method == "spline":
        from copula_lib.conditional.spline import spline

        components = spline(levels, choices.shape, choices.draws, rng)
    else:
        from copula_lib.conditional.betel import conditional_betel

        components, ess = conditional_betel(levels, pseudo, unseen, positions, choices.draws, rng)
    return Stratum(labels, codes, components, ess, pseudo, positions)


def conditional_dependence(
    x: Any,
    y: Any,
    given: Any,
    measure: str = "kendall",
    method: str = "gp",
    *,
    mean: str = "linear",
    shape: str | None = None,
    order: Order | None = None,
    draws: int | None = None,
    seed: Seed = None,
) -> Curve:
    """How Kendall's tau or Spearman's rho of `x` and `y` changes with the covariates `given`.

    Parameters
    ----------
    x, y : array, list or Series
        Series are paired by index, and rows with a gap are dropped.
    given : array, list, Series or table
        One covariate, or up to six, of which two may have an order for "betel" and "spline".
        Text or an unordered Categorical with three levels or more has no order. Each of its levels
        (up to 100, after crossing such columns) is fitted on its own, and needs 15 rows, or 40 for
        each covariate with an order.
    measure : {"kendall", "spearman"}
    method : {"gp", "betel", "spline"}
        A Gaussian process, which suits most data; exponentially tilted empirical likelihood, as a
        check; or a spline, for a known shape or a sharp bend.
        If no covariate has an order there is nothing to smooth, and each level gets
        the posterior of `dependence`, which is exponentially tilted for "betel".
    mean : {"linear", "zero", "quadratic"}
        The prior mean. Only the Gaussian process takes another than linear.
    shape : str, optional
        For a spline in one ordered covariate: "increasing", "decreasing", "monotone" (whichever
        way the data lean), "convex" or "concave".
    order : mapping or list, optional
        Maps "x", "y", "given" or a column's name to its levels, lowest first.
    draws : int, optional
        Of the curve; 2000 by default, and 1000 for "betel".
    seed : int or Generator, optional

    Returns
    -------
    Curve

    References
    ----------
    Grazian, Dalla Valle and Liseo (2022), Approximate Bayesian conditional copulas, Computational
    Statistics and Data Analysis 169. The three methods follow Liseo's talk on it. Their steps are
    this project's own, and may differ from the paper's.

    Examples
    --------
    >>> import copula_lib as cl
    >>> data = cl.dataset("blood_pressure")
    >>> curve = conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
    >>> curve.predict([10, 75])["mean"].round(1).tolist()
    [0.2, -0.1]
    >>> region = np.repeat(["north", "south", "west"], 2000)
    >>> x, y = np.vstack([cl.sample("frank", 2000, tau=tau, seed=1) for tau in (0.2, 0.6, 0.4)]).T
    >>> curve = conditional_dependence(x, y, region, seed=1)
    >>> curve.predict(["south", "north"])["mean"].round(1).tolist()
    [0.6, 0.2]
    """
    check_choice("measure", measure, MEASURES)
    check_choice("method", method, METHODS)
    check_choice("mean", mean, MEANS)
    if mean != "linear" and method != "gp":
        raise ValueError(f'the prior mean of {method} is linear; another needs method="gp"')
    draws = (1000 if method == "betel" else 2000) if draws is None else draws
    check_count("draws", draws, least=100, most=MAX_DRAWS)
    variables = named_columns(given, "given")
    check_count("the number of covariates", len(variables), most=MAX_COVARIATES)
    (first, second, *columns), dropped = complete_rows(
        [("x", x), ("y", y), *variables.items()],
        ROWS_PER_COVARIATE * len(variables),
        order,
        covariates=len(variables),
    )
    ordered = [column for column in columns if column.ordered]
    unordered = [column for column in columns if not column.ordered]
    choices, n = _Choices(measure, method, mean, shape, draws), len(first.values)
    choices.check(len(ordered), n)
    groups = split_by_level(
        unordered, n, least=max(ROWS_PER_LEVEL, ROWS_PER_COVARIATE * len(ordered))
    )

    covariates = [Covariate.of(column, linear=choices.bends) for column in columns]
    positions = np.column_stack(
        [each.position(column.values) for each, column in zip(covariates, columns, strict=True)]
    ).compress([column.ordered for column in columns], axis=1)
    strata, rng = [], np.random.default_rng(seed)
    for codes, rows in groups:
        own = [replace(each, values=each.values[rows]) for each in (first, second, *ordered)]
        labels = labels_of(unordered, codes)
        _refuse_functions(own[:2], own[2:], describe(labels))
        strata.append(_fit_stratum(labels, codes, own[:2], positions[rows], choices, rng))
    return Curve(
        responses=(first.name, second.name),
        covariates=covariates,
        measure=measure,
        method=method,
        n=n,
        dropped=dropped,
        uninformative=n - sum(len(each.pseudo_values) for each in strata),
        codings=codings([first, second, *columns]),
        ess=min(each.ess for each in strata),
        strata=strata,
        fisher=bool(ordered) and not choices.bends,
    )
