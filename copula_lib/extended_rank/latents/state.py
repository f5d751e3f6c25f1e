"""What the steps for the latents work on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.jit import kernel
from copula_lib.numerics.stream import Stream
from copula_lib.ranks.levels import Levels


class Ordering(NamedTuple):
    """All that the data say: for each column, its rows sorted by level, with gaps last."""

    rows: Integers  # (p, n)
    level_at: Integers  # (p, n): the level of each sorted row
    starts: Integers  # every column's level starts, end to end
    offsets: Integers  # column j's are starts[offsets[j]:offsets[j + 1]]

    @classmethod
    def of(cls, columns: Sequence[Levels]) -> "Ordering":
        return cls(
            np.array([column.rows for column in columns], np.uint32),
            np.array([column.codes[column.rows] for column in columns], np.int32),
            np.concatenate([column.starts for column in columns]),
            np.cumsum([0, *(len(column.starts) for column in columns)]),
        )

    def observed(self, j: int) -> int:
        """How many cells of column j are not gaps."""
        return int(self.starts[self.offsets[j + 1] - 1])


class Latents(NamedTuple):
    """A chain's state, apart from its model's parameters."""

    variables: Floats  # (variable, row): the model's factors, and last the p columns' latents
    collapsed: Floats  # (p,): positive for the columns that take the collapsed move
    stream: Stream


class Manner(NamedTuple):
    """How to scan."""

    moves: bool  # if not, this is the textbook Gibbs sampler
    # Takes every uphill proposal. That is no valid Markov step, but it leaves a poor start quickly.
    climbing: bool
    weight: float  # of each row in a model's steps; under 1, it disperses the start
    movable: int  # the collapsed move changes this many of a column's first slopes


class Regression(NamedTuple):
    """A column's mean given the variables at `sources`, in units of its residual sd.

    The movable slopes' prior is exp(pull . slopes - slopes' curve slopes / 2). Only the
    collapsed move reads it.
    """

    sources: Integers
    slopes: Floats
    pull: Floats
    curve: Floats


class Cells(NamedTuple):
    """Room for one column, sorted by level and in units of its residual sd."""

    z: Floats
    mean: Floats
    lower: Floats
    upper: Floats
    centre: Floats
    drawn: Floats


@kernel
def new_regression(size: int) -> Regression:
    return Regression(np.arange(size), np.zeros(size), np.zeros(size), np.zeros((size, size)))
