"""exp and log as straight-line arithmetic.

A call into the C library keeps a loop scalar. These agree with it to a few units in the last
place and let the compiler use the processor's vector registers.
"""

import math
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from copula_lib.numerics.jit import formula

_LN2 = math.log(2)
_LN2_HIGH = 0.693145751953125  # few bits, so its product with an exponent is exact
_LN2_LOW = 1.4286068203094173e-06
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _reinterpret(source: Any, target: Any) -> Any:
    def typer(typing_context: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.bitcast(arguments[0], context.get_value_type(target))

        return target(source), generate

    return intrinsic(typer)


bits_of = _reinterpret(types.float64, types.int64)
float_of = _reinterpret(types.int64, types.float64)


@intrinsic
def larger(typing_context: Any, a: Any, b: Any) -> Any:
    """max(a, b) where neither is NaN. Told so, the compiler can vectorise a running maximum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.maxnum.f64")
        return builder.call(function, arguments, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), generate


def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """Emit a b + c, for scalars or vectors, fused if the processor can."""
    suffix = f"v{a.type.count}f64" if isinstance(a.type, ir.VectorType) else "f64"
    signature = ir.FunctionType(a.type, [a.type] * 3)
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, f"llvm.fmuladd.{suffix}"),
        [a, b, c],
    )


def polynomial(coefficients: Iterable[float]) -> Any:
    """The polynomial with these coefficients, constant first, as a function for compiled code.

    It is written out at compile time, as Horner chains over the even and the odd powers: a loop
    over the coefficients would stop its caller from vectorising.
    """
    terms = [float(coefficient) for coefficient in coefficients]

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def in_square(chain: list[float]) -> Any:
            constants = [context.get_constant(types.float64, term) for term in reversed(chain)]
            return reduce(lambda total, term: multiply_add(builder, total, square, term), constants)

        square = builder.fmul(arguments[0], arguments[0])
        return multiply_add(builder, in_square(terms[1::2]), arguments[0], in_square(terms[::2]))

    return intrinsic(lambda typing_context, x: (types.float64(types.float64), generate))


_expm1_over_x = polynomial(1 / math.factorial(k) for k in range(1, 14))
_twice_atanh_over_x = polynomial(2 / k for k in range(1, 22, 2))  # of x squared


@formula
def _split_exp(x: float) -> tuple[float, float]:
    """(s, r) with exp(x) = s (1 + r) and s a power of two."""
    bounded = -708.0 if x < -708.0 else 709.0 if x > 709.0 else x
    exponent = np.rint(bounded * (1 / _LN2))
    rest = bounded - exponent * _LN2_HIGH - exponent * _LN2_LOW
    scale = float_of((np.int64(np.int32(exponent)) + 1023) << 52)
    return scale, rest * _expm1_over_x(rest)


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
    bits = bits_of(x)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = float_of(bits - (exponent << 52))
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    value = np.int32(exponent) * _LN2 + ratio * _twice_atanh_over_x(ratio * ratio)
    return value if x > 0.0 else -np.inf


@formula
def log1p(x: float) -> float:
    rounded = 1.0 + x
    return log(rounded) + (x - (rounded - 1.0)) / rounded if rounded > 0.0 else -np.inf


@formula
def log1pexp(x: float) -> float:
    """log(1 + exp(x))."""
    return (x if x > 0.0 else 0.0) + log1p(exp(-abs(x)))


@formula
def log1mexp(x: float) -> float:
    """log(1 - exp(x)), accurate at both ends of x <= 0."""
    rest = -expm1(x)
    return log(rest) + (((1.0 - rest) - exp(x)) / rest if rest > 0.5 else 0.0)
