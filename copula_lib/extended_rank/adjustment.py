"""A table's covariates and clusters: their checks, and their coding as the sampler's predictors."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, helmert
from scipy.special import gammaln

from copula_lib.extended_rank.latents.state import Background
from copula_lib.numerics.arrays import Floats, Integers
from copula_lib.ranks.columns import Column, require_variation
from copula_lib.ranks.inputs import Order
from copula_lib.ranks.table import MAX_CELLS, as_frame, as_table, column_names, position_of

GAP = "(missing)"
MAX_COEFFICIENTS = 200  # for each column; a variable with more levels is better taken as clusters
_COLLINEAR = 1e-8  # the share of a predictor's variance that the others leave, at rounding's size
_BY_CHANCE_ROWS = 30  # in fewer, a column can follow a covariate or the clusters by chance
_LOG_ARRANGEMENTS = 14.0  # a column with more falls in a covariate's order once in a million
_SECONDS_A_DAY = 86_400


def _as_term(column: Column) -> Column:
    """Numbers stay as they are. Labels become levels with no order, and a gap is the last."""
    gaps = np.isnan(column.values)
    distinct, codes = np.unique(column.values, return_inverse=True)
    seen = distinct[~np.isnan(distinct)].tolist()
    if column.labels is None and not (column.gaps and len(seen) in (1, 2)):
        require_variation(column)
        if column.gaps:
            raise ValueError(
                f"covariate {column.name!r} has {column.gaps:,} gaps, which only an unordered one "
                "may have; fit it as a column like the others, or drop those rows"
            )
        return column
    labels = [column.labels[int(each)] if column.labels else each for each in seen]
    term = Column(column.name, 1.0 * codes, (*labels, *[GAP] * bool(gaps.any())), ordered=False)
    require_variation(term)
    return term


def _as_grouping(series: pd.Series) -> Column:
    codes, labels = pd.factorize(series)
    if gaps := (codes < 0).sum():
        raise ValueError(f"the clusters, {series.name!r}, have {gaps:,} gaps; drop those rows")
    return Column(series.name, 1.0 * codes, tuple(labels), ordered=False)


def _width(term: Column) -> int:
    return len(term.labels) - 1 if term.labels else 1


def _predictors(term: Column, values: Floats) -> Floats:
    """Orthonormal contrasts give each level the same prior, whichever comes first."""
    if term.labels:
        return helmert(len(term.labels))[:, values.astype(int)]
    span = term.high - term.low  # dividing first keeps the squares of huge numbers finite
    return ((values - term.low) / span / ((term.values - term.low) / span).std())[None]


def _refuse_collinear(terms: Sequence[Column]) -> None:
    """Gaps come first and pass unchecked, since several covariates often lack the same rows."""
    gappy = [term for term in terms if term.labels and term.labels[-1] is GAP]
    owned = [(term.name, term.values == term.high) for term in gappy]
    for term in terms:
        levels = range(1, _width(term) + 1 - any(term is each for each in gappy))
        own = [term.values == k for k in levels] if term.labels else _predictors(term, term.values)
        owned += [(term.name, each) for each in own]
    matrix = np.atleast_2d(np.corrcoef([values for _, values in owned]))
    for k in range(max(len(gappy), 1), len(owned)):
        slopes = np.linalg.lstsq(matrix[:k, :k], matrix[:k, k])[0]
        if 1 - slopes @ matrix[:k, k] < _COLLINEAR:
            used = [*np.flatnonzero(slopes**2 > _COLLINEAR), k]
            names = ", ".join(map(repr, dict.fromkeys(owned[each][0] for each in used)))
            raise ValueError(
                f"covariates {names} are collinear: one follows from the rest; leave it out"
            )


def _constant_within(column: Column, groups: Integers) -> bool:
    seen = ~np.isnan(column.values)
    values, groups = column.values[seen], groups[seen]
    examples = np.empty(groups.max() + 1)
    examples[groups] = values
    return bool(
        (examples[groups] == values).all()
        and len(values) - len(np.unique(groups)) >= _BY_CHANCE_ROWS
    )


def _is_fixed_by(column: Column, term: Column, ascending: Integers) -> bool:
    """Constant within each level, or a monotone function of a number, beyond chance."""
    if term.labels:
        return _constant_within(column, term.values.astype(int))
    seen = ascending[~np.isnan(column.values[ascending])]
    steps, tied = np.diff(column.values[seen]), np.diff(term.values[seen]) == 0
    if steps[tied].any() or steps.min() < 0 < steps.max():
        return False
    counts = np.unique(column.values[seen], return_counts=True)[1]
    return bool(gammaln(counts.sum() + 1) - gammaln(counts + 1).sum() > _LOG_ARRANGEMENTS)


def _warn_of_skipped_levels(column: Column, term: Column) -> None:
    if term.labels and column.gaps:
        codes = term.values.astype(int)
        asked = np.bincount(codes, ~np.isnan(column.values))
        for k in np.flatnonzero((asked == 0) & (np.bincount(codes) >= _BY_CHANCE_ROWS))[:1]:
            warnings.warn(
                f"{column.name!r} is never observed where {term.name!r} is {term.labels[k]!r}, so "
                "that effect and those rows' imputations come from the prior alone; if the "
                "question did not apply there, blank them again",
                stacklevel=5,
            )


@dataclass(frozen=True)
class Adjustment:
    """What a fit adjusts for; false if that is nothing."""

    table: pd.DataFrame  # with every column, in the user's order
    covariates: Sequence[Column]
    clusters: Sequence[Column]  # a cluster is one combination of their labels

    @classmethod
    def of(
        cls, table: pd.DataFrame, covariates: Sequence[Column], clusters: Sequence[Hashable]
    ) -> "Adjustment":
        groupings = [_as_grouping(table.iloc[:, position_of(name, table)]) for name in clusters]
        return cls(table, list(map(_as_term, covariates)), groupings)

    def __bool__(self) -> bool:
        return bool(self.covariates or self.clusters)

    @cached_property
    def cluster_of(self) -> Integers:
        if not self.clusters:
            return np.empty(0, np.int64)
        return np.unique([each.values for each in self.clusters], axis=1, return_inverse=True)[1]

    def predictors(self, values: Sequence[Floats]) -> Floats:
        """(coefficient, row), for these values of each covariate; not centred."""
        return np.vstack(list(map(_predictors, self.covariates, values)))

    @cached_property
    def background(self) -> Background:
        rows: Floats = np.empty((0, len(self.table)))
        if self.covariates:
            rows = self.predictors([term.values for term in self.covariates])
        return Background.of(
            np.ascontiguousarray(rows - rows.mean(axis=1, keepdims=True)), self.cluster_of
        )

    def contrasts(self) -> tuple[pd.DataFrame, Floats]:
        """The effects that are reported, and the matrix that gives them from the coefficients."""
        names, parts = list[tuple[Any, Any]](), []
        for term in self.covariates:
            unit = (term.high - term.low) if not term.labels else 1.0
            ends = _predictors(term, term.low + unit * np.arange(_width(term) + 1))
            per = 1 if term.epoch is None else _SECONDS_A_DAY
            parts.append((ends[:, 1:] - ends[:, :1]).T * per / unit)
            names += [(term.name, label) for label in (term.labels or (0, ""))[1:]]
        return pd.DataFrame(names, columns=["covariate", "level"], dtype=object), block_diag(*parts)

    def check(self, columns: Sequence[Column]) -> None:
        """Refuse what leaves a coefficient, a variance or a column's residual undetermined."""
        n, count = len(self.table), sum(map(_width, self.covariates))
        if count > (most := min(MAX_COEFFICIENTS, n // 2, MAX_CELLS // n)):
            widest = max(self.covariates, key=_width)
            advice = f"; {widest.name!r} has {_width(widest) + 1:,} levels, and may suit clusters"
            raise ValueError(
                f"the covariates need {count:,} coefficients, and {n:,} rows allow {most}"
                + advice * (_width(widest) > 1)
            )
        if self.covariates:
            _refuse_collinear(self.covariates)
        if self.clusters and not 1 < (count := int(self.cluster_of.max()) + 1) < n:
            raise ValueError(
                f"{self._cluster_names} puts {n:,} rows in {count:,} cluster{'s' * (count > 1)}; "
                "there must be several, and some with several rows"
            )
        for column in columns:
            if self.clusters and _constant_within(column, self.cluster_of):
                raise ValueError(
                    f"column {column.name!r} is constant within each cluster; make it a covariate"
                )
        for term in self.covariates:
            ascending = term.values.argsort()
            for column in columns:
                if _is_fixed_by(column, term, ascending):
                    raise ValueError(
                        f"column {column.name!r} is fixed by covariate {term.name!r}; leave one out"
                    )
                _warn_of_skipped_levels(column, term)

    @property
    def _cluster_names(self) -> str:
        return " and ".join(repr(each.name) for each in self.clusters)

    def notes(self) -> list[str]:
        lines = []
        for term in self.covariates:
            if not term.labels:
                unit = "unit" if term.epoch is None else "day"
                lines.append(f"Adjusted for {term.name}; its effects are per {unit}.")
                continue
            lines.append(f"Adjusted for {term.name}; its effects are against {term.labels[0]}.")
            if term.labels[-1] is GAP:
                count = (term.values == term.high).sum()
                lines.append(f"The gaps in {term.name} ({count:,}) are a level of their own.")
        if self.clusters:
            count = len(self.background.sizes)
            lines.append(
                f"Correlations are within the {count:,} clusters of {self._cluster_names}."
            )
        return lines


def split(
    table: Any, covariates: Any, clusters: Any, order: Order | None
) -> tuple[pd.DataFrame, list[Column], Adjustment]:
    """The columns to correlate, as `as_table` gives them, and the rest."""
    whole = as_frame(table)
    covariates, clusters = (
        column_names("covariates", covariates, whole),
        column_names("clusters", clusters, whole),
    )
    if len({*covariates, *clusters}) < len(covariates) + len(clusters):
        raise ValueError("a column is named twice among the covariates and clusters")
    own = [j for j, name in enumerate(whole.columns) if name not in (*covariates, *clusters)]
    chosen = own + [position_of(name, whole) for name in covariates]
    frame, columns = as_table(whole.iloc[:, chosen], order, len(covariates))
    adjustment = Adjustment.of(whole, columns[len(own) :], clusters)
    adjustment.check(columns[: len(own)])
    return frame.iloc[:, : len(own)], columns[: len(own)], adjustment
