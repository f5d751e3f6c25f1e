"""What the steps for the latents work on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel, step, template
from copula_lib.numerics.linalg import cholesky, solve_lower, solve_upper
from copula_lib.numerics.stream import Stream, normal
from copula_lib.ranks.levels import Levels

# Each normal that is drawn keeps this share of its deviation. Being negative, it offsets the
# positive memory that the other steps carry from one scan to the next (over-relaxation).
ECHO = -0.5
# An effect's prior sd, in sds of the latent: for one sd of a numeric covariate, or for one level.
# It is wide for any real effect, and still holds a level in which an event never happens.
EFFECT_SD = 2.0
_MOST_SHARED = 4  # factors among the clusters' effects; each column has its own effect besides


class Background(NamedTuple):
    """The rows' covariates and clusters. Either may be empty."""

    covariates: Floats  # (q, n), centred
    root: Floats  # of their scatter plus the prior's precision
    cluster_of: Integers  # (n,)
    sizes: Floats  # of the clusters
    centres: Floats  # (q, clusters): the covariates' means in each
    within: Floats  # the covariates' scatter about those

    @classmethod
    def of(cls, covariates: Floats, cluster_of: Integers) -> "Background":
        q, sizes = len(covariates), np.bincount(cluster_of).astype(float)
        centres, scatter = np.zeros((q, len(sizes))), covariates @ covariates.T
        for own, values in zip(centres, covariates, strict=True) if len(sizes) else ():
            own[:] = np.bincount(cluster_of, values) / sizes
        root = np.linalg.cholesky(scatter + np.eye(q) / EFFECT_SD**2)
        within = scatter - (centres * sizes) @ centres.T
        return cls(covariates, root, cluster_of, sizes, centres, within)

    @classmethod
    def none(cls, n: int) -> "Background":
        flat, square = np.empty(0), np.empty((0, 0))
        return cls(np.empty((0, n)), square, np.empty(0, np.int64), flat, square, square)

    def shared(self, p: int) -> int:
        """How many factors the clusters' effects on p columns share."""
        return min(p - 1, _MOST_SHARED) if len(self.sizes) else 0

    def extra_rows(self, p: int) -> int:
        """Those that hold the effects; see `effects`."""
        return len(self.covariates) + self.shared(p) + bool(len(self.sizes))

    def width(self, p: int) -> int:
        """The numbers that the effects add to a draw."""
        return p * (len(self.covariates) + bool(len(self.sizes)))


class Ordering(NamedTuple):
    """All that the data say: for each column, its rows sorted by level, with gaps last."""

    rows: Integers  # (p, n)
    level_at: Integers  # (p, n): the level of each sorted row
    starts: Integers  # every column's level starts, end to end
    offsets: Integers  # column j's are starts[offsets[j]:offsets[j + 1]]
    background: Background

    @classmethod
    def of(cls, columns: Sequence[Levels], background: Background | None = None) -> "Ordering":
        return cls(
            np.array([column.rows for column in columns], np.uint32),
            np.array([column.codes[column.rows] for column in columns], np.int32),
            np.concatenate([column.starts for column in columns]),
            np.cumsum([0, *(len(column.starts) for column in columns)]),
            background or Background.none(len(columns[0].codes)),
        )

    @property
    def cuts(self) -> Integers:
        """For each column, one less than its levels."""
        return self.offsets[1:] - self.offsets[:-1] - 2

    def observed(self, j: int) -> int:
        """How many cells of column j are not gaps."""
        return int(self.starts[self.offsets[j + 1] - 1])


class Latents(NamedTuple):
    """A chain's state, apart from its model's parameters."""

    variables: Floats  # (variable, row): the model's factors, and last the p columns' e
    collapsed: Floats  # (p,): positive for the columns that take the collapsed move
    stream: Stream
    between: Floats  # (shared + p, cluster): the h and d of `effects`
    shared_tightness: Floats
    sds: Floats  # (p,): of e, at the latest draw

    @classmethod
    def blank(cls, ordering: Ordering, factors: int, stream: Stream) -> "Latents":
        (p, n), background = ordering.rows.shape, ordering.background
        shared, clusters = background.shared(p), len(background.sizes)
        variables = np.zeros((factors + p, n + background.extra_rows(p)))
        between = np.zeros((shared + p, clusters))
        return cls(variables, np.zeros(p), stream, between, np.ones(shared), np.ones(p))


class Manner(NamedTuple):
    """How to scan."""

    moves: bool  # if not, this is the textbook Gibbs sampler
    # Takes every uphill proposal. That is no valid Markov step, but it leaves a poor start quickly.
    climbing: bool
    weight: float  # of each row in a model's steps; under 1, it disperses the start
    movable: int  # the collapsed move changes this many of a column's first slopes
    movable_effects: int  # and this many of its covariates' coefficients
    most_cuts: int  # for a column with more, it integrates out only the gaps
    slides: bool  # whether a model of two columns takes its move for few rows


class Regression(NamedTuple):
    """A column's mean given the variables at `sources`, in units of its residual sd.

    The movable slopes' prior is exp(pull . slopes - slopes' curve slopes / 2). Only the
    collapsed move reads it.
    """

    sources: Integers
    slopes: Floats
    pull: Floats
    curve: Floats


class SortedColumn(NamedTuple):
    """Room for one column, sorted by level and in units of its residual sd."""

    z: Floats
    mean: Floats
    lower: Floats
    upper: Floats
    centre: Floats
    drawn: Floats


@template
def column_of(latents: Latents, j: int) -> Floats:
    return latents.variables[len(latents.variables) - len(latents.collapsed) + j]


@kernel
def new_regression(size: int) -> Regression:
    return Regression(np.arange(size), np.zeros(size), np.zeros(size), np.zeros((size, size)))


@step
def draw_from_quadratic(curve: Floats, pull: Floats, stream: Stream) -> None:
    """pull <- a draw x from exp(pull . x - x' curve x / 2). `curve` is used up."""
    cholesky(curve)
    solve_lower(curve, pull)
    for k in range(len(pull)):
        pull[k] += normal(stream)
    solve_upper(curve, pull)
