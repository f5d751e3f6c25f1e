"""Samples from a copula with chosen margins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from copula_lib.families import registry
from copula_lib.families.base import Family
from copula_lib.families.normal import Elliptical
from copula_lib.margins.registry import margin
from copula_lib.numerics.arrays import Floats, Seed


def _correlation_matrix(copula: Family, p: int, tau: Any, rho: Any, theta: Any) -> Floats:
    if not isinstance(copula, Elliptical):
        raise ValueError(
            f"the {copula.name} family has two variables; normal and t have any number"
        )
    if theta is not None or (tau is None) == (rho is None):
        raise ValueError(f"the {copula.name} family needs either tau or rho")
    given = np.asarray(tau if rho is None else rho, float)
    given = np.where(np.eye(p), 1, given) if given.ndim == 0 else given
    if (
        given.shape != (p, p)
        or not np.allclose(given, given.T)
        or (abs(given.diagonal() - 1) > 1e-9).any()
    ):
        raise ValueError(f"for {p} margins, a matrix must be {p} x {p}, symmetric, with 1s down it")
    matrix = np.eye(p)
    pairs = ~np.eye(p, dtype=bool)
    matrix[pairs] = copula.parameter(given[pairs]) if rho is None else given[pairs]
    if not np.linalg.eigvalsh(matrix)[0] > 0:
        raise ValueError("the correlation matrix must be positive definite")
    return matrix


def sample(
    family: str,
    n: int,
    *,
    tau: Any = None,
    rho: Any = None,
    theta: float | None = None,
    df: float | None = None,
    rotation: int = 0,
    margins: Sequence[Any] | None = None,
    seed: Seed = None,
    **shape: float | None,
) -> Floats:
    """Draw rows from a copula.

    Parameters
    ----------
    family : str
        As for `family`.
    n : int
        The number of rows.
    tau, rho, theta : float
        The strength, as Kendall's tau or as the family's own parameter; give one. For the normal
        and t families, `tau` or `rho` may be a matrix, and a number serves every pair.
    df, rotation, **shape
        As for `family`. With a rotation by 90 or 270 degrees, tau is negative.
    margins : list, optional
        One for each variable, as for `margin`; uniform by default. Only the normal and t families
        take more than two.
    seed : int or Generator, optional
        The same seed gives the same rows.

    Returns
    -------
    ndarray of shape (n, variables)

    Examples
    --------
    >>> sample("clayton", 500, tau=0.5, margins=("gamma", "bernoulli"), seed=1).shape
    (500, 2)
    >>> sample("t", 500, rho=0.4, margins=["normal", "poisson", "ordinal"], seed=1).shape
    (500, 3)
    """
    square = np.shape(tau if rho is None else rho)
    margins = ["uniform"] * (square[0] if square else 2) if margins is None else margins
    if not isinstance(margins, list | tuple) or len(margins) < 2:
        raise ValueError(
            f"margins must be two or more, such as ('gamma', 'bernoulli'); got {margins!r}"
        )
    quantiles = [margin(each).quantile for each in margins]
    copula: Any = registry.family(family, df, rotation=rotation, **shape)
    if len(margins) == 2 and not square:
        uniforms = copula.sample(n, registry.resolve_parameter(copula, tau, rho, theta), seed)
    else:
        matrix = _correlation_matrix(copula, len(margins), tau, rho, theta)
        uniforms = copula.sample_matrix(n, matrix, seed)
    return np.column_stack([each(u) for each, u in zip(quantiles, uniforms.T, strict=True)])
