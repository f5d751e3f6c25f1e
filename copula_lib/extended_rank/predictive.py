"""The posterior predictive: a latent normal row, read through each column's margin."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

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


def is_range(wanted: Any) -> bool:
    return isinstance(wanted, tuple | list) and len(wanted) == 2


def latent_box(cuts: Floats, first: int, last: int) -> tuple[float, float]:
    """The latent interval of the levels from `first` up to, but not with, `last`."""
    ends = np.r_[-UNBOUNDED, cuts, UNBOUNDED]
    return ends[first], ends[last]


def normal_rows(
    draws: Correlations,
    picked: Integers,
    each: int,
    fixed: Sequence[int],
    ends: Floats,
    rng: np.random.Generator,
) -> Floats:
    """(draw, column, each), with the `fixed` columns between the `ends` of `boxed_noise`."""
    rows = draws.normal_rows(picked, each, rng)
    if fixed:  # free rows, moved by their regression on the fixed columns
        cross = draws.submatrices(picked, range(draws.p), fixed)
        roots = np.linalg.cholesky(cross[:, fixed])
        wanted = roots @ boxed_noise(roots, ends, each, rng)
        rows += cross @ np.linalg.solve(cross[:, fixed], wanted - rows[:, fixed])
        rows[:, fixed] = wanted
    return rows


@dataclass(frozen=True)
class Predictive:
    data: pd.DataFrame
    coded: Sequence[Column]
    draws: Correlations
    thin: int
    chains: Sequence[Chain]

    @cached_property
    def levels(self) -> list[Levels]:
        return [sort_levels(column.values) for column in self.coded]

    @cached_property
    def _cuts(self) -> list[Floats]:
        """The margins are those of the completed table, since gaps may depend on other columns."""
        cuts = []
        for each, *rows in zip(self.levels, *map(donors, self.chains), strict=True):
            counts = np.bincount(each.codes[np.concatenate(rows)])
            cuts.append(ndtri(counts.cumsum()[:-1] / counts.sum()))
        return cuts

    def examples(self, j: int) -> Integers:
        """A row for each level of column j."""
        return self.levels[j].rows[self.levels[j].starts[:-1]]

    def _pick(self, count: int, rng: np.random.Generator) -> Integers:
        """Some of the posterior's draws, by their flat numbers."""
        return rng.integers(self.draws.stored[0].size, size=count)

    def code(self, j: int, value: Any) -> float:
        column = self.coded[j]
        (code,) = coded_like([value], column.name, column.labels, column.epoch)
        if np.isnan(code):
            raise ValueError(f"given {column.name!r} is missing; leave it out")
        return code

    def level_range(self, j: int, wanted: Any) -> tuple[int, int]:
        """The first level wanted, and one past the last. An unseen value takes its neighbours."""
        column = self.coded[j]
        values = column.values[self.examples(j)]
        low, high = wanted if is_range(wanted) else (wanted, wanted)
        low = -np.inf if is_range(wanted) and low is None else self.code(j, low)
        high = np.inf if is_range(wanted) and high is None else self.code(j, high)
        first, last = np.searchsorted(values, low), np.searchsorted(values, high, "right")
        if low > high or first == len(values) or last == 0:
            raise ValueError(f"given {column.name!r} = {wanted!r} lies outside the observed values")
        return int(first - (first == last)), int(last + (first == last))

    def level_ranges(self, given: Mapping[int, Any]) -> dict[int, tuple[int, int]]:
        """Those that hold the fewest rows first, as `boxed_noise` prefers."""
        ranges = {j: self.level_range(j, wanted) for j, wanted in given.items()}
        starts = {j: self.levels[j].starts for j in ranges}
        shares = {j: np.ptp(starts[j][list(ranges[j])]) / starts[j][-1] for j in ranges}
        return {j: ranges[j] for j in sorted(ranges, key=shares.__getitem__)}

    def draw(self, n: int, given: Mapping[Any, Any], rng: np.random.Generator) -> pd.DataFrame:
        p = len(self.coded)
        check_count("n", n, most=MAX_CELLS // p)
        ranges = self.level_ranges({position_of(name, self.data): given[name] for name in given})
        fixed, picked = list(ranges), self._pick(min(n, _MATRICES), rng)
        ends = np.array([latent_box(self._cuts[j], *ranges[j]) for j in fixed]).T[..., None]
        each = -(-n // len(picked))
        latent = np.empty((p, each, len(picked)))
        for block in blocks(len(picked), len(self.draws.stored) + p * (len(fixed) + each)):
            rows = normal_rows(self.draws, picked[block], each, fixed, ends, rng)
            latent[:, :, block] = rows.transpose(1, 2, 0)
        codes = (np.searchsorted(self._cuts[j], latent[j].ravel()[:n]) for j in range(p))
        return take_rows(self.data, [self.examples(j)[each] for j, each in enumerate(codes)])

    def replicates(
        self, positions: Sequence[int], rows: Integers, count: int, rng: np.random.Generator
    ) -> Iterator[list[Integers]]:
        """`count` times over, new levels for these columns of these rows."""
        for draw in self._pick(count, rng)[:, None]:
            root = np.linalg.cholesky(self.draws.submatrices(draw, positions, positions)[0])
            latent = root @ rng.standard_normal((len(positions), len(rows)))
            yield [
                np.searchsorted(self._cuts[j], z) for j, z in zip(positions, latent, strict=True)
            ]
