"""Margins by name. The common ones avoid scipy.stats, which is slow to import and to call."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_count

_LONGEST_TABLE = 1_000_000  # a discrete margin holds a probability for each of its values


@dataclass(frozen=True)
class Margin:
    """A distribution of one variable: its quantile function, and whether it is discrete."""

    quantile: Callable[[Floats], Floats]
    discrete: bool = False


def _positive(**values: float) -> None:
    for name, value in values.items():
        if not 0 < value < np.inf:
            raise ValueError(f"{name} must be positive; got {value}")


def _located(standard: Callable[[Floats], Floats]) -> Callable[..., Margin]:
    """A builder of margins that shift and scale a standard quantile function."""

    def build(loc: float = 0, scale: float = 1) -> Margin:
        _positive(scale=scale)
        return Margin(lambda u: loc + scale * standard(u))

    return build


def _gamma(a: float = 1, loc: float = 0, scale: float = 1) -> Margin:
    _positive(a=a)
    standard = (lambda u: -np.log1p(-u)) if a == 1 else (lambda u: special.gammaincinv(a, u))
    return _located(standard)(loc, scale)


def _steps(cumulative: Floats) -> Margin:
    """The margin on 0, 1, ... that has these cumulative probabilities."""
    return Margin(lambda u: np.searchsorted(cumulative, u).astype(float), discrete=True)


def _ordinal(levels: int | None = None, probabilities: Sequence[float] | None = None) -> Margin:
    """Levels 0, 1, ..., equally likely unless `probabilities` are given; five by default."""
    if probabilities is None:
        levels = 5 if levels is None else levels
        check_count("levels", levels, least=2, most=_LONGEST_TABLE)
        return _steps(np.arange(1, levels) / levels)
    shares = np.asarray(probabilities, float)
    if shares.ndim != 1 or not (
        np.all(shares > 0) & np.all(shares < 1) & np.isclose(shares.sum(), 1)
    ):
        raise ValueError(
            f"probabilities must lie between 0 and 1 and sum to 1; got {probabilities}"
        )
    if levels not in (None, len(shares)):
        raise ValueError(f"{levels} levels need {levels} probabilities; got {len(shares)}")
    return _steps(shares.cumsum()[:-1])


def _bernoulli(p: float = 0.5) -> Margin:
    if not 0 < p < 1:
        raise ValueError(f"p must lie between 0 and 1; got {p}")
    return _steps(np.array([1 - p]))


def _poisson(mu: float = 3) -> Margin:
    if not 0 < mu <= _LONGEST_TABLE:
        raise ValueError(f"mu must be positive and at most {_LONGEST_TABLE:,}; got {mu}")
    # Ten sds above the mean, and more for a small mean, the tail is lost in rounding.
    counts = np.arange(int(mu + 10 * np.sqrt(mu) + 30))
    return _steps(special.pdtr(counts, mu))


MARGINS: dict[str, Callable[..., Margin]] = {
    "normal": _located(special.ndtri),
    "cauchy": _located(lambda u: np.tan(np.pi * (u - 0.5))),
    "gamma": _gamma,
    "uniform": _located(lambda u: u),
    "bernoulli": _bernoulli,
    "ordinal": _ordinal,
    "poisson": _poisson,
}


def _from_scipy(name: str, parameters: Mapping[str, Any]) -> Margin:
    from scipy import stats

    distribution = getattr(stats, name, None)
    if not isinstance(distribution, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(
            f"margin must be one of {', '.join(MARGINS)}, or a scipy.stats distribution; "
            f"got {name!r}"
        )
    try:
        frozen = distribution(**parameters)
        valid = np.isfinite(frozen.median())
    except TypeError:
        valid = False
    if not valid:
        raise ValueError(
            f"margin {name} needs valid values of: {distribution.shapes or 'loc, scale'}; "
            f"got {dict(parameters)}"
        )
    return Margin(frozen.ppf, isinstance(distribution, stats.rv_discrete))


def margin(spec: Any, **parameters: Any) -> Margin:
    """A marginal distribution, for `sample` or for a study's design.

    Parameters
    ----------
    spec : str, mapping or distribution
        A name below or of a distribution in `scipy.stats`; a mapping with a `name` and
        parameters, such as {"name": "gamma", "a": 2}; or a frozen SciPy distribution.
    **parameters
        Of a named margin. These are the defaults:

        - "normal", "cauchy" and "uniform": loc=0, scale=1
        - "gamma": a=1, loc=0, scale=1
        - "bernoulli": p=0.5
        - "ordinal": levels=5, equally likely unless `probabilities` are given
        - "poisson": mu=3

    Returns
    -------
    Margin
        Its `quantile` maps an array of probabilities to values, and `discrete` is True if
        the values can tie.

    Examples
    --------
    >>> margin("ordinal", levels=3).quantile(np.array([0.1, 0.5, 0.9]))
    array([0., 1., 2.])
    >>> margin({"name": "binom", "n": 10, "p": 0.3}).discrete
    True
    """
    if parameters and not isinstance(spec, str | Mapping):
        raise ValueError(f"a distribution that is already set takes no {', '.join(parameters)}")
    if isinstance(spec, Margin):
        return spec
    if hasattr(spec, "ppf"):
        return Margin(spec.ppf, hasattr(spec, "pmf"))
    if hasattr(spec, "icdf"):  # SciPy's newer kind, such as scipy.stats.Normal()
        # It gives a discrete distribution an infinite density at each of its values.
        return Margin(spec.icdf, bool(np.isinf(spec.pdf(spec.median()))))
    if isinstance(spec, Mapping):
        parameters = {**spec, **parameters}
        spec = parameters.pop("name", None)
    if not isinstance(spec, str):
        raise ValueError(f"a margin is a name, or a mapping with a name; got {spec!r}")
    if spec not in MARGINS:
        return _from_scipy(spec, parameters)
    allowed = inspect.signature(MARGINS[spec]).parameters
    for name, value in parameters.items():
        if name not in allowed:
            raise ValueError(f"margin {spec} takes {', '.join(allowed)}; got {name!r}")
        if np.asarray(value).dtype.kind not in "fiu" or np.ndim(value) != (name == "probabilities"):
            raise ValueError(f"{name} of margin {spec} must be numeric; got {value!r}")
    return MARGINS[spec](**parameters)
