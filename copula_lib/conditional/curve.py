"""The posterior of a conditional dependence curve."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.approximate.draws import FEW_DRAWS, Draws
from copula_lib.conditional.constancy import flatness_test
from copula_lib.conditional.covariates import OVERHANG, Covariate
from copula_lib.conditional.strata import Stratum
from copula_lib.frequentist.estimate import FitTest
from copula_lib.numerics.arrays import Floats, Seed
from copula_lib.numerics.checks import check_count, tail_probabilities
from copula_lib.result import Quantity, Result, Status, point_estimand

MEASURES = {"kendall": "Kendall's tau", "spearman": "Spearman's rho"}
MAX_CURVE_VALUES = 200_000_000
MAX_TEST_SAMPLES = 1_000_000
MAX_GRID_POINTS = 1_000_000
_BLOCK = 1000  # points whose draws are held at once
_GRID_POINTS = (50, 20, 5, 3, 3, 3)  # of each covariate, by their number
_ENOUGH_RANGE = 1 - 2 * OVERHANG  # a level that spans less is read further out than is usual
_PRINTED_POINTS = (7, 3, 2, 2, 2, 2)  # of each covariate, by their number


def _summary(values: Floats, tails: tuple[float, float]) -> Floats:
    """Each point's mean, lower and upper ends, and median."""
    ordered = np.sort(values, axis=1)  # quicker than a quantile's partition
    ranks = np.rint(np.array([*tails, 0.5]) * (values.shape[1] + 1) - 1)
    return np.column_stack(
        [values.mean(axis=1), ordered[:, ranks.clip(0, values.shape[1] - 1).astype(int)]]
    )


