"""The Gaussian copula factor model of Murray and others: z = L f + e, with e ~ N(0, I).

Loading (j, k) is N(0, 1 / (t_k w_j)). Each factor's t_k is learnt, and w_j is gamma, so a column's
loadings have a t distribution: a few strong columns among many weak ones are not shrunk.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from copula_lib.extended_rank.correlations import Correlations, LoadingDraws
from copula_lib.extended_rank.latents.column import new_workspace, update_column
from copula_lib.extended_rank.latents.state import (
    ECHO,
    Latents,
    Manner,
    Ordering,
    Regression,
    new_regression,
)
from copula_lib.extended_rank.models.base import Model
from copula_lib.extended_rank.models.joint_effects import end_scan
from copula_lib.extended_rank.models.law import factor_law
from copula_lib.extended_rank.models.scores import (
    Scores,
    couple_to_loadings,
    draw_scores,
    log_tightness_range,
    new_scores,
    principal_loadings,
    turn_factors,
    turn_rows,
)
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import kernel, step
from copula_lib.numerics.linalg import (
    add_multiple,
    cholesky,
    gram,
    multiply,
    solve_lower,
    solve_upper,
    times_transposed,
)
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import Stream, chi_square, normal
from copula_lib.numerics.sums import dot

TAIL_DF = 3.0  # the tails of Murray's own prior


class FactorParameters(NamedTuple):
    loadings: Floats  # (factor, column)
    tightness: Floats  # t
    weights: Floats  # w


class _Sums(NamedTuple):
    cross: Floats  # (factor, column): scores . latents
    partial: Floats  # for each column: one factor's scores . what the other factors leave
    terms: Floats  # one for each column
    mean: Floats  # one for each factor


@step
def _log_tightness_density(log_t: float, given: tuple[float, Floats, Floats, Floats]) -> float:
    square, weights, partial, terms = given
    tightness = np.exp(log_t)
    for j in range(len(terms)):
        variance = 1.0 / (square + tightness * weights[j])
        terms[j] = log(variance) + partial[j] * partial[j] * variance
    return 0.5 * (len(terms) * log_t + dot(terms, None))


@step
def _draw_sizes(parameters: FactorParameters, scatter: Floats, sums: _Sums, stream: Stream) -> None:
    """With the factor's loadings integrated out. Each then keeps its place in its new law."""
    loadings, tightness, weights = parameters
    partial = sums.partial
    for a in range(len(loadings)):
        own, square, before = loadings[a], scatter[a, a], tightness[a]
        for j in range(len(own)):
            partial[j] = sums.cross[a, j]
        for b in range(len(loadings)):
            if b != a:
                add_multiple(partial, -scatter[a, b], loadings[b])
        given = square, weights, partial, sums.terms
        tightness[a] = after = np.exp(
            slice_step(
                _log_tightness_density, given, np.log(before), log_tightness_range(len(own)), stream
            )
        )
        for j in range(len(own)):
            old, new = square + before * weights[j], square + after * weights[j]
            own[j] = partial[j] / new + (own[j] - partial[j] / old) * np.sqrt(old / new)


@step
def _draw_column(
    column: Floats,
    j: int,
    parameters: FactorParameters,
    echo: float,
    sums: _Sums,
    stream: Stream,
    scores: Scores,
    regression: Regression,
) -> None:
    """Column j's weight; its scale, with the loadings integrated out; and then the loadings."""
    loadings, tightness, weights = parameters
    factors, root, mean, slopes = len(loadings), scores.root, sums.mean, regression.slopes
    form = TAIL_DF
    for a in range(factors):
        form += tightness[a] * loadings[a, j] ** 2
    weights[j] = chi_square(stream, TAIL_DF + factors) / form
    for a in range(factors):
        regression.curve[a, a], mean[a] = tightness[a] * weights[j], sums.cross[a, j]
        for b in range(a + 1):
            root[a, b] = scores.scatter[a, b] + regression.curve[a, b]
    cholesky(root)
    solve_lower(root, mean)
    growth = np.sqrt(chi_square(stream, len(column)) / (dot(column, column) - dot(mean, mean)))
    multiply(column, growth)
    for a in range(factors):
        deviation = -mean[a]
        for b in range(a, factors):
            deviation += root[b, a] * loadings[b, j]
        slopes[a] = growth * mean[a] + echo * deviation + np.sqrt(1 - echo * echo) * normal(stream)
    solve_upper(root, slopes)


