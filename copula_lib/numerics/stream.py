"""Random numbers for compiled code: SplitMix64 (Steele, Lea and Flood 2014).

A stream is one 64-bit counter. The i-th number ahead is a function of the counter alone, so a loop
can draw a whole vector at once.
"""

import numpy as np
from numpy.typing import NDArray

from copula_lib.numerics.arrays import Floats
from copula_lib.numerics.elementary import log
from copula_lib.numerics.jit import formula, step
from copula_lib.numerics.normal import quantile

Stream = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


def new_stream(rng: np.random.Generator) -> Stream:
    return np.frombuffer(bytearray(rng.bytes(8)), np.uint64)


@formula
def reserve(stream: Stream, count: int) -> np.uint64:
    """Set aside the next `count` numbers, to be read with `uniform_at`."""
    start = stream[0]
    stream[0] = start + np.uint64(count) * _STRIDE
    return start


@formula
def uniform_at(start: np.uint64, index: int) -> float:
    """Uniform on the open interval (0, 1)."""
    bits = start + np.uint64(index) * _STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    bits ^= bits >> np.uint64(31)
    return (np.int64(bits >> np.uint64(12)) + 0.5) * 2.0**-52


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
    start = reserve(stream, len(out))
    for i in range(len(out)):
        out[i] = quantile(uniform_at(start, i))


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
