"""The array and seed types that signatures use, and users' numbers as such an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Seed = int | np.random.Generator | None


def with_gaps(values: Any) -> Floats:
    """Numbers as an array of floats, with NaN where they are masked."""
    if type(values) is np.ndarray:
        return values.astype(float, copy=False)
    return np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
