"""Coverage of every 95% interval on awkward data.

The data come from a Gaussian copula. A figure is the lowest coverage among a column's cases. It
stands in brackets where the data break an assumption that the estimator states.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.special import ndtr, ndtri

import copula_lib as cl
from benchmarks.timing import verdict

TARGET = 0.92
MARGINS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "normal": lambda z: z,
    "ordinal": lambda z: 1.0 * np.digitize(z, [-0.8, 0.1, 0.6, 1.4]),
    "binary": lambda z: 1.0 * (z > 0.25),
    "5%": lambda z: 1.0 * (z > ndtri(0.95)),
    "2%": lambda z: 1.0 * (z > ndtri(0.98)),
    "70% zeros": lambda z: np.expm1(np.maximum(z - ndtri(0.7), 0)),
    "95% zeros": lambda z: np.expm1(np.maximum(z - ndtri(0.95), 0)),
    "lognormal": np.exp,
    "left-skewed": lambda z: np.log(ndtr(z)),
}
DISCRETE = ("ordinal", "binary", "5%", "2%")


class Case(NamedTuple):
    x: str
    y: str
    n: int
    rho: float

    def draw(self, rng: np.random.Generator, columns: int = 2) -> list[np.ndarray]:
        """Further columns repeat x's margin, and every pair has the same correlation."""
        own = np.sqrt(1 - self.rho) * rng.standard_normal((columns, self.n))
        latents = np.sqrt(self.rho) * rng.standard_normal(self.n) + own
        return [MARGINS[self.y if k == 1 else self.x](z) for k, z in enumerate(latents)]

    @property
    def untied(self) -> bool:
        return {self.x, self.y} <= {"normal", "lognormal", "left-skewed"}


CASES = {
    "Ties": [Case("ordinal", "ordinal", 150, 0.4), Case("normal", "binary", 150, 0.7)],
    "Rare events": [
        Case("5%", "5%", 200, 0.0),
        Case("2%", "2%", 1000, 0.0),
        Case("5%", "5%", 400, 0.45),
        Case("normal", "5%", 300, 0.45),
    ],
    "Zero inflation": [
        Case("70% zeros", "70% zeros", 150, 0.7),
        Case("95% zeros", "95% zeros", 400, 0.45),
        Case("normal", "70% zeros", 150, 0.4),
    ],
    "Skew": [Case("lognormal", "left-skewed", 150, 0.6), Case("lognormal", "ordinal", 150, 0.6)],
    "n = 20": [
        Case("normal", "normal", 20, 0.0),
        Case("normal", "normal", 20, 0.6),
        Case("normal", "binary", 20, 0.6),
        Case("ordinal", "ordinal", 20, 0.6),
    ],
    "Strong": [
        Case("normal", "normal", 300, 0.93),
        Case("normal", "ordinal", 300, 0.93),
        Case("ordinal", "binary", 300, 0.88),
    ],
}


@cache
def population(case: Case, measure: str) -> float:
    """From a sample so large that its error is small beside the intervals."""
    if not case.rho and measure != "mean":
        return 0.0
    x, y = case._replace(n=2_000_000).draw(np.random.default_rng(0))
    if measure == "mean":
        return y.mean()
    if measure == "upper_tail":
        high = [stats.rankdata(each) > 0.8 * len(x) for each in (x, y)]
        return (high[0] & high[1]).mean() / np.sqrt(high[0].mean() * high[1].mean())
    return {"spearman": stats.spearmanr, "kendall": stats.kendalltau}[measure](x, y)[0]


def _covers(table: Any, truth: float) -> float:
    return np.mean((table["lower"] <= truth) & (truth <= table["upper"]))


def _inside(result: cl.Result, truth: float) -> float:
    return np.mean([each.lower <= truth <= each.upper for each in result.quantities()])


def _of_rho(estimator: Callable[..., cl.Result], case: Case, rng: np.random.Generator) -> float:
    return _inside(estimator(*case.draw(rng)), case.rho)


def _mixed(margins: str, *columns: np.ndarray) -> cl.Result:
    return cl.mixed_correlation(dict(enumerate(columns)), margins=margins)


def _pseudo_likelihood(family: str, case: Case, rng: np.random.Generator) -> float:
    """On data from its own family."""
    tau = 2 / np.pi * np.arcsin(case.rho)
    z = ndtri(cl.sample(family, case.n, tau=tau, seed=rng).T)
    fit = cl.pseudo_likelihood(MARGINS[case.x](z[0]), MARGINS[case.y](z[1]), family)
    return _inside(fit, fit.family.parameter(tau))


def _fit_copula(case: Case, rng: np.random.Generator) -> list[bool]:
    fit = cl.fit_copula(*case.draw(rng))
    truths = 2 / np.pi * np.arcsin(case.rho), 6 / np.pi * np.arcsin(case.rho / 2)
    intervals = fit.interval(0.95, "tau"), fit.interval(0.95, "spearman")
    return [low <= truth <= high for truth, (low, high) in zip(truths, intervals, strict=True)]


def _rank_likelihood(case: Case, rng: np.random.Generator) -> list[float]:
    fit = cl.rank_likelihood(np.transpose(case.draw(rng, 3)), seed=rng, chains=1, draws=2000)
    partial_rho = case.rho / (1 + case.rho)  # also each regression coefficient
    return [
        _inside(fit, case.rho),
        _covers(fit.partial_correlation(), partial_rho),
        _covers(fit.regression(), partial_rho),
    ]


