"""Random numbers for compiled code: SplitMix64 (Steele, Lea and Flood 2014).

A stream is one 64-bit counter. The i-th number ahead is a function of the counter alone, so a loop
can draw a whole vector at once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import float_of, log, polynomial
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.normal import quantile

Stream = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_ONE = np.float64(1).view(np.uint64)
_RADIUS_BITS = 40  # a normal's tail is then cut only past 7.5, which has a chance of 1e-13
# Of half the angle, pi turn / 2, as series in the square of the turn; the error is under 1e-13.
_sine, _cosine = (
    polynomial(
        (-1) ** (k // 2) * (math.pi / 2) ** k / math.factorial(k) for k in range(first, 19, 2)
    )
    for first in (1, 0)
)


def new_stream(rng: np.random.Generator) -> Stream:
    return np.frombuffer(bytearray(rng.bytes(8)), np.uint64)


@formula
def reserve(stream: Stream, count: int) -> np.uint64:
    """Set aside the next `count` numbers, to be read with `uniform_at`."""
    start = stream[0]
    stream[0] = start + np.uint64(count) * _STRIDE
    return start


@formula
def _bits_at(start: np.uint64, index: int) -> np.uint64:
    bits = start + np.uint64(index) * _STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    return bits ^ (bits >> np.uint64(31))


@formula
def _fraction(bits: np.uint64, count: int) -> float:
    """The leading bits as a number inside (0, 1). AVX2 cannot convert whole numbers so long."""
    mantissa = bits >> np.uint64(64 - count) << np.uint64(52 - count)
    return float_of(np.int64(mantissa | _ONE)) - (1.0 - 0.5 / (1 << count))


@formula
def uniform_at(start: np.uint64, index: int) -> float:
    """Uniform on the open interval (0, 1)."""
    return _fraction(_bits_at(start, index), 52)


@formula
def polar_at(start: np.uint64, index: int) -> tuple[float, float]:
    """From one number, a chi-squared with two degrees of freedom, and a uniform on (-1, 1)."""
    bits = _bits_at(start, index)
    turn = _fraction(bits << np.uint64(_RADIUS_BITS), 64 - _RADIUS_BITS)
    return -2.0 * log(_fraction(bits, _RADIUS_BITS)), 2.0 * turn - 1.0


@formula
def uniform(stream: Stream) -> float:
    return uniform_at(reserve(stream, 1), 0)


@step
def normal(stream: Stream) -> float:
    return quantile(uniform(stream))


@step
def exponential(stream: Stream) -> float:
    return -log(uniform(stream))


@step
def fill_normal(stream: Stream, out: Floats) -> None:
    """In pairs, by Box and Muller's (1958) method, which vectorises where a ziggurat cannot."""
    half = len(out) // 2
    start, first, second = reserve(stream, half), out[:half], out[half:]
    for i in range(half):
        square, turn = polar_at(start, i)
        radius, sine, cosine = np.sqrt(square), turn * _sine(turn * turn), _cosine(turn * turn)
        first[i], second[i] = radius * (cosine * cosine - sine * sine), 2.0 * radius * sine * cosine
    if len(out) % 2:
        out[-1] = normal(stream)


@step
def chi_square(stream: Stream, df: float) -> float:
    """Marsaglia and Tsang's (2000) gamma sampler; below two degrees, a thinned draw at df + 2."""
    thinning = uniform(stream) ** (2.0 / df) if df < 2.0 else 1.0
    centre = df / 2 + (1.0 if df < 2.0 else 0.0) - 1 / 3
    while True:
        z = normal(stream)
        root = 1.0 + z / np.sqrt(9.0 * centre)
        cube = root * root * root
        if cube > 0.0 and -exponential(stream) < 0.5 * z * z + centre * (1.0 - cube + log(cube)):
            return 2.0 * centre * cube * thinning