@step
def _turn(
    variables: Floats, parameters: FactorParameters, sums: _Sums, stream: Stream, scores: Scores
) -> None:
    loadings, tightness, weights = parameters
    for a in range(len(loadings)):
        for j in range(len(weights)):
            sums.terms[j] = weights[j] * loadings[a, j]
        for b in range(len(loadings)):
            scores.strength[a, b] = dot(sums.terms, loadings[b])
    turn_factors(variables, tightness, log_tightness_range(len(weights)), stream, scores)
    turn_rows(scores.turn, loadings, sums.cross)


@kernel
def _scan(
    ordering: Ordering,
    latents: Latents,
    parameters: FactorParameters,
    manner: Manner,
    thin: int,
    out: Floats,
) -> None:
    variables, stream, loadings = latents.variables, latents.stream, parameters.loadings
    (factors, p), n = loadings.shape, variables.shape[1]
    space, regression = new_workspace(ordering), new_regression(factors)
    scores = new_scores(factors, factors + p, n)
    sums = _Sums(np.zeros((factors, p)), np.zeros(p), np.zeros(p), np.zeros(factors))
    echo = 0.0 if manner.climbing else ECHO
    law = factor_law(loadings)
    for done in range(len(out) * thin):
        couple_to_loadings(loadings, scores.coupling)
        draw_scores(variables, 0.0 if len(space.offset) else echo, stream, scores)
        gram(variables[:factors], scores.scatter)
        times_transposed(variables[:factors], variables[factors:], sums.cross, False)
        _draw_sizes(parameters, scores.scatter, sums, stream)
        for j in range(p):
            column = variables[factors + j]
            _draw_column(column, j, parameters, echo, sums, stream, scores, regression)
            update_column(ordering, latents, j, 1.0, regression, manner, space)
            for a in range(factors):
                loadings[a, j] = regression.slopes[a]
        _turn(variables, parameters, sums, stream, scores)
        end_scan(ordering.background, latents, loadings, law, done, thin, out)


@dataclass(frozen=True)
class FactorModel(Model):
    count: int

    name = "factor"
    has_modes = True  # with too few factors, chains may each leave out a different one
    stored_as = np.float32  # its seven digits are ample, and there may be 20,000 loadings a draw

    @property
    def label(self) -> str:
        return f"{self.count} factor{'s' * (self.count > 1)}"

    @property
    def factors(self) -> int:
        return self.count

    @property
    def predictors(self) -> int:
        return self.count

    @property
    def width(self) -> int:
        return self.p * self.count

    def correlations(self, draws: Floats) -> Correlations:
        return LoadingDraws(draws, self.p)

    def new_rows(self, parameters: Any, count: int, rng: np.random.Generator) -> Floats:
        rows = rng.standard_normal((self.count + self.p, count))
        rows[self.count :] += parameters.loadings.T @ rows[: self.count]
        return rows

    def start(self, columns: Floats) -> FactorParameters:
        return FactorParameters(
            principal_loadings(columns, self.count), np.ones(self.count), np.ones(self.p)
        )

    def scan(
        self,
        ordering: Ordering,
        latents: Latents,
        parameters: FactorParameters,
        manner: Manner,
        thin: int,
        out: Floats,
    ) -> None:
        _scan(ordering, latents, parameters, manner, thin, out)
