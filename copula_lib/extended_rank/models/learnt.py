"""The default model: factors, a sparse graph and a free remainder, each as large as the data show.

z = L f + e, with e ~ N(0, W) and W ~ inverse-Wishart(df, df C^-1), where the centre's precision C
is sparse. The factors' sizes, C and df are all drawn with L and W integrated out. A small df leaves
the matrix free. A large one shrinks it to the factors and the edges, and without those edges one
strong pair among many unrelated columns would be shrunk away.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.column import new_workspace
from copula_lib.extended_rank.latents.gaps import new_gaps, redraw_pinned_gaps
from copula_lib.extended_rank.latents.state import ECHO, Latents, Manner, Ordering, new_regression
from copula_lib.extended_rank.latents.twins import shift_twins
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.models.centre import move_edge
from copula_lib.extended_rank.models.graph import (
    Graph,
    new_graph,
    rescale_column,
    set_covariance,
    update_graph,
)
from copula_lib.extended_rank.models.joint_effects import end_scan
from copula_lib.extended_rank.models.law import full_law
from copula_lib.extended_rank.models.nested import move_nest
from copula_lib.extended_rank.models.resplit import resplit
from copula_lib.extended_rank.models.scores import (
    Scores,
    draw_scores,
    log_tightness_range,
    new_scores,
    principal_loadings,
    turn_factors,
    turn_rows,
)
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
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    cholesky,
    copy_into,
    gram,
    invert,
    multiply,
    multiply_both_ways,
    raise_diagonal,
)
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import Stream, chi_square, exponential, fill_normal, normal, uniform
from copula_lib.numerics.sums import dot

_MOST_DF = 3000.0  # beyond p - 1; there W is all but its centre
_COLUMNS_A_FACTOR, _MOST_FACTORS = 4, 12  # W takes whatever more there is
_DF_STEPS = (0.1, 3.0)  # of log(df - p + 1), whose posterior may be as narrow or as wide as these
# A large df ties a nest to the centre, so the two then take more turns between scans.
_DF_A_ROUND, _MOST_ROUNDS = 15, 8
_RIDGE = 1e-9  # with more columns than rows, the centre's scatter is singular


class LearntParameters(NamedTuple):
    precision: Floats  # K of `wishart`, over the factors and the columns
    centre: Floats  # the sparse precision C
    tightness: Floats  # of each factor
    df: Floats  # one number


class Hyperprior(NamedTuple):
    most_log_df: float  # log(df - p + 1) is uniform from 0 to this
    log_odds: float  # of an edge in the centre


@step
def _set_scale(tightness: Floats, df: float, covariance: Floats, scale: Floats) -> None:
    factors = len(tightness)
    for k in range(factors):
        scale[k, k] = tightness[k]
    for i in range(len(covariance)):
        for j in range(len(covariance)):
            scale[factors + i, factors + j] = df * covariance[i, j]


@formula
def _log_tightness_density(log_t: float, given: tuple[float, ...]) -> float:
    """The marginal likelihood is t^(p/2) |M_ff|^((df - p)/2) |M|^(-df/2), at the posterior's df."""
    now, alone, among_all, p, df = given
    change = np.exp(log_t) - now
    return (p * log_t + (df - p) * np.log1p(change * alone) - df * np.log1p(change * among_all)) / 2


@step
def _draw_sizes(
    tightness: Floats, df: float, inverse: Floats, own_inverse: Floats, stream: Stream
) -> None:
    """`inverse` is M^-1 and `own_inverse` is M_ff^-1; both are kept up to date."""
    p = float(len(inverse) - len(tightness))
    for k in range(len(tightness)):
        now = tightness[k]
        given = now, own_inverse[k, k], inverse[k, k], p, df
        tightness[k] = np.exp(
            slice_step(_log_tightness_density, given, np.log(now), log_tightness_range(p), stream)
        )
        raise_diagonal(own_inverse, k, tightness[k] - now)
        raise_diagonal(inverse, k, tightness[k] - now)


