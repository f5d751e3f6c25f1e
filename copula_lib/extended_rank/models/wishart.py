"""Steps for a residual covariance W ~ inverse-Wishart(df, scale), with any predictors.

The columns are z = B x + e, with e ~ N(0, W) and column k of B ~ N(0, W / t_k). The state is one
matrix over (x, z): K = [-B I]' W^-1 [-B I], whose rank is p. Its prior is proportional to
exp(-tr(scale K) / 2), where `scale` has the t_k on its first diagonal entries. With no predictors,
K is the plain precision.
"""

from typing import NamedTuple

import numpy as np

from copula_lib.extended_rank.latents.column import Workspace, update_column
from copula_lib.extended_rank.latents.state import Latents, Manner, Ordering, Regression
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import formula, kernel, step
from copula_lib.numerics.linalg import (
    cholesky,
    gram,
    multiply,
    multiply_both_ways,
    solve_lower,
    solve_upper,
    times_transposed,
)
from copula_lib.numerics.stream import Stream, chi_square, exponential, normal
from copula_lib.numerics.sums import dot

_NEARLY_NORMAL_DF = 20.0  # below this, too many of a normal's proposals for a chi would be refused


class Wishart(NamedTuple):
    """With M = scale + the variables' scatter = L L', K is L^-T H H' L^-1.

    Given the variables, the entries of H are independent (Bartlett). The predictors' rows are
    standard normal, and so is the rest below its diagonal, which is chi.
    """

    scatter: Floats
    root: Floats  # L
    free: Floats  # the predictors' rows of H
    triangle: Floats  # the columns' rows of H
    first: Floats  # two matrices like K, for intermediate results
    second: Floats
    spare: Floats  # and one of p x p


@kernel
def new_wishart(size: int, p: int) -> Wishart:
    square = size, size
    return Wishart(
        np.zeros(square), np.zeros(square), np.zeros((size - p, p)), np.zeros((p, p)),
        np.zeros(square), np.zeros(square), np.zeros((p, p)),
    )  # fmt: skip


@step
def rescale(
    variables: Floats, precision: Floats, p: int, df: float, scale: Floats, stream: Stream
) -> None:
    """Redraw each column's unidentified scale g from its prior given the correlations.

    1 / g^2 = chi2(df) / (scale[j,j] K[j,j]) is exact for a diagonal prior scale; off-diagonal
    entries enter through a Metropolis ratio.
    """
    for j in range(len(variables) - p, len(variables)):
        own = scale[j, j] * precision[j, j]
        shrink = np.sqrt(chi_square(stream, df) / own)
        if (shrink - 1.0) * (dot(scale[j], precision[j]) - own) <= exponential(stream):
            multiply(variables[j], 1.0 / shrink)
            multiply_both_ways(precision, j, shrink)


@step
def factorise(scale: Floats, weight: float, work: Wishart) -> float:
    """Set the root from the scatter. Returns log det of its part for the columns."""
    size = len(scale)
    for i in range(size):
        for j in range(i + 1):
            work.root[i, j] = scale[i, j] + weight * work.scatter[i, j]
    log_determinant = cholesky(work.root)
    for i in range(len(work.free)):
        log_determinant -= np.log(work.root[i, i])
    return log_determinant


@step
def whiten(precision: Floats, work: Wishart) -> None:
    """From K to H."""
    upper, product, free = work.first, work.second, work.free
    size, q = len(precision), len(free)
    for i in range(size):
        for j in range(size):
            upper[j, i] = work.root[i, j]
    times_transposed(upper, precision, product, False)
    times_transposed(product[:q], upper[q:], free, False)
    times_transposed(upper[q:], product[q:], work.triangle, True)
    cholesky(work.triangle)
    for j in range(q):
        solve_lower(work.triangle, free[j])


@step
def _relax_chi(current: float, df: float, echo: float, stream: Stream) -> float:
    """Autoregress a chi variable as if it were N(sqrt(df - 1), 1/2), and correct by Metropolis."""
    if echo == 0.0 or df < _NEARLY_NORMAL_DF:
        return np.sqrt(chi_square(stream, df))
    mode = np.sqrt(df - 1.0)
    proposed = mode + echo * (current - mode) + np.sqrt(0.5 - 0.5 * echo * echo) * normal(stream)
    gain = (df - 1.0) * log(proposed / current)
    gain += (proposed - current) * (0.5 * (proposed + current) - 2.0 * mode)
    return proposed if gain > -exponential(stream) else current


@step
def draw_precision(
    precision: Floats, df: float, echo: float, chi_echo: float, stream: Stream, work: Wishart
) -> None:
    """Redraw H at the posterior's df, each entry with an echo of its value, and turn it into K."""
    size, q = len(precision), len(work.free)
    fresh, factor = np.sqrt(1.0 - echo * echo), work.second
    for j in range(size):
        column = work.first[j]
        for i in range(size):
            column[i] = 0.0
        if j >= q:
            column[j] = _relax_chi(work.triangle[j - q, j - q], df - (j - q), chi_echo, stream)
            for i in range(j + 1, size):
                column[i] = echo * work.triangle[i - q, j - q] + fresh * normal(stream)
            for i in range(q):
                column[i] = echo * work.free[i, j - q] + fresh * normal(stream)
            solve_upper(work.root, column)
        for i in range(size):
            factor[i, j] = column[i]
    gram(factor, precision)


@formula
def read_regression(precision: Floats, own: int, regression: Regression) -> float:
    """Of the variable `own` on all the others. Returns 1 / its residual sd."""
    root = np.sqrt(precision[own, own])
    for k in range(len(precision) - 1):
        source = regression.sources[k] = k + (k >= own)
        regression.slopes[k] = -precision[own, source] / root
    return root


@step
def _write_regression(precision: Floats, own: int, regression: Regression) -> None:
    """Take the new slopes; the residual variance and the other variables' law stay."""
    root, sources, new = np.sqrt(precision[own, own]), regression.sources, regression.slopes
    old = regression.pull  # no longer needed
    for k in range(len(new)):
        old[k] = -precision[own, sources[k]] / root
    for k in range(len(new)):
        precision[own, sources[k]] = precision[sources[k], own] = -new[k] * root
        for m in range(len(new)):
            precision[sources[k], sources[m]] += new[k] * new[m] - old[k] * old[m]


@step
def update_columns(
    ordering: Ordering,
    latents: Latents,
    chosen: Integers,
    precision: Floats,
    scale: Floats,
    regression: Regression,
    manner: Manner,
    space: Workspace,
) -> None:
    """Each one's latents and, if it takes the collapsed move, its regression on the others."""
    first, sources = len(precision) - len(latents.collapsed), regression.sources
    for j in chosen:
        root = read_regression(precision, first + j, regression)
        for k in range(manner.movable if latents.collapsed[j] > 0.0 else 0):
            regression.pull[k] = root * scale[first + j, sources[k]]
            for m in range(manner.movable):
                regression.curve[k, m] = scale[sources[k], sources[m]]
        if update_column(ordering, latents, j, root, regression, manner, space):
            _write_regression(precision, first + j, regression)
