"""The posterior predictive after covariates or clusters.

A new row borrows its covariates and cluster from a row of the table. The margins' cuts and the
clusters' effects are in no stored draw, so copies of the chains run on to supply them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from copula_lib.extended_rank.adjustment import GAP, Adjustment
from copula_lib.extended_rank.chain import Chain
from copula_lib.extended_rank.correlations import Correlations
from copula_lib.extended_rank.predictive import Predictive, is_range, latent_box, normal_rows
from copula_lib.extended_rank.runner import running
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.numerics.box_normal import log_box_chances
from copula_lib.numerics.checks import check_count
from copula_lib.ranks.columns import Column
from copula_lib.ranks.table import MAX_CELLS, position_of, take_rows

_STATES, _SPACING = 200, 3  # states that the predicted rows share, and the scans between them
_CANDIDATES = 2_000  # rows weighed in each state by how likely they make the given values
_NEAREST_SHARE = 0.1  # of the rows; those nearest a given number lend their other covariates
_ONLY = np.zeros(1, np.int64)  # the number of a state's one draw


class _State(NamedTuple):
    """One draw of everything, in sds of each column's residual."""

    draws: Correlations
    coefficients: Floats  # (column, predictor)
    means: Floats  # (column, row)
    cuts: list[Floats]


class _Lenders(NamedTuple):
    rows: Integers
    replaced: dict[int, float]  # the covariates that take a given value, by their position


def _level_codes(column: Column, wanted: Any) -> list[int]:
    labels, codes = list(column.labels or ()), []
    for label in wanted if isinstance(wanted, list | tuple | set) else [wanted]:
        if (label := GAP if pd.isna(label) else label) not in labels:
            raise ValueError(f"given {column.name!r} has no level {label!r}")
        codes.append(labels.index(label))
    return codes


