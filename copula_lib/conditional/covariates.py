"""Maps a covariate, on whatever scale it comes, smoothly onto (0, 1)."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.numerics.arrays import Floats
from copula_lib.ranks.columns import Column, coded_like

OVERHANG = 0.1  # how far past the data, as a share of their range, a curve may be read
_SHARES = np.linspace(0, 1, 41)  # the quantiles at which evenness is judged
_EVEN_ENOUGH = 0.35  # a normal sample passes as it is; an exponential one does not
FEW_VALUES = 12  # up to so many, as of months or a rating, each value is shown on its own
_INVERSES = {np.arcsinh: np.sinh, np.arctan: np.tan}


@dataclass(frozen=True)
class Covariate:
    """Linear, or for lopsided or long-tailed values, asinh or atan of (x - centre) / s.

    An unordered covariate has no scale, and its position is just the code of its level.
    """

    name: Hashable
    labels: tuple[Any, ...] | None
    epoch: Any
    low: float
    high: float
    values: Floats | None  # the distinct values, if there are few or they have no order
    ordered: bool
    bend: tuple[Any, float, float] | None = None  # the function, centre and s

    @classmethod
    def of(cls, column: Column, linear: bool) -> "Covariate":
        distinct = np.unique(column.values)
        few = distinct if len(distinct) <= FEW_VALUES or not column.ordered else None
        low, high = float(distinct[0]), float(distinct[-1])
        plain = cls(column.name, column.labels, column.epoch, low, high, few, column.ordered)
        if not column.ordered:
            return plain
        quantiles = distinct[np.rint(_SHARES * (len(distinct) - 1)).astype(int)]

        def unevenness(candidate: "Covariate") -> float:
            return np.abs(candidate.position(quantiles) - _SHARES).max()

        if linear or len(distinct) == 2 or unevenness(plain) < _EVEN_ENOUGH:
            return plain
        bends = [
            (function, centre, softness)
            for function in _INVERSES
            for centre in (low, quantiles[len(quantiles) // 2], high)
            for softness in np.abs(quantiles[::2] - centre)
            if softness > 0
        ]
        return min(
            (replace(plain, bend=bend) for bend in bends),
            key=unevenness,
        )

    def position(self, values: Floats) -> Floats:
        if not self.ordered:
            return values
        low, high = self.low, self.high
        if self.bend:
            function, centre, softness = self.bend
            values, low, high = (
                function((each - centre) / softness) for each in (values, low, high)
            )
        return (values - low) / (high - low)

    def locate(self, points: Any) -> Floats:
        """The positions of a user's points, which must lie in or near the data."""
        if not self.ordered:
            return self._codes(points)
        values = coded_like(points, self.name, self.labels, self.epoch)
        positions, linear = self.position(values), (values - self.low) / (self.high - self.low)
        for at in np.flatnonzero(~(np.abs(linear - 0.5) <= 0.5 + OVERHANG))[:1]:
            low, high = self._as_given(np.array([self.low, self.high]))
            raise ValueError(
                f"{self.name!r} = {points[at]} is missing or far outside the data, "
                f"which run from {low} to {high}"
            )
        return positions.clip(-OVERHANG, 1 + OVERHANG)

    def _codes(self, points: Any) -> Floats:
        """Of an unordered covariate's labels. A level whose rows were all dropped is unknown."""
        assert self.values is not None
        known = self._as_given(self.values)
        found = pd.Index(known, dtype=object).get_indexer(pd.Index(points, dtype=object))
        if (found < 0).any():
            raise ValueError(
                f"{self.name!r} has no level {points.tolist()[found.argmin()]!r} in the rows that "
                f"were used; its levels are {', '.join(map(repr, known))}"
            )
        return self.values[found]

    def parse(self, text: str) -> Any:
        """The value that `text` stands for in an estimand's name."""
        if self.labels is None:
            return float(text)
        return {str(label): label for label in self.labels}.get(text, text)

    def _as_given(self, values: Floats) -> Any:
        if self.labels is not None:
            return [self.labels[int(code)] for code in values]
        return (
            values
            if self.epoch is None
            else self.epoch + pd.to_timedelta(np.rint(1000 * values).astype(np.int64), "ms")
        )

    def grid(self, size: int) -> Any:
        """Points across the data, evenly spread in position; or each value, if there are few."""
        if self.values is not None:
            values = self.values
        elif self.labels is not None:
            values = np.arange(self.low, self.high + 1)
        elif self.bend is None:
            values = np.linspace(self.low, self.high, size)
        else:
            function, centre, softness = self.bend
            ends = function((np.array([self.low, self.high]) - centre) / softness)
            values = centre + softness * _INVERSES[function](np.linspace(ends[0], ends[1], size))
        return self._as_given(values.clip(self.low, self.high))