@dataclass(frozen=True, repr=False, eq=False)
class Curve(Result):
    """The posterior of a dependence curve, from `conditional_dependence`.

    Points are values of the covariate; with several, a table or an array with a column for each.
    An unordered covariate's values are its labels. `tidy` reads the curve on `grid()`.

    Attributes
    ----------
    responses : pair of names
    measure, method : str
    n, dropped : int
        The rows used, and those left out because of a gap.
    uninformative : int
        Rows among whose neighbours a response does not vary.
    codings : mapping
        For each column of labels, the order in which they were taken.
    ess : float
        The effective size of the draws; with an unordered covariate, the least of any level.

    Examples
    --------
    >>> import copula_lib as cl
    >>> data = cl.dataset("blood_pressure")
    >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
    >>> curve.responses, curve.measure
    (('bmi', 'systolic'), 'kendall')
    """

    responses: tuple[Hashable, Hashable]
    covariates: Sequence[Covariate]
    measure: str
    method: str
    n: int
    dropped: int
    uninformative: int
    codings: Mapping[Hashable, str]
    ess: float
    strata: Sequence[Stratum]
    fisher: bool  # whether the strata's components give atanh of the measure

    def effective_size(self) -> float:
        return self.ess

    def quantities(self, level: float = 0.95, points: Any = None) -> list[Quantity]:
        """The rows of `tidy`, at any points.

        Parameters
        ----------
        level : float
            The probability of the pointwise intervals.
        points : array, list, mapping or DataFrame, optional
            By default `grid()`.

        Returns
        -------
        list of Quantity

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> curve.quantities(points=[40])[0].estimand
        'kendall[age=40]'
        """
        points = self.grid() if points is None else points
        status: Status = "ok" if self.ess >= FEW_DRAWS else "unconverged"
        names = [each.name for each in self.covariates]
        tails, blocks = tail_probabilities(level), self._blocks(self._positions(points))
        numbers = np.vstack(
            [np.column_stack([_summary(each, tails), each.std(axis=1)]) for each in blocks]
        )
        rows = zip(zip(*self._columns(points), strict=True), numbers.tolist(), strict=True)
        return [
            Quantity(point_estimand(self.measure, names, point), mean, sd, lower, upper, status)
            for point, (mean, lower, upper, _, sd) in rows
        ]

    def answers(self, estimands: Sequence[str]) -> dict[str, Quantity]:
        """The curve at the points that a simulation study names.

        Parameters
        ----------
        estimands : list of str
            Each states its point, as "tau[x=0.5]" or "kendall[0.2,0.7]" do.

        Returns
        -------
        dict
            A Quantity for each estimand that is of this curve's measure.

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> list(curve.answers(["tau[age=40]", "spearman[age=40]"]))
        ['tau[age=40]']
        """
        measures = (self.measure, {"kendall": "tau", "spearman": "rho"}[self.measure])
        points = {}
        for name in estimands:
            measure, _, point = name.removesuffix("]").partition("[")
            if measure in measures and point:
                points[name] = self._parse(point)
        found = self.quantities(points=list(points.values())) if points else []
        return dict(zip(points, found, strict=True))

    def _parse(self, point: str) -> list[Any]:
        values = point.split(",", len(self.covariates) - 1)
        if len(values) < len(self.covariates):
            raise ValueError(f"the point [{point}] needs a value for each covariate")
        return [
            each.parse(value.split("=", 1)[-1])
            for each, value in zip(self.covariates, values, strict=True)
        ]

    def _headline(self) -> str:
        given = ", ".join(str(each.name) for each in self.covariates)
        if re.fullmatch(r"given(\[0\].*)?", given):  # they have no names but the argument's
            given = "the covariate" + "s" * (len(self.covariates) > 1)
        return (
            f"{MEASURES[self.measure]} of {self.responses[0]} and {self.responses[1]} given "
            f"{given}, by {self.method}: {self.n:,} rows"
        )

    def _table(self) -> pd.DataFrame:
        points = self.grid(_PRINTED_POINTS[len(self.covariates) - 1])
        return self.predict(points).round(3).set_axis(pd.MultiIndex.from_frame(points))

    def notes(self) -> list[str]:
        idle = f"{self.uninformative:,} rows add nothing: a response is constant near them."
        return super().notes() + [idle] * (self.uninformative > 0) + self._strata_notes()

    def _strata_notes(self) -> list[str]:
        if not (names := [str(each.name) for each in self.covariates if not each.ordered]):
            return []
        lines = [f"Took as unordered, and fitted each level on its own: {', '.join(names)}."]
        for k, covariate in enumerate(each for each in self.covariates if each.ordered):
            short = [
                " and ".join(map(str, each.labels.values()))
                for each in self.strata
                if np.ptp(each.positions[:, k]) < _ENOUGH_RANGE
            ]
            if short:
                lines.append(
                    f"The rows of {', '.join(short)} span only part of {covariate.name}; "
                    "beyond it, the curve is extrapolated."
                )
        return lines

    @property
    def _count(self) -> int:
        return sum(len(each.draws) for each in self.strata[0].components)

    def grid(self, size: int | None = None) -> pd.DataFrame:
        """Points across the data: each covariate's own, crossed.

        Parameters
        ----------
        size : int, optional
            For each continuous covariate: 50 for one, and fewer for several. A covariate with
            labels or few values gives them all.

        Returns
        -------
        DataFrame
            A row for each point, and a column for each covariate.

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> curve.grid(3)["age"].tolist()
        [8.0, 44.0, 80.0]
        """
        size = _GRID_POINTS[len(self.covariates) - 1] if size is None else size
        check_count("the number of points", size, least=2, most=MAX_GRID_POINTS)
        axes = [each.grid(size) for each in self.covariates]
        check_count("the number of points", math.prod(map(len, axes)), most=MAX_GRID_POINTS)
        points = product(*axes)
        return pd.DataFrame(points, columns=[each.name for each in self.covariates])

    def _columns(self, points: Any) -> list[Any]:
        names = [each.name for each in self.covariates]
        if isinstance(points, Mapping | pd.DataFrame) and all(name in points for name in names):
            columns = [points[name] for name in names]
        elif isinstance(points, Mapping) or (
            isinstance(points, pd.DataFrame) and set(points) & set(names)
        ):
            raise ValueError(f"points need a column for each of {names}")
        else:
            table = np.asanyarray(points, dtype=None if hasattr(points, "dtype") else object)
            table = (
                table.reshape(-1, 1) if len(names) == 1 and table.ndim < 2 else np.atleast_2d(table)
            )
            if table.shape[1:] != (len(names),):
                raise ValueError(
                    f"points need a column for each of {names}; got shape {table.shape}"
                )
            columns = list(table.T)
        columns = [np.atleast_1d(column) for column in columns]
        if len({len(column) for column in columns} - {1}) > 1:
            raise ValueError(f"the points' columns differ in length: {list(map(len, columns))}")
        return list(np.broadcast_arrays(*columns, subok=True))  # a lone value holds for all points

    def _positions(self, points: Any) -> Floats:
        columns = self._columns(points)
        return np.column_stack(
            [each.locate(column) for each, column in zip(self.covariates, columns, strict=True)]
        )

    def _blocks(self, positions: Floats) -> Iterator[Floats]:
        """(points, draws) values of the measure, a block of points at a time."""
        ordered = np.array([each.ordered for each in self.covariates])
        for start in range(0, max(len(positions), 1), _BLOCK):
            block = positions[start : start + _BLOCK]
            values = np.empty((len(block), self._count))
            for stratum in self.strata:
                rows = (block[:, ~ordered] == stratum.codes).all(axis=1)
                if rows.any():
                    values[rows] = stratum.curves(block[rows][:, ordered])
            yield np.tanh(values, out=values) if self.fisher else values.clip(-1, 1)

    def draws(self, points: Any) -> Floats:
        """Posterior draws of the measure.

        Parameters
        ----------
        points : array, list, mapping or DataFrame

        Returns
        -------
        ndarray of shape (draws, points)
            A row is one whole curve.

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> curve.draws([20, 40, 60]).shape
        (2000, 3)
        """
        positions = self._positions(points)
        check_count("draws x points", self._count * len(positions), least=0, most=MAX_CURVE_VALUES)
        return np.concatenate(list(self._blocks(positions))).T

    def predict(
        self, points: Any = None, level: float = 0.95, simultaneous: bool = False
    ) -> pd.DataFrame:
        """The posterior mean with a band.

        Parameters
        ----------
        points : array, list, mapping or DataFrame, optional
            By default `grid()`.
        level : float
            The probability of the band.
        simultaneous : bool
            Whether the band is to hold whole curves, at all the points at once.

        Returns
        -------
        DataFrame
            A row for each point, numbered from 0 in the points' order, with the columns `mean`,
            `lower` and `upper`. `bands` gives the same, indexed by the points.

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> curve.predict([10, 75])["mean"].round(1).tolist()
        [0.2, -0.1]
        """
        positions = self._positions(self.grid() if points is None else points)
        tails = tail_probabilities(level)
        parts, worst = [], 0.0
        for values in self._blocks(positions):
            parts.append(_summary(values, tails))
            _, lower, upper, median = parts[-1].T
            if simultaneous:
                reach = np.where(median < values.T, upper - median, median - lower)
                worst = np.maximum(
                    worst, (abs(values.T - median) / (reach + 1e-12)).max(axis=1, initial=0)
                )
        table = np.concatenate(parts)
        if simultaneous:
            stretch, median = max(1.0, np.quantile(worst, level)), table[:, 3:]
            table[:, 1:3] = (median + stretch * (table[:, 1:3] - median)).clip(-1, 1)
        return pd.DataFrame(table[:, :3], columns=["mean", "lower", "upper"])

    def bands(self, points: Any = None, level: float = 0.95) -> pd.DataFrame:
        """`predict` with both bands.

        Parameters
        ----------
        points : array, list, mapping or DataFrame, optional
            By default `grid()`.
        level : float
            The probability of the bands.

        Returns
        -------
        DataFrame
            Indexed by the points, with the columns `mean`, `lower`, `upper`, `simultaneous_lower`
            and `simultaneous_upper`.

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> bands = curve.bands([20, 40, 60])
        >>> bool(bands.loc[40, "simultaneous_lower"] < bands.loc[40, "lower"])
        True
        """
        points = self.grid() if points is None else points
        whole = self.predict(points, level, simultaneous=True)[["lower", "upper"]]
        table = self.predict(points, level).join(whole.add_prefix("simultaneous_"))
        index = pd.MultiIndex.from_arrays(
            self._columns(points), names=[each.name for each in self.covariates]
        )
        return table.set_axis(index if index.nlevels > 1 else index.get_level_values(0))

    def difference(self, first: Any, second: Any) -> Draws:
        """The posterior of the measure at one point minus that at another.

        Parameters
        ----------
        first, second : value, list or mapping
            A value or label of each covariate.

        Returns
        -------
        Draws

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> round(float(curve.difference(10, 75).mean), 1)
        0.3
        """
        values = [self.draws(point) for point in (first, second)]
        if any(each.shape[1] != 1 for each in values):
            raise ValueError("a difference is between two single points")
        difference = (values[0] - values[1])[:, 0]
        return Draws(
            difference, self.ess, measure="difference", dropped=self.dropped, codings=self.codings
        )

    def constancy_test(self, samples: int = 20_000, seed: Seed = None) -> FitTest:
        """Test whether the measure changes with the covariates at all.

        Between the levels of an unordered covariate, it errs on the safe side if they are small.

        Parameters
        ----------
        samples : int
            Of the statistic under a flat curve. The p-value is at least 1 / (samples + 1).
        seed : int or Generator, optional

        Returns
        -------
        FitTest
            A small `pvalue` says that the measure changes. With ties, the measure also moves
            with the margins, most where an event turns from rare to common.

        Examples
        --------
        >>> import copula_lib as cl
        >>> data = cl.dataset("blood_pressure")
        >>> curve = cl.conditional_dependence(data["bmi"], data["systolic"], data["age"], seed=1)
        >>> curve.constancy_test(seed=1).pvalue < 0.001
        True
        """
        check_count("samples", samples, least=19, most=MAX_TEST_SAMPLES)
        pseudo = np.concatenate([each.pseudo_values for each in self.strata])
        positions = np.concatenate([each.positions for each in self.strata])
        sizes = [len(each.pseudo_values) for each in self.strata]
        codes = np.repeat([each.codes for each in self.strata], sizes, axis=0)
        return flatness_test(pseudo, positions, codes, samples, np.random.default_rng(seed))
