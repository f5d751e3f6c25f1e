"""Fits a copula to any two ordered variables."""

from collections.abc import Mapping, Sequence
from typing import Any

from copula_lib.averaged.copula_fit import CopulaFit
from copula_lib.averaged.member import Candidate
from copula_lib.averaged.mixture import average
from copula_lib.families.registry import FAMILIES, family
from copula_lib.frequentist.tied_rows import TiedRows
from copula_lib.numerics.checks import check_count
from copula_lib.ranks.inputs import Order, codings, complete_rows
from copula_lib.ranks.levels import sort_levels

MAX_ROWS = 1_000_000  # every member keeps its own scores of the rows while it is integrated
_ALL = [Candidate(name, each) for name, kind in FAMILIES.items() for each in kind.rotations]
# Named here, so that registering another family changes no default fit, and no study's stored one.
_DEFAULT_FAMILIES = ("normal", "t", "frank", "clayton", "gumbel", "joe", "bb1")
_DEFAULT = [each for each in _ALL if each.family in _DEFAULT_FAMILIES]


def _candidates(families: Any) -> list[Candidate]:
    if families is None:
        return _DEFAULT
    specs = [families] if isinstance(families, str | Mapping) else families
    if not isinstance(specs, list | tuple) or not specs:
        raise ValueError(f"families must be a list of one family or more; got {families!r}")
    chosen = set()
    for spec in specs:
        if not isinstance(spec, Mapping):
            chosen |= {Candidate(spec, each) for each in family(spec).rotations}
        elif spec.keys() == {"name", "rotation"}:
            chosen.add(Candidate(spec["name"], family(**spec).rotation))
        else:
            raise ValueError(
                f"a candidate is a name, or a mapping of name and rotation; got {dict(spec)}"
            )
    return [each for each in _ALL if each in chosen]


def fit_copula(
    x: Any,
    y: Any,
    families: Sequence[str | Mapping[str, Any]] | None = None,
    *,
    order: Order | None = None,
) -> CopulaFit:
    """Estimate the dependence of two variables, with neither their margins nor the family known.

    The likelihood is exact for ties, and the posterior is averaged over the families.

    Parameters
    ----------
    x, y : array, list or Series
        Continuous, binary, ordinal, counts or zero-inflated; up to a million rows. Series are
        paired by index, and rows with a gap are dropped.
    families : list, optional
        The candidates; by default all seven. A name stands for all its rotations, and a
        mapping such as {"name": "clayton", "rotation": 180} for one. The t's degrees of freedom
        and BB1's delta are estimated.
    order : mapping or list, optional
        Maps "x", "y" or a Series' name to its levels, lowest first.

    Returns
    -------
    CopulaFit
        With `tau`, `interval`, each candidate's weight in `families`, and `fit_test`.

    Notes
    -----
    The method is this project's own and is unpublished; docs/averaged.md gives the evidence for
    it, and the cases in which it fails.

    Examples
    --------
    >>> import copula_lib as cl
    >>> x, y = cl.sample("clayton", 2000, tau=0.5, margins=("gamma", "poisson"), seed=1).T
    >>> fit = fit_copula(x, y)
    >>> round(fit.tau, 1), fit.interval(0.95)[0] > 0.45
    (0.5, True)
    """
    candidates = _candidates(families)
    (first, second), dropped = complete_rows([("x", x), ("y", y)], order=order)
    check_count("the number of rows", len(first.values), most=MAX_ROWS)
    rows = TiedRows.of(sort_levels(first.values), sort_levels(second.values))
    return CopulaFit(
        (first.name, second.name),
        rows.n,
        dropped,
        codings([first, second]),
        rows,
        candidates,
        average(rows, candidates),
    )
