"""Moves variance between a factor and the residuals W of `learnt`, keeping their sum.

The rows' scores pin that split, although the data know nothing of it. It matters where the prior
decides a correlation, as in a nest. With factor k integrated out, K becomes a matrix F F', and the
factor adds (F a)(F a)' to it. Given F, the density of a is that of N(0, I / t) times
(1 + a'a)^((df + factors - 1) / 2) exp(-a' F' scale F a / 2), where t is the factor's tightness.
"""

import numpy as np

from copula_lib.extended_rank.models.scores import log_tightness_range
from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.linalg import add_outer, cholesky, copy_into, solve_lower, times_transposed
from copula_lib.numerics.slice import slice_step
from copula_lib.numerics.stream import Stream, fill_normal, uniform
from copula_lib.numerics.sums import dot

_ROUNDS = 4  # they cost little beside F


@formula
def _log_density(square: float, form: float, power: float) -> float:
    return 0.5 * (power * np.log1p(square) - form)


@formula
def _at_size(log_t: float, given: tuple[float, ...]) -> float:
    """Along the ray where t a'a stays. `given` has t a'a and t a' F' scale F a."""
    return _log_density(given[0] * np.exp(-log_t), given[1] * np.exp(-log_t), given[2])


@formula
def _at_angle(angle: float, given: tuple[Floats, Floats, float]) -> float:
    """On the ellipse through a and a draw from N(0, I / t) (Murray, Adams and MacKay 2010)."""
    squares, forms, power = given
    c, s = np.cos(angle), np.sin(angle)
    square = c * c * squares[0, 0] + 2.0 * c * s * squares[0, 1] + s * s * squares[1, 1]
    form = c * c * forms[0, 0] + 2.0 * c * s * forms[0, 1] + s * s * forms[1, 1]
    return _log_density(square, form, power)


@kernel
def _times(left: Floats, right: Floats) -> Floats:
    """left right'."""
    out = np.empty((len(left), len(right)))
    times_transposed(left, right, out, False)
    return out


@kernel
def resplit(precision: Floats, tightness: Floats, df: float, scale: Floats, stream: Stream) -> None:
    """`scale` is over the factors and the columns. This leaves the scores out of date."""
    factors, size = len(tightness), len(precision)
    p, power = size - factors, df + factors - 1
    for k in range(factors):
        added = precision[k] / np.sqrt(1.0 + precision[k, k])
        rest = precision.copy()
        add_outer(rest, -1.0, added)
        rest[k] = rest[:, k] = 0.0
        root, tall = rest[factors:, factors:].copy(), rest[:, factors:].copy()
        if not np.isfinite(cholesky(root)):  # singular to rounding; the move would not change that
            continue
        for i in range(size):
            solve_lower(root, tall[i])
        pair = np.zeros((2, p))
        pair[0] = added[factors:]
        solve_lower(root, pair[0])
        for _ in range(_ROUNDS):
            fill_normal(stream, pair[1])
            pair[1] /= np.sqrt(tightness[k])
            images = _times(pair, tall)
            given = _times(pair, pair), _times(_times(images, scale), images), power
            low = -np.pi * uniform(stream)
            angle = slice_step(_at_angle, given, 0.0, (low, low + np.pi), stream)
            pair[0] = np.cos(angle) * pair[0] + np.sin(angle) * pair[1]
            image, t = _times(pair[:1], tall), tightness[k]
            ray = t * dot(pair[0], pair[0]), t * _times(_times(image, scale), image)[0, 0], power
            ends = log_tightness_range(p)
            scale[k, k] = tightness[k] = np.exp(slice_step(_at_size, ray, np.log(t), ends, stream))
            pair[0] *= np.sqrt(t / tightness[k])
        added, square = _times(pair[:1], tall)[0], dot(pair[0], pair[0])
        copy_into(precision, rest)
        add_outer(precision, 1.0, added)
        precision[k] = precision[:, k] = added * np.sqrt(1.0 + square)
        precision[k, k] = square
