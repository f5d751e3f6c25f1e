"""Updates of the latent precision K = V^-1, under V ~ inverse-Wishart(df, scale)."""

import numpy as np

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import step
from copula_lib.numerics.linalg import cholesky, gram, solve_lower, solve_upper
from copula_lib.numerics.stream import Stream, chi_square, exponential, normal
from copula_lib.numerics.sums import dot

_NEARLY_NORMAL_DF = 20.0


@step
def rescale(latent: Floats, precision: Floats, df: float, scale: Floats, stream: Stream) -> None:
    """Redraw each column's unidentified scale g from its prior given the correlations.

    1 / g^2 = chi2(df) / (scale[j,j] K[j,j]) is exact for a diagonal prior scale; off-diagonal
    entries enter through a Metropolis ratio.
    """
    for j in range(len(latent)):
        own = scale[j, j] * precision[j, j]
        shrink = np.sqrt(chi_square(stream, df) / own)
        if (shrink - 1.0) * (dot(scale[j], precision[j]) - own) > exponential(stream):
            continue
        column, growth = latent[j], 1.0 / shrink
        for i in range(len(column)):
            column[i] *= growth
        for k in range(len(latent)):
            precision[j, k] *= shrink
            precision[k, j] *= shrink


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
    latent: Floats,
    precision: Floats,
    df: float,
    scale: Floats,
    weight: float,
    echo: float,
    stream: Stream,
    squares: Floats,
) -> None:
    """K ~ Wishart(df + weight n, M^-1), with M = scale + weight Z'Z = L L'.

    L' K L = B B' has independent normal and chi entries in its triangular factor B (Bartlett).
    Each keeps the fraction `echo` of its present deviation. A negative echo is over-relaxation:
    it offsets the positive memory that the latents carry from one scan to the next.
    """
    p, n = latent.shape
    root, bartlett, product = squares[0], squares[1], squares[2]
    gram(latent, root)
    for i in range(p):
        for j in range(p):
            root[i, j] = scale[i, j] + weight * root[i, j]
    cholesky(root)
    for i in range(p):
        for j in range(p):
            bartlett[j, i] = root[i, j]
    for i in range(p):
        for j in range(p):
            product[i, j] = dot(bartlett[i], precision[j])
    for i in range(p):
        for j in range(i + 1):
            precision[i, j] = dot(bartlett[i], product[j])
    cholesky(precision)
    for j in range(p):
        column = bartlett[j]
        for i in range(p):
            column[i] = 0.0
        column[j] = _relax_chi(precision[j, j], df + weight * n - j, echo, stream)
        for i in range(j + 1, p):
            column[i] = echo * precision[i, j] + np.sqrt(1.0 - echo * echo) * normal(stream)
        solve_upper(root, column)
        for i in range(p):
            product[i, j] = column[i]
    gram(product, precision)


@step
def write_correlations(precision: Floats, out: Floats, squares: Floats) -> None:
    """The correlations of K^-1, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    p = len(precision)
    root, inverse, covariance = squares[0], squares[1], squares[2]
    for i in range(p):
        for j in range(p):
            root[i, j], inverse[i, j] = precision[i, j], i == j
    cholesky(root)
    for i in range(p):
        solve_lower(root, inverse[i])
    gram(inverse, covariance)
    pair = 0
    for i in range(p):
        for j in range(i + 1, p):
            out[pair] = covariance[i, j] / np.sqrt(covariance[i, i] * covariance[j, j])
            pair += 1