@dataclass(frozen=True)
class AdjustedPredictive(Predictive):
    """The covariates and then the clusters follow the model's columns in `data` and `coded`."""

    adjustment: Adjustment

    def _state(self, chain: Chain, drawn: Floats) -> _State:
        model, sds, cuts = chain.model, chain.latents.sds[:, None], []
        latents = chain.columns() / sds
        for latent, (rows, starts, _) in zip(latents, self.levels, strict=False):
            ordered = np.sort(latent[rows[: starts[-1]]])
            cuts.append((ordered[starts[1:-1]] + ordered[starts[1:-1] - 1]) / 2)
        count = len(self.adjustment.background.covariates)
        return _State(
            model.correlations(drawn[: model.width, None, None]),
            drawn[model.width :][: model.p * count].reshape(model.p, count),
            latents - chain.residuals / sds,
            cuts,
        )

    def _states(self, count: int, rng: np.random.Generator) -> Iterator[_State]:
        chains = [chain.copy(rng) for chain in self.chains[:count]]
        with running(chains) as runner:
            for done in range(0, count, len(chains)):
                drawn = runner.draw(1, _SPACING * self.thin, "Predicting")[:, :, 0].T
                yield from map(self._state, chains[: count - done], drawn)

    def _lenders(self, given: Mapping[int, Any]) -> _Lenders:
        """Clusters, ranges and lists of levels choose rows; one value is set in the nearest."""
        n, first_cluster = len(self.data), len(self.coded) - len(self.adjustment.clusters)
        allowed, mismatches, distance, replaced = np.ones(n, bool), np.zeros(n), np.zeros(n), {}
        for j, wanted in given.items():
            column = self.coded[j]
            if column.labels:
                codes = _level_codes(column, wanted)
                if len(codes) == 1 and j < first_cluster:
                    replaced[j], mismatches = 1.0 * codes[0], mismatches + (column.values != codes)
                else:
                    allowed &= np.isin(column.values, codes)
                continue
            first, last = self.level_range(j, wanted)  # refuses what lies outside the data
            if is_range(wanted):
                allowed &= (first <= self.levels[j].codes) & (self.levels[j].codes < last)
            else:
                replaced[j] = self.code(j, wanted)
                distance += ((column.values - replaced[j]) / column.values.std()) ** 2
        if not allowed.any():
            names = ", ".join(repr(self.coded[j].name) for j in given)
            raise ValueError(f"no row has the given {names}")
        rows = np.flatnonzero(allowed & (mismatches == mismatches[allowed].min()))
        near = distance[rows] <= np.quantile(distance[rows], _NEAREST_SHARE)
        return _Lenders(rows[near], replaced)

    def _means(self, state: _State, rows: Integers, replaced: Mapping[int, float]) -> Floats:
        if not replaced:
            return state.means[:, rows]
        own = [term.values[rows] for term in self.adjustment.covariates]
        new = [
            np.full(len(rows), replaced[j]) if j in replaced else values
            for j, values in enumerate(own, self.draws.p)
        ]
        change = self.adjustment.predictors(new) - self.adjustment.predictors(own)
        return state.means[:, rows] + state.coefficients @ change

    def _draw_in(
        self,
        state: _State,
        count: int,
        lenders: _Lenders,
        ranges: Mapping[int, tuple[int, int]],
        rng: np.random.Generator,
    ) -> Integers:
        """(p + 1, count): each column's level, and last the row that lent its covariates."""
        fixed, rows = list(ranges), rng.choice(lenders.rows, _CANDIDATES if ranges else count)
        means, ends = self._means(state, rows, lenders.replaced), np.empty(0)
        if ranges:
            boxes = np.array([latent_box(state.cuts[j], *ranges[j]) for j in fixed])
            ends = boxes.T[:, :, None] - means[fixed]
            root = np.linalg.cholesky(state.draws.submatrices(_ONLY, fixed, fixed)[0])
            chances = np.exp((logs := log_box_chances(root, ends, rng)) - logs.max())
            chosen = rng.choice(len(rows), count, p=chances / chances.sum())
            rows, means, ends = rows[chosen], means[:, chosen], ends[:, :, chosen]
        latent = means + normal_rows(state.draws, _ONLY, count, fixed, ends, rng)[0]
        return np.array([*map(np.searchsorted, state.cuts, latent), rows])

    def draw(self, n: int, given: Mapping[Any, Any], rng: np.random.Generator) -> pd.DataFrame:
        p, width = self.draws.p, len(self.coded)
        check_count("n", n, most=MAX_CELLS // width)
        wanted = {position_of(name, self.data): value for name, value in given.items()}
        lenders = self._lenders({j: value for j, value in wanted.items() if j >= p})
        ranges = self.level_ranges({j: value for j, value in wanted.items() if j < p})
        each = -(-n // _STATES)
        drawn = [
            self._draw_in(state, each, lenders, ranges, rng)
            for state in self._states(-(-n // each), rng)
        ]
        *codes, lent = np.stack(drawn, axis=2).reshape(p + 1, -1)[:, :n]
        rows, unseen = [self.examples(j)[own] for j, own in enumerate(codes)], {}
        rows += [lent] * (width - p)
        for j, code in lenders.replaced.items():
            if len(same := np.flatnonzero(self.coded[j].values == code)):
                rows[j] = np.full(n, same[0])
            else:
                unseen[j] = (
                    pd.Timestamp(wanted[j]) if self.data.dtypes.iloc[j].kind == "M" else wanted[j]
                )
        table = take_rows(self.data, rows)
        for j, value in unseen.items():
            table.isetitem(j, value)
        return table[self.adjustment.table.columns]

    def replicates(
        self, positions: Sequence[int], rows: Integers, count: int, rng: np.random.Generator
    ) -> Iterator[list[Integers]]:
        """Each row keeps its own covariates and cluster."""
        drawn = [j for j in positions if j < self.draws.p]
        for state in self._states(count, rng):
            root = np.linalg.cholesky(state.draws.submatrices(_ONLY, drawn, drawn)[0])
            noise = dict(
                zip(drawn, root @ rng.standard_normal((len(drawn), len(rows))), strict=True)
            )
            yield [
                np.searchsorted(state.cuts[j], state.means[j, rows] + noise[j])
                if j in noise
                else self.levels[j].codes[rows]
                for j in positions
            ]
