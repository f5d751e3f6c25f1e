"""A table of mixed columns from a normal or t copula, with outliers and gaps on request.

The estimands are the entries of the copula's correlation matrix.
"""

from itertools import combinations, cycle, islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from copula_lib.margins.sampling import sample
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.result import pair_estimand
from copula_lib.studies.designs.copulas import margin_of

_MIXED = (
    "normal",
    {"name": "bernoulli", "p": 0.3},
    "gamma",
    {"name": "ordinal", "levels": 5},
    "poisson",
)
_BLOCKS = 5  # of columns, in the structures "blocks" and "nested"
_OUTLIER_SPREAD = 3.0  # an outlier's latent sd
_GAP_SLOPE = 1.0  # of the probit of a gap on the first latent, when gaps are at random


def correlations(p: int, rho: float, structure: str) -> Floats:
    """The design's correlation matrix.

    "equal" has rho everywhere, and "chain" has rho^|i - j|. "blocks" and "pairs" have rho within
    five blocks or within pairs of columns, and 0 between them; "nested" is "blocks" with rho / 2
    between them.
    """
    check_count("p", p, least=2)
    check_choice("structure", structure, ("equal", "chain", "blocks", "nested", "pairs"))
    at = np.arange(p)
    if structure == "chain":
        return float(rho) ** abs(at[:, None] - at)
    group = {"equal": 0 * at, "pairs": at // 2}.get(structure, at * _BLOCKS // p)
    between = rho / 2 if structure == "nested" else 0
    return np.where(np.eye(p), 1, np.where(group[:, None] == group, rho, between))


def _names(p: int) -> list[str]:
    return [f"x{k + 1}" for k in range(p)]


def draw(
    rng: np.random.Generator,
    n: int,
    p: int,
    rho: float,
    structure: str = "equal",
    family: Any = "normal",
    margins: Any = "mixed",
    outliers: float = 0,
    gaps: float = 0,
    mechanism: str = "mcar",
) -> pd.DataFrame:
    """`margins` is "mixed", or a margin, or a list that the columns take in turn.

    A share `outliers` of the rows has independent, wider latents. A share `gaps` of the cells is
    missing: completely at random ("mcar"), or more often where the first column is high ("mar"),
    which then has no gaps itself.
    """
    check_choice("mechanism", mechanism, ("mcar", "mar"))
    for name, share in (("outliers", outliers), ("gaps", gaps)):
        if not 0 <= share < 1:
            raise ValueError(f"{name} must be a share, at least 0 and under 1; got {share}")
    copula = dict(family) if isinstance(family, dict) else {"name": family}
    uniforms = sample(
        copula.pop("name"), n, rho=correlations(p, rho, structure), seed=rng, **copula
    )
    # Clipped, since a margin's quantile at 0 or 1 may be infinite.
    wild = ndtr(_OUTLIER_SPREAD * rng.standard_normal((n, p))).clip(1e-15, 1 - 1e-15)
    uniforms = np.where(rng.random((n, 1)) < outliers, wild, uniforms)
    chance: Any = gaps
    if mechanism == "mar":
        # The intercept is stretched so that the mean chance is still `gaps`.
        probit = ndtri(gaps) * np.hypot(1, _GAP_SLOPE) + _GAP_SLOPE * ndtri(uniforms[:, :1])
        chance = ndtr(probit) * (np.arange(p) > 0)
    specs = _MIXED if margins == "mixed" else margins if isinstance(margins, list) else [margins]
    values = [
        margin_of(spec).quantile(u)
        for spec, u in zip(islice(cycle(specs), p), uniforms.T, strict=True)
    ]
    return pd.DataFrame(
        np.where(rng.random((n, p)) < chance, np.nan, np.transpose(values)), columns=_names(p)
    )


def truth(p: int, rho: float, structure: str = "equal") -> dict[str, float]:
    entries = correlations(p, rho, structure)[np.triu_indices(p, 1)].tolist()
    names = (pair_estimand(*pair) for pair in combinations(_names(p), 2))
    return dict(zip(names, entries, strict=True))
