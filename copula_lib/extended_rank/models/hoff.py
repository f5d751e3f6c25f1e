"""Hoff's model: the latents' covariance is inverse-Wishart, with a fixed prior."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.column import Workspace, new_workspace
from copula_lib.extended_rank.latents.gaps import Gaps, new_gaps, redraw_pinned_gaps
from copula_lib.extended_rank.latents.state import (
    ECHO,
    Latents,
    Manner,
    Ordering,
    Regression,
    new_regression,
)
from copula_lib.extended_rank.latents.twins import shift_twins
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.models.joint_effects import end_scan
from copula_lib.extended_rank.models.law import Law, full_law
from copula_lib.extended_rank.models.nested import move_nest
from copula_lib.extended_rank.models.slide import slide
from copula_lib.extended_rank.models.wishart import (
    Wishart,
    draw_precision,
    factorise,
    new_wishart,
    rescale,
    update_columns,
    whiten,
)
from copula_lib.extended_rank.nests import Nest
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import gram


class HoffParameters(NamedTuple):
    precision: Floats


class _Room(NamedTuple):
    space: Workspace
    work: Wishart
    regression: Regression
    law: Law
    gaps: Gaps
    columns: Integers


@step
def _scan_in(
    ordering: Ordering,
    latents: Latents,
    precision: Floats,
    df: float,
    scale: Floats,
    manner: Manner,
    thin: int,
    out: Floats,
    room: _Room,
) -> None:
    """Apart from `_scan`, since counting references would take a tenth of a scan of few rows."""
    (p, n), variables, stream = latents.variables.shape, latents.variables, latents.stream
    space, work, regression, law, gaps, columns = room
    echo = ECHO if manner.moves and not manner.climbing else 0.0
    for done in range(len(out) * thin):
        if manner.moves:
            rescale(variables, precision, p, df, scale, stream)
        gram(variables, work.scatter)
        factorise(scale, manner.weight, work)
        whiten(precision, work)
        draw_precision(precision, df + manner.weight * n, echo, echo, stream, work)
        update_columns(ordering, latents, columns, precision, scale, regression, manner, space)
        if manner.slides:
            slide(ordering, latents, precision, df, scale, space.cells)
        if manner.moves:
            redraw_pinned_gaps(latents, precision, gaps)
            shift_twins(ordering, latents, precision)
        end_scan(ordering.background, latents, precision, law, done, thin, out)


@kernel
def _scan(
    ordering: Ordering,
    latents: Latents,
    precision: Floats,
    df: float,
    scale: Floats,
    manner: Manner,
    thin: int,
    out: Floats,
) -> None:
    p, space, gaps = len(precision), new_workspace(ordering), new_gaps(ordering)
    room = _Room(
        space, new_wishart(p, p), new_regression(p - 1), full_law(p, p), gaps, np.arange(p)
    )
    _scan_in(ordering, latents, precision, df, scale, manner, thin, out, room)


@dataclass(frozen=True)
class HoffModel(Model):
    """V ~ inverse-Wishart(df, scale); in Hoff's notation df = n0 and scale = n0 S0."""

    df: float
    scale: Floats

    name = "hoff"
    takes_nests = True

    @classmethod
    def of(cls, p: int, df: float | None = None, centre: Any = None) -> "HoffModel":
        df = p + 2.0 if df is None else float(df)
        if not p - 1 < df < np.inf:
            raise ValueError(f"prior_df must exceed {p - 1}, one less than the number of columns")
        if centre is None:
            return cls(p, df, df * np.eye(p))
        centre = np.array(centre, dtype=float, order="C")
        valid = centre.shape == (p, p) and np.isfinite(centre).all()
        if not (valid and np.allclose(centre, centre.T) and np.linalg.eigvalsh(centre)[0] > 0):
            raise ValueError(f"prior_scale must be a symmetric positive definite {p} x {p} matrix")
        return cls(p, df, df * (centre + centre.T) / 2)

    def __post_init__(self) -> None:
        if self.scale.shape != (self.p, self.p):  # compiled code trusts it
            raise ValueError("the prior's scale does not fit the columns")

    @property
    def label(self) -> str:
        return "Hoff's prior"

    @property
    def slides(self) -> bool:
        return self.p == 2

    def move_nests(
        self, ordering: Ordering, latents: Latents, parameters: HoffParameters, nests: list[Nest]
    ) -> None:
        for nest in nests:
            move_nest(ordering, latents, parameters.precision, self.df, self.scale, nest)

    def start(self, columns: Floats) -> HoffParameters:
        return HoffParameters(np.eye(self.p))

    def scan(
        self,
        ordering: Ordering,
        latents: Latents,
        parameters: HoffParameters,
        manner: Manner,
        thin: int,
        out: Floats,
    ) -> None:
        _scan(ordering, latents, parameters.precision, self.df, self.scale, manner, thin, out)
