"""The t distribution as formulas that vectorise, for any degrees of freedom.

With s = t / sqrt(df), its tail is (1 + s^2)^(-df / 2) times a smooth function of the bounded
s / sqrt(1 + s^2), which is fitted once for each df.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import betaln, hyp2f1, stdtr

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import exp, expm1, log, log1mexp, log1p
from copula_lib.numerics.jit import formula, kernel
from copula_lib.numerics.normal import quantile

_TERMS = 20  # a relative error near 1e-13, for any df
_DF, _FOLD, _LOG_BETA = range(_TERMS, _TERMS + 3)  # their places, after a series' coefficients
_NODES = np.cos(np.pi * (np.arange(_TERMS) + 0.5) / _TERMS)
_POWERS = np.vander(_NODES)
_NEWTON_STEPS = 5  # from the start in `quantiles`, these reach the series' own accuracy
LARGEST = 1e150  # its square is still finite
_LARGEST_LOG = 400.0  # its exp is past `LARGEST`, and still finite
_NEAR_UNDERFLOW = 1e-200  # below this, the tail comes from a series and not from a ratio


@lru_cache(maxsize=256)
def tail_series(df: float) -> Floats:
    """The smooth part's coefficients for one df, followed by the df, the fold and log B(df/2, 1/2).

    For a large df, the fold centres the fit at t = 5, as `normal.scaled_tail` does.
    """
    fold, log_beta = math.sqrt(df) / 5, betaln(df / 2, 0.5)
    sine = (1 - _NODES) / (2 + fold * (1 + _NODES))
    rest = (1 - sine) * (1 + sine)
    power = np.exp(df / 2 * np.log1p(-(sine**2)))
    direct = stdtr(df, -sine * np.sqrt(df / rest)) / np.maximum(power, _NEAR_UNDERFLOW)
    far = hyp2f1(df / 2, 0.5, df / 2 + 1, np.where(power > _NEAR_UNDERFLOW, 0, rest))
    smooth = np.where(power > _NEAR_UNDERFLOW, direct, far / (df * math.exp(log_beta))) * (
        1 + fold * sine
    )
    return np.append(np.linalg.solve(_POWERS, smooth), (df, fold, log_beta))


@formula
def _smooth_part(sine: float, series: Floats) -> float:
    shrink = 1.0 / (1.0 + series[_FOLD] * sine)
    node, total = (1.0 - (2.0 + series[_FOLD]) * sine) * shrink, 0.0
    for k in range(_TERMS):
        total = total * node + series[k]
    return total * shrink


@formula
def log_cdf(s: float, series: Floats) -> float:
    """log P(T < s sqrt(df))."""
    size = abs(s) if abs(s) < LARGEST else LARGEST
    smooth = _smooth_part(size / np.sqrt(1.0 + size * size), series)
    log_tail = log(smooth) - 0.5 * series[_DF] * log1p(size * size)
    return log_tail if s < 0.0 else log1mexp(log_tail)


@kernel
def quantiles(u: Floats, series: Floats) -> Floats:
    """Newton's steps in y = asinh(s), where the tail is log-concave, so that they cannot fail."""
    df, beta, out = series[_DF], exp(series[_LOG_BETA]), np.empty(len(u))
    for i in range(len(u)):
        depth = quantile(u[i]) ** 2 / df  # about 2 log cosh y
        out[i] = 0.5 * depth + log1p(np.sqrt(-expm1(-depth)))
    for _ in range(_NEWTON_STEPS):
        for i in range(len(u)):
            drop = expm1(-2.0 * out[i])
            smooth = _smooth_part(-drop / (2.0 + drop), series)
            excess = log(smooth / (u[i] if u[i] < 0.5 else 1.0 - u[i]))
            out[i] += (excess - df * (out[i] + log1p(0.5 * drop))) * smooth * beta
    for i in range(len(u)):
        capped = out[i] if out[i] < _LARGEST_LOG else _LARGEST_LOG
        size = -0.5 * np.sqrt(df) * exp(capped) * expm1(-2.0 * out[i])
        size = size if size < LARGEST else LARGEST
        out[i] = -size if u[i] < 0.5 else size
    return out
