"""The shipped designs and the built-in methods, by name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

METHODS_PACKAGE = "copula_lib.studies.methods."
DESIGNS_PACKAGE = "copula_lib.studies.designs."

# What each design sets in a study that names it, unless the study says otherwise.
DESIGNS: dict[str, dict[str, Any]] = {
    "comparison": {"same_draws": ["margin", "partner"]},
    "unconditional": {},
    "conditional": {
        "each_estimand": False,
        "measures": [f"{DESIGNS_PACKAGE}conditional:{name}" for name in ("ise", "band_width")],
    },
    "matrix": {"same_draws": ["margins", "outliers", "gaps", "mechanism"]},
}


class BuiltIn(NamedTuple):
    function: str  # module and name, under METHODS_PACKAGE
    label: str
    cost: tuple[float, float]  # seconds for a fit, and for each row
    rank_based: bool = False
    options: Mapping[str, Any] = {}
    discrete: tuple[str, ...] = ()  # the comparison's margins that it needs to be discrete


def _curve(method: str, label: str, cost: tuple[float, float]) -> BuiltIn:
    return BuiltIn("curves:curve", label, cost, options={"method": method})


def _spearman(kind: str, moment: str, label: str) -> BuiltIn:
    options = {"kind": kind, "moment": moment}
    return BuiltIn("spearman:likelihood", label, (1e-3, 1e-6), options=options)


# By the design that they were made for, which settles a name that two share.
BUILT_IN = {
    "comparison": {
        "genest": BuiltIn("genest:genest", "Genest", (2e-4, 2e-7), True),
        "polyserial": BuiltIn(
            "polyserial:polyserial", "Polyserial", (2e-4, 2e-7), discrete=("partner",)
        ),
        "polychoric": BuiltIn(
            "polychoric:polychoric",
            "Polychoric",
            (5e-4, 2e-7),
            True,
            discrete=("margin", "partner"),
        ),
        "hoff": BuiltIn("hoff:hoff", "Hoff", (1.8e-3, 8e-6), True),
        "averaged": BuiltIn("averaged:averaged", "Averaged", (1e-3, 2e-6), True),
        "gibbs": BuiltIn("hoff:gibbs", "Hoff, plain Gibbs", (1e-3, 1.5e-5), True),
    },
    "unconditional": {
        "abc": BuiltIn("spearman:abc", "ABC", (1e-3, 1e-6)),
        "el": _spearman("el", "corrected", "EL"),
        "betel": _spearman("betel", "corrected", "BETEL"),
        "el_published": _spearman("el", "published", "EL, published moment"),
        "betel_published": _spearman("betel", "published", "BETEL, published moment"),
    },
    "conditional": {
        "gp": _curve("gp", "Gaussian process", (2e-2, 3e-6)),
        "betel": _curve("betel", "BETEL", (5e-3, 7e-5)),
        "spline": _curve("spline", "Spline", (1e-2, 3e-6)),
    },
    "matrix": {
        "rank_likelihood": BuiltIn("matrices:rank_likelihood", "Rank likelihood", (0.2, 4e-5)),
        "hoff": BuiltIn("matrices:hoff", "Hoff's prior", (0.1, 4e-5)),
        "factors": BuiltIn("matrices:factor_model", "Factors", (0.1, 4e-5)),
        "sparse": BuiltIn(
            "matrices:rank_likelihood", "Sparse graph", (0.3, 4e-5), options={"sparse": True}
        ),
        "pairwise": BuiltIn("matrices:pairwise", "Pairwise, ranks", (4e-3, 4e-6)),
        "pairwise_normal": BuiltIn(
            "matrices:pairwise",
            "Pairwise, normal margins",
            (4e-3, 4e-6),
            options={"margins": "normal"},
        ),
    },
}
