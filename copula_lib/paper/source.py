"""A study's tables in the form that figures and tables use: grid values as text, and with bars."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.engine import reductions
from copula_lib.engine.folder import ESTIMATES
from copula_lib.engine.results import StudyResults
from copula_lib.engine.summary import groups_of
from copula_lib.engine.values import Json
from copula_lib.paper.measure_facts import SHARES, SHARES_OF_ESTIMATES, Z
from copula_lib.paper.specs import grid_text

# The ends of the 95% Monte Carlo interval. No grid key can have such a name.
LOW, HIGH = "mc low", "mc high"
_MEDIAN_ERROR = 1.57  # times IQR / sqrt(n): the notch of a box plot
_FIELDS = [(name, float) for name in ("estimate", "lower", "upper")]


class NotKept(ValueError):
    """The folder lacks what an exhibit needs."""


def _with_bars(table: pd.DataFrame) -> pd.DataFrame:
    reach = Z * table["mcse"]
    return table.assign(**{LOW: table["value"] - reach, HIGH: table["value"] + reach})


def _wilson(share: Any, count: Any) -> tuple[Any, Any]:
    """Wilson's interval for a share, which stays within 0 to 1 and has width even at 0 or 1."""
    centre = (count * share + Z**2 / 2) / (count + Z**2)
    reach = Z * np.sqrt(count * share * (1 - share) + Z**2 / 4) / (count + Z**2)
    return (centre - reach).clip(0, share), (centre + reach).clip(share, 1)


def _records(estimates: pd.DataFrame, replicates: int, estimands: list[str]) -> np.ndarray:
    """As the engine holds them: (replicates, estimands), with NaN where there is no answer."""
    records = np.full((replicates, len(estimands)), np.nan, _FIELDS)
    own = estimates[estimates["estimand"].isin(estimands)]
    at = own["replicate"].to_numpy(), pd.Index(estimands).get_indexer(own["estimand"])
    for name, _ in _FIELDS:
        records[name][at] = own[name]
    return records


class Source:
    def __init__(self, results: StudyResults) -> None:
        self.results, self.keys = results, results.keys
        self.replicates: int = results.manifest["study"]["replicates"]
        self.ids = [*self.keys, "method", "estimand"]

    def _as_text(self, table: pd.DataFrame) -> pd.DataFrame:
        columns = {}
        for key in self.keys:
            codes, values = pd.factorize(table[key], use_na_sentinel=False)
            columns[key] = pd.array([grid_text(each) for each in values.tolist()], "str")[codes]
        return table.assign(**columns)

    def _estimated(self, table: pd.DataFrame, summary: pd.DataFrame) -> np.ndarray:
        """For each row, the number of replicates with an estimate."""
        failed = summary.loc[summary["measure"] == "failure_rate", [*self.ids, "value"]]
        rates = table[self.ids].merge(failed, "left")["value"].fillna(0).to_numpy()
        return np.maximum(self.replicates * (1 - rates), 1)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """With bars. A share's bar is Wilson's interval, for the count that its error implies."""
        table = _with_bars(self._as_text(self.results.summary))
        shares = table[table["measure"].isin(SHARES)]
        share, of_estimates = shares["value"], shares["measure"].isin(SHARES_OF_ESTIMATES)
        counted = np.where(of_estimates, self._estimated(shares, table), self.replicates)
        count = (share * (1 - share) / shares["mcse"] ** 2).where(shares["mcse"] > 0, counted)
        table.loc[shares.index, LOW], table.loc[shares.index, HIGH] = _wilson(share, count)
        return table

    @cached_property
    def distributions(self) -> pd.DataFrame:
        """The quantiles of the estimates, with the median as `value` and bars for it."""
        table = self._as_text(self.results.table("distributions"))
        spread = (table["q75"] - table["q25"]) / np.sqrt(self._estimated(table, self.summary))
        mcse = _MEDIAN_ERROR / Z * spread
        return _with_bars(table.assign(measure="estimate", value=table["median"], mcse=mcse))

    @cached_property
    def zipped(self) -> pd.DataFrame:
        return self._as_text(self.results.table("zip"))

    def _replicates(self, rows: pd.DataFrame, also: list[str]) -> Iterator[tuple[Json, Any]]:
        """Each of the rows' ids, with the estimates of its cell."""
        methods = [*rows["method"].unique(), *also]
        estimates = self._as_text(self.results.estimates(method=methods))
        for ids in rows[self.ids].drop_duplicates().to_dict("records"):
            cell = estimates
            for key in self.keys:
                cell = cell[cell[key] == ids[key]]
            yield ids, cell

    def _require_replicates(self, need: str) -> None:
        if not (self.results.folder / ESTIMATES).exists():
            raise NotKept(
                f"needs {need}, which {self.results.folder} does not store; "
                "draw it from the run's own folder, which has estimates.parquet"
            )

    def intervals(self, rows: pd.DataFrame, make_do: bool) -> pd.DataFrame:
        """The rows, each repeated for every interval of its zip plot."""
        stored = rows.merge(self.zipped, "left")
        missing = stored["centile"].isna()
        if missing.any() and not make_do:
            self._require_replicates("the intervals of other cells or estimands")
            found = []
            for ids, cell in self._replicates(stored[missing], []):
                own = cell[
                    (cell["method"] == ids["method"]) & (cell["estimand"] == ids["estimand"])
                ]
                records = _records(own, self.replicates, [ids["estimand"]])[:, 0]
                found += [ids | row for row in reductions.zipped(records, own["truth"].iloc[0])]
            return rows.merge(pd.concat([self.zipped, pd.DataFrame(found)]))
        return stored[~missing]

    def differences(self, rows: pd.DataFrame, reference: str) -> pd.DataFrame:
        """Of the rows' measures: each method minus the reference, on the same samples."""
        rows = rows.loc[rows["method"] != reference, [*self.ids, "measure"]]
        table = self._as_text(self.results.table("differences"))
        if len(rows) and reference not in set(table["reference"]):
            self._require_replicates(f"paired differences from {reference}")
            found = []
            for ids, cell in self._replicates(rows, [reference]):
                truths = cell.groupby("estimand", sort=False)["truth"].first()
                truths = truths.iloc[groups_of([*truths.index], True).get(ids["estimand"], [])]
                own, theirs = (
                    _records(cell[cell["method"] == name], self.replicates, [*truths.index])
                    for name in (ids["method"], reference)
                )
                found += [ids | row for row in reductions.differences(own, theirs, truths.values)]
            table = pd.DataFrame(found)
        return _with_bars(rows.merge(table.astype({"value": float, "mcse": float})))
