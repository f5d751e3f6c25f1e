"""The array and seed types that signatures use, and two helpers for arrays."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Seed = int | np.random.Generator | None
_BLOCK_VALUES = 500_000  # 4 MB, so that a block and its temporaries stay in the processor's cache


def with_gaps(values: Any) -> Floats:
    """Numbers as an array of floats, with NaN where they are masked."""
    if type(values) is np.ndarray:
        return values.astype(float, copy=False)
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)


def blocks(count: int, *each: int) -> Iterator[slice]:
    """Slices of `count` items, where one item is an array of shape `each`."""
    size = max(1, _BLOCK_VALUES // math.prod(each))
    return (slice(start, start + size) for start in range(0, count, size))
