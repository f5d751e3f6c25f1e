"""exp and log as straight-line arithmetic.

A call into the C library keeps a loop scalar. These agree with it to a few units in the last
place and let the compiler use the processor's vector registers.
"""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.jit import formula

_LN2 = math.log(2)
_LN2_HIGH = 0.693145751953125  # few bits, so its product with an exponent is exact
_LN2_LOW = 1.4286068203094173e-06
_EXP_SERIES = np.array([1 / math.factorial(k) for k in range(13, 0, -1)])
_ATANH_SERIES = np.array([2 / k for k in range(21, 0, -2)])
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _reinterpret(source: Any, target: Any) -> Any:
    def typer(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(typer)


_bits_of = _reinterpret(types.float64, types.int64)
_float_of = _reinterpret(types.int64, types.float64)


@formula
def polynomial(coefficients: Floats, x: float) -> float:
    """Horner's rule, highest power first."""
    total = coefficients[0]
    for k in range(1, len(coefficients)):
        total = total * x + coefficients[k]
    return total


@formula
def _split_exp(x: float) -> tuple[float, float]:
    """(s, r) with exp(x) = s (1 + r) and s a power of two."""
    bounded = min(max(x, -708.0), 709.0)
    exponent = np.rint(bounded * (1 / _LN2))
    rest = bounded - exponent * _LN2_HIGH - exponent * _LN2_LOW
    scale = _float_of((np.int64(np.int32(exponent)) + 1023) << 52)
    return scale, rest * polynomial(_EXP_SERIES, rest)


@formula
def exp(x: float) -> float:
    """Zero below -708; saturates above 709."""
    scale, rest = _split_exp(x)
    return scale + scale * rest if x > -708.0 else 0.0


@formula
def expm1(x: float) -> float:
    scale, rest = _split_exp(x)
    return (scale - 1.0) + scale * rest


@formula
def log(x: float) -> float:
    """For finite x above the subnormal range; minus infinity at or below zero."""
    bits = _bits_of(x)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = _float_of(bits - (exponent << 52))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    value = np.int32(exponent) * _LN2 + ratio * polynomial(_ATANH_SERIES, ratio * ratio)
    return value if x > 0.0 else -np.inf


@formula
def log1p(x: float) -> float:
    rounded = 1.0 + x
    return log(rounded) + (x - (rounded - 1.0)) / rounded if rounded > 0.0 else -np.inf