def _dependence(measure: str, kind: str, case: Case, rng: np.random.Generator) -> float:
    tail = 0.2 if measure == "upper_tail" else None
    fit = cl.dependence(*case.draw(rng), measure, kind=kind, tail=tail, seed=rng)
    return _inside(fit, population(case, measure) if case.rho or not tail else tail)


def _bcel(case: Case, rng: np.random.Generator) -> float:
    y = case.draw(rng)[1]
    fit = cl.bcel(lambda mean: y - mean, stats.norm(0, 3), draws=800, seed=rng)
    return _inside(fit, population(case, "mean"))


def _abc(case: Case, rng: np.random.Generator) -> float:
    """For the shift of y's latent, by y's mean, with the right simulator."""

    def simulator(shifts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return MARGINS[case.y](shifts[:, None] + rng.standard_normal((len(shifts), case.n)))

    fit = cl.rejection_abc(
        case.draw(rng)[1],
        stats.uniform(-1, 2),
        simulator,
        partial(np.mean, axis=1),
        keep=0.05,
        simulations=4000,
        vectorised=True,
        seed=rng,
    )
    return _inside(fit, 0)


def _curve(method: str, case: Case, rng: np.random.Generator) -> list[float]:
    fit = cl.conditional_dependence(
        *case.draw(rng), rng.random(case.n), method=method, draws=500, seed=rng
    )
    truth, points = population(case, "kendall"), np.linspace(0.05, 0.95, 19)
    return [
        _covers(fit.predict(points), truth),
        _covers(fit.predict(points, simultaneous=True), truth) == 1,
        _inside(fit.difference(0.2, 0.8), 0),
    ]


class Sweep(NamedTuple):
    names: list[str]
    hits: Callable[[Case, np.random.Generator], Any]  # a share covered, for each name
    replicates: int
    runs_on: Callable[[Case], bool] = lambda case: True
    assumes: Callable[[Case], bool] = lambda case: True


def _normal_or_discrete(case: Case) -> bool:
    return {case.x, case.y} <= {"normal", *DISCRETE}


SWEEPS = [
    *(
        Sweep([f"`pseudo_likelihood`, {family}"], partial(_pseudo_likelihood, family), 1000)
        for family in ("normal", "t", "frank", "clayton", "gumbel", "joe")
    ),
    Sweep(["`fit_copula`, tau", "`fit_copula`, spearman"], _fit_copula, 1000),
    *(
        Sweep(
            [f"`polyserial`, {method}"],
            partial(_of_rho, partial(cl.polyserial, method=method)),
            4000,
            lambda case: case.x not in DISCRETE and (case.y in DISCRETE or "zeros" in case.y),
            lambda case: case.x == "normal",
        )
        for method in ("ml", "two-step")
    ),
    *(
        Sweep(
            [f"`polychoric`, {method}"],
            partial(_of_rho, partial(cl.polychoric, method=method)),
            4000,
            lambda case: {case.x, case.y} <= set(DISCRETE),
        )
        for method in ("ml", "two-step")
    ),
    Sweep(["`mixed_correlation`"], partial(_of_rho, partial(_mixed, "ranks")), 2000),
    Sweep(
        ["`mixed_correlation`, normal margins"],
        partial(_of_rho, partial(_mixed, "normal")),
        2000,
        assumes=_normal_or_discrete,
    ),
    Sweep(
        [f"`rank_likelihood`, {name}" for name in ("correlation", "partial", "regression")],
        _rank_likelihood,
        400,
    ),
    *(
        Sweep([f"`dependence`, {measure}, {kind}"], partial(_dependence, measure, kind), 2000)
        for measure, kind in (("spearman", "el"), ("spearman", "betel"), ("kendall", "el"))
    ),
    Sweep(
        ["`dependence`, upper_tail, el"],
        partial(_dependence, "upper_tail", "el"),
        2000,
        lambda case: case.untied,
    ),
    Sweep(["`bcel`, a mean"], _bcel, 1000),
    Sweep(["`rejection_abc`, a shift"], _abc, 400),
    *(
        Sweep(
            [f"Curve, {method}, {name}" for name in ("pointwise", "simultaneous", "difference")],
            partial(_curve, method),
            400,
            lambda case: case.n >= 40,
        )
        for method in ("gp", "spline", "betel")
    ),
]


def coverage(sweep: Sweep, case: Case) -> tuple[np.ndarray, int]:
    """Over the samples that the estimator accepts; and how many it refused."""
    rng, hits = np.random.default_rng([case.n, int(100 * case.rho)]), []
    with warnings.catch_warnings(action="ignore"):
        for _ in range(sweep.replicates):
            try:
                hits.append(np.atleast_1d(sweep.hits(case, rng)))
            except ValueError:
                continue
    return np.mean(hits, axis=0), sweep.replicates - len(hits)


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Interval", *CASES, "Samples", "Refused"]
    for sweep in (each for each in SWEEPS if only in each.names[0]):
        columns, most_refused = [], 0
        for cases in CASES.values():
            cases = list(filter(sweep.runs_on, cases))
            fair = list(filter(sweep.assumes, cases))
            if not cases:
                columns.append([""] * len(sweep.names))
                continue
            shares, refused = zip(*(coverage(sweep, case) for case in fair or cases), strict=True)
            most_refused = max(most_refused, *refused)
            columns.append(
                [
                    verdict(f"{share:.1%}", share >= TARGET) if fair else f"({share:.1%})"
                    for share in np.min(shares, axis=0)
                ]
            )
        for name, *figures in zip(sweep.names, *columns, strict=True):
            yield [
                name,
                *figures,
                f"{sweep.replicates:,}",
                f"{most_refused / sweep.replicates:.0%}",
            ]