@step
def _draw_centres_scatter(
    df: float, rows: float, inverse: Floats, covariance: Floats, stream: Stream, work: Wishart
) -> bool:
    """U ~ Wishart(df + n, G) in `work.spare`. Returns whether it could be drawn.

    With S the scatter about the factors, the centre's likelihood is |C|^(n/2) |G|^((df + n)/2),
    where G = (C + df S^-1)^-1 = C^-1 - df C^-1 M^-1 C^-1. Given U it is that of n normal rows whose
    scatter is U, so the sparse graph's own steps apply.
    """
    p, factors = len(covariance), len(work.free)
    root, product = work.root[:p], work.first[:p]
    for i in range(p):
        for j in range(p):
            product[i, j] = dot(covariance[i], inverse[factors + j, factors:])
        for j in range(i + 1):
            root[i, j] = covariance[i, j] - df * dot(covariance[j], product[i])
        root[i, i] += _RIDGE * covariance[i, i]
    if not np.isfinite(cholesky(root)):
        return False
    bartlett = work.spare
    for j in range(p):  # row j holds column j of the triangle
        bartlett[j, j] = np.sqrt(chi_square(stream, df + rows - j))
        fill_normal(stream, bartlett[j, j + 1 :])
    for i in range(p):
        multiply(product[i], 0.0)
        for j in range(i + 1):
            product[i, j] = dot(root[i, j : i + 1], bartlett[j, j:])
    gram(product, work.spare)
    return True


@step
def _log_df_density(df: float, rows: float, p: int, log_centre: float, log_root: float) -> float:
    """The matrix-t likelihood, from log det C and half the log det of M given the factors."""
    total = 0.5 * df * (p * np.log(df) - log_centre) - (df + rows) * log_root
    for j in range(p):
        total += math.lgamma((df + rows - j) / 2) - math.lgamma((df - j) / 2)
    return total


@step
def _draw_df(
    parameters: LearntParameters,
    most: float,
    rows: float,
    manner: Manner,
    scale: Floats,
    stream: Stream,
    work: Wishart,
    graph: Graph,
) -> None:
    """A Metropolis step of random length. It leaves `scale` and the root up to date."""
    df, p, tightness = parameters.df[0], len(work.triangle), parameters.tightness
    log_centre = set_covariance(parameters.centre, graph)
    length = _DF_STEPS[0] * (_DF_STEPS[1] / _DF_STEPS[0]) ** uniform(stream)
    log_excess = np.log(df - p + 1) + length * normal(stream)
    proposed, there = p - 1 + np.exp(log_excess), -np.inf
    if 0.0 < log_excess < most and not manner.climbing:  # the factors get the first say
        _set_scale(tightness, proposed, graph.covariance, scale)
        log_root = factorise(scale, manner.weight, work)
        there = _log_df_density(proposed, rows, p, log_centre, log_root)
    _set_scale(tightness, df, graph.covariance, scale)
    here = _log_df_density(df, rows, p, log_centre, factorise(scale, manner.weight, work))
    if there - here > -exponential(stream):
        parameters.df[0] = proposed
        _set_scale(tightness, proposed, graph.covariance, scale)
        factorise(scale, manner.weight, work)


@step
def _turn(
    variables: Floats, parameters: LearntParameters, stream: Stream, work: Wishart, scores: Scores
) -> None:
    precision, factors = parameters.precision, len(scores.turn)
    for a in range(factors):
        for b in range(factors):
            scores.scatter[a, b], scores.strength[a, b] = work.scatter[a, b], precision[a, b]
    turn_factors(
        variables,
        parameters.tightness,
        log_tightness_range(len(precision) - factors),
        stream,
        scores,
    )
    turn_rows(scores.turn, precision, scores.coupling)
    for a in range(factors):
        for b in range(factors):
            precision[a, b] = dot(scores.turn[b], scores.coupling[a])
        for j in range(factors, len(precision)):
            precision[j, a] = precision[a, j]


@step
def _without_factors(precision: Floats, factors: int, out: Floats) -> None:
    """The columns' own precision, with zeros in the factors' rows and columns."""
    copy_into(out, precision)
    for a in range(factors):
        for i in range(a + 1, len(out)):
            add_multiple(out[i], -out[a, i] / (1.0 + out[a, a]), out[a])
        multiply_both_ways(out, a, 0.0)


