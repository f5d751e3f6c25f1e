"""A design's sample, array or DataFrame, as the columns that the estimators take."""

from typing import Any

import numpy as np


def columns_of(sample: Any) -> list[Any]:
    return (
        list(sample.T) if isinstance(sample, np.ndarray) else [each for _, each in sample.items()]
    )


def two_columns(sample: Any) -> list[Any]:
    if np.ndim(sample) != 2 or np.shape(sample)[1] != 2:
        raise ValueError(f"this method needs two columns; got a sample of shape {np.shape(sample)}")
    return columns_of(sample)
