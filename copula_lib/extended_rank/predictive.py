"""The posterior predictive: a latent normal row, read through each column's margin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.correlations import Correlations
from copula_lib.extended_rank.imputation import donors
from copula_lib.numerics.arrays import Floats, Integers, blocks
from copula_lib.numerics.box_normal import boxed_noise
from copula_lib.numerics.checks import check_count
from copula_lib.numerics.normal import UNBOUNDED
from copula_lib.ranks.columns import Column, coded_like
from copula_lib.ranks.levels import Levels, sort_levels
from copula_lib.ranks.table import MAX_CELLS, position_of, take_rows

_MATRICES = 1000  # posterior draws that the predicted rows share


@dataclass(frozen=True)
class Predictive:
    data: pd.DataFrame
    coded: Sequence[Column]
    levels: Sequence[Levels]
    cuts: Sequence[Floats]  # between each column's levels, on the latent scale
    draws: Correlations

    @classmethod
    def of(
        cls,
        data: pd.DataFrame,
        coded: Sequence[Column],
        draws: Correlations,
        chains: Sequence[Chain],
    ) -> "Predictive":
        """The margins are those of the completed table, since gaps may depend on other columns."""
        levels, cuts = [sort_levels(column.values) for column in coded], []
        for j, each in enumerate(levels):
            counts = np.bincount(np.concatenate([each.codes[donors(chain, j)] for chain in chains]))
            cuts.append(ndtri(counts.cumsum()[:-1] / counts.sum()))
        return cls(data, coded, levels, cuts, draws)

    def examples(self, j: int) -> Integers:
        """A row for each level of column j."""
        return self.levels[j].rows[self.levels[j].starts[:-1]]

    def pick(self, count: int, rng: np.random.Generator) -> Integers:
        """Some of the posterior's draws, by their flat numbers."""
        return rng.integers(self.draws.stored[0].size, size=count)

    def _code(self, j: int, value: Any) -> float:
        column = self.coded[j]
        (code,) = coded_like([value], column.name, column.labels, column.epoch)
        if np.isnan(code):
            raise ValueError(f"given {column.name!r} is missing; leave it out")
        return code

    def _box(self, j: int, wanted: Any) -> tuple[float, float]:
        """The latent interval of a range of values; an unseen value spans its two neighbours."""
        column = self.coded[j]
        values = column.values[self.examples(j)]
        is_range = isinstance(wanted, tuple | list) and len(wanted) == 2
        low, high = wanted if is_range else (wanted, wanted)
        low = -np.inf if is_range and low is None else self._code(j, low)
        high = np.inf if is_range and high is None else self._code(j, high)
        first, last = np.searchsorted(values, low), np.searchsorted(values, high, "right")
        if low > high or first == len(values) or last == 0:
            raise ValueError(f"given {column.name!r} = {wanted!r} lies outside the observed values")
        if first == last:
            first, last = first - 1, last + 1
        edges = np.concatenate([[-UNBOUNDED], self.cuts[j], [UNBOUNDED]])
        return edges[first], edges[last]

    def draw(self, n: int, given: Mapping[Any, Any], rng: np.random.Generator) -> pd.DataFrame:
        p = len(self.coded)
        check_count("n", n, most=MAX_CELLS // p)
        box_of = {(j := position_of(name, self.data)): self._box(j, given[name]) for name in given}
        fixed = sorted(box_of, key=lambda j: np.ptp(ndtr(box_of[j])))
        boxes, picked = [box_of[j] for j in fixed], self.pick(min(n, _MATRICES), rng)
        each = -(-n // len(picked))
        latent = np.empty((p, each, len(picked)))
        for block in blocks(len(picked), len(self.draws.stored) + p * (len(fixed) + each)):
            rows = self.draws.normal_rows(picked[block], each, rng)
            if boxes:  # free rows, moved by their regression on the given columns
                cross = self.draws.submatrices(picked[block], range(p), fixed)
                roots = np.linalg.cholesky(cross[:, fixed])
                wanted = roots @ boxed_noise(roots, boxes, each, rng)
                rows += cross @ np.linalg.solve(cross[:, fixed], wanted - rows[:, fixed])
                rows[:, fixed] = wanted
            latent[:, :, block] = rows.transpose(1, 2, 0)
        codes = (np.searchsorted(self.cuts[j], latent[j].ravel()[:n]) for j in range(p))
        return take_rows(self.data, [self.examples(j)[each] for j, each in enumerate(codes)])