@kernel
def _scan(
    ordering: Ordering,
    latents: Latents,
    parameters: LearntParameters,
    hyperprior: Hyperprior,
    groups: tuple[Integers, Integers],
    manner: Manner,
    thin: int,
    out: Floats,
) -> None:
    variables, stream = latents.variables, latents.stream
    precision, centre, tightness, df = parameters
    (size, n), factors = variables.shape, len(tightness)
    p = size - factors
    space, regression, graph = new_workspace(ordering), new_regression(size - 1), new_graph(p)
    work, scores = new_wishart(size, p), new_scores(factors, size, n)
    scale, rows, echo = np.zeros((size, size)), manner.weight * n, 0.0 if manner.climbing else ECHO
    collapsed, others = groups
    law, gaps = full_law(len(precision), p), new_gaps(ordering)
    for done in range(len(out) * thin):
        for j in range(p):
            shrink = rescale_column(centre, j, stream)
            multiply(variables[factors + j], 1.0 / shrink)
            multiply_both_ways(precision, factors + j, shrink)
        set_covariance(centre, graph)
        _set_scale(tightness, df[0], graph.covariance, scale)
        rescale(variables, precision, p, df[0], scale, stream)
        copy_into(scores.coupling, precision)
        draw_scores(variables, 0.0, stream, scores)
        gram(variables, work.scatter)
        factorise(scale, manner.weight, work)
        # The normals of H do not depend on what is learnt, so they can wait for their echo.
        whiten(precision, work)
        invert(work.root[:factors], scores.turn, scores.root)
        invert(work.root, work.first, work.second)
        _draw_sizes(tightness, df[0] + rows, work.second, scores.root, stream)
        if _draw_centres_scatter(df[0], rows, work.second, graph.covariance, stream, work):
            log_odds = -np.inf if manner.climbing else hyperprior.log_odds
            update_graph(centre, work.spare, rows, log_odds, stream, graph)
        _draw_df(parameters, hyperprior.most_log_df, rows, manner, scale, stream, work, graph)
        draw_precision(precision, df[0] + rows, echo, 0.0, stream, work)
        update_columns(ordering, latents, collapsed, precision, scale, regression, manner, space)
        _turn(variables, parameters, stream, work, scores)
        # The other columns move more freely without the scores, which are drawn afresh next.
        _without_factors(precision, factors, work.first)
        update_columns(ordering, latents, others, work.first, scale, regression, manner, space)
        redraw_pinned_gaps(latents, work.first, gaps)
        shift_twins(ordering, latents, work.first)
        end_scan(ordering.background, latents, precision, law, done, thin, out)


@kernel
def move_prior(parameters: LearntParameters, nest: Nest, stream: Stream) -> Floats:
    """Move what is learnt, keeping the columns' covariance. Returns the new scale of W."""
    precision, centre, tightness, df = parameters
    graph, scale = new_graph(len(centre)), np.zeros(precision.shape)
    set_covariance(centre, graph)
    for i in nest.columns:
        for j in range(len(centre)):
            if j != i and centre[i, j] != 0.0:
                move_edge(i, j, centre, precision, df[0], stream, graph)
    _set_scale(tightness, df[0], graph.covariance, scale)
    resplit(precision, tightness, df[0], scale, stream)
    return df[0] * graph.covariance


@dataclass(frozen=True)
class LearntModel(Model):
    name = "learnt"
    takes_nests = True

    @property
    def label(self) -> str:
        return "learnt prior"

    @property
    def factors(self) -> int:
        return min(max(self.p // _COLUMNS_A_FACTOR, 1), _MOST_FACTORS)

    @property
    def hyperprior(self) -> Hyperprior:
        """Only many pairs can show that W lies near its centre, so df's range grows with them."""
        most = min(1 + self.p * (self.p - 1), _MOST_DF)
        return Hyperprior(math.log(most), -math.log(self.p))

    def move_nests(
        self, ordering: Ordering, latents: Latents, parameters: LearntParameters, nests: list[Nest]
    ) -> None:
        (df,) = parameters.df
        for nest in nests * int(np.clip(df / _DF_A_ROUND, 1, _MOST_ROUNDS)):
            scale = move_prior(parameters, nest, latents.stream)
            move_nest(ordering, latents, parameters.precision, df, scale, nest)

    def start(self, columns: Floats) -> LearntParameters:
        residuals = np.vstack([-principal_loadings(columns, self.factors), np.eye(self.p)])
        precision = residuals @ residuals.T
        df = self.p - 1 + np.exp([0.9 * self.hyperprior.most_log_df])
        return LearntParameters(precision, np.eye(self.p), np.ones(self.factors), df)

    def scan(
        self,
        ordering: Ordering,
        latents: Latents,
        parameters: LearntParameters,
        manner: Manner,
        thin: int,
        out: Floats,
    ) -> None:
        groups = np.flatnonzero(latents.collapsed), np.flatnonzero(latents.collapsed == 0)
        _scan(ordering, latents, parameters, self.hyperprior, groups, manner, thin, out)
