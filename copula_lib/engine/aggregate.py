"""Gathers a study's cells into its result files, holding one cell's replicates at a time."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from copula_lib.engine.answers import ABSENT, FAILED, FIELDS, NOT_ESTIMABLE, STATUSES
from copula_lib.engine.batches import Fits, fits_reader
from copula_lib.engine.folder import ESTIMATES, FITS
from copula_lib.engine.loading import load_function
from copula_lib.engine.manifest import FORMAT_VERSION
from copula_lib.engine.summary import COLUMNS, cell_rows
from copula_lib.engine.values import Json, kinds_of
from copula_lib.tables.writing import write_csv

_ROW_GROUP = 100_000  # rows of estimates that are held before they are written
_FOCAL_N = 100  # the sample size whose intervals are kept for zip plots
_MOST_ZIPPED = 24  # cells; more than one figure could show


def _label_table(labels: Sequence[Json]) -> pd.DataFrame:
    """A key whose values are of several kinds is text throughout."""
    table = pd.DataFrame(labels, dtype=object)
    for key, values in table.items():
        if len(kinds_of(values.dropna())) > 1:
            table[key] = values.map(str, na_action="ignore")
    return table.infer_objects()


def _zipped_cells(labels: pd.DataFrame, same_draws: Sequence[str]) -> set[int]:
    """The cells kept for zip plots: n nearest `_FOCAL_N`, and each `same_draws` key's first."""
    for key in same_draws:
        labels = labels[pd.factorize(labels[key], use_na_sentinel=False)[0] == 0]
    if "n" in labels and labels["n"].dtype.kind in "if" and (labels["n"] > 0).all():
        nearest = min(labels["n"].unique(), key=lambda n: (abs(math.log(n / _FOCAL_N)), n))
        labels = labels[labels["n"] == nearest]
    return set(labels.index[:_MOST_ZIPPED])


class _Estimates:
    """Writes estimates.parquet a row group at a time."""

    def __init__(self, path: Path, labels: pd.DataFrame) -> None:
        self.path, self.labels = path, pa.Table.from_pandas(labels)
        self.held, self.rows = list[tuple[int, str, Fits]](), 0
        self.writer: Any = None

    def add(self, cell: int, method: str, fits: Fits) -> None:
        self.held.append((cell, method, fits))
        self.rows += fits.records.size
        if self.rows >= _ROW_GROUP:
            self.flush()

    def _columns(self) -> Iterator[dict[str, Any]]:
        for cell, method, fits in self.held:
            count, width = fits.records.shape
            messages = np.full(count, "", object)
            messages[list(fits.messages)] = list(fits.messages.values())
            records = fits.records.ravel()
            yield {
                "method": np.full(len(records), method, object),
                "estimand": np.tile(np.array(list(fits.truth), object), count),
                "cell": np.full(len(records), cell),
                "replicate": np.arange(count).repeat(width),
                "truth": np.tile(list(fits.truth.values()), count),
                **{name: records[name] for name in (*FIELDS, "seconds", "status")},
                "message": np.where(records["status"] == FAILED, messages.repeat(width), ""),
            }

    def flush(self) -> None:
        if not self.held:
            return
        parts = list(self._columns())
        own = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        answered = own["status"] != ABSENT
        columns = {name: pa.array(each[answered], from_pandas=True) for name, each in own.items()}
        columns["status"] = pa.array(STATUSES).take(columns["status"])
        labels = {
            name: self.labels[name].take(columns["cell"]) for name in self.labels.column_names
        }
        table = pa.table(labels | columns, metadata={"format_version": str(FORMAT_VERSION)})
        self.writer = self.writer or parquet.ParquetWriter(self.path, table.schema)
        self.writer.write_table(table)
        self.held, self.rows = [], 0

    def close(self) -> None:
        self.flush()
        self.writer.close()


def _refuse_total_failure(job: Json, folder: Path, method: str, failures: Sequence[Json]) -> None:
    """Raise, and delete the method's batches: the cause may be outside the code, and mendable."""
    first = next(row for row in failures if row["method"] == method)
    for batch in {part[0] for fits in job["fits"] for part in fits.get(method, ())}:
        (folder / FITS / batch).unlink(missing_ok=True)
    raise ValueError(
        f"method {method} failed on every replicate: {first['message']}\n"
        f"See it fail with: copula-lib replay {shlex.quote(str(folder))} --method {method} "
        f"--cell {first['cell']} --replicate {first['replicate']}"
    )


def aggregate(job: Json, folder: Path, output: Path) -> Mapping[str, str]:
    """Write the result tables to `output`. Returns the versions of R's packages that were used."""
    study, labels = job["study"], _label_table(job["labels"])
    users = {each["name"]: load_function(each["function"]) for each in study["measures"]}
    first, zipped = study["methods"][0]["name"], _zipped_cells(labels, study["same_draws"])
    rows: dict[str, list[Json]] = defaultdict(list)
    attempted, failed = Counter[str](), Counter[str]()
    with (
        fits_reader(folder / FITS) as (read, versions),
        np.errstate(over="ignore", invalid="ignore"),
    ):
        estimates = _Estimates(output / ESTIMATES, labels)
        for cell, parts in enumerate(job["fits"]):
            fits = {method: read(own) for method, own in parts.items()}
            for method, own in fits.items():
                estimates.add(cell, method, own)
                status = own.records["status"]
                attempted[method] += int(((status != NOT_ESTIMABLE) & (status != ABSENT)).sum())
                failed[method] += int((status == FAILED).sum())
            for name, method, own_rows in cell_rows(
                fits, first, study["each_estimand"], users, cell in zipped
            ):
                rows[name] += [row | {"method": method, "cell": cell} for row in own_rows]
        estimates.close()
    for method, count in attempted.items():
        if count and failed[method] == count:
            _refuse_total_failure(job, folder, method, rows["failures"])
    for name, own_columns in COLUMNS.items():
        columns = dict.fromkeys(["cell", "method", *own_columns])
        table = pd.DataFrame(rows[name], columns=list(columns))
        keys = labels.take(table["cell"].to_numpy(int)).reset_index(drop=True)
        # Grid values keep all their digits, whatever the numbers beside them are rounded to.
        keys = keys.map(
            lambda value: f"{value:.15g}" if isinstance(value, float) else value, "ignore"
        )
        table = pd.concat([keys, table[["method", *own_columns]]], axis=1)
        # The other tables are only drawn, and few digits keep them small enough to publish.
        write_csv(table, output / f"{name}.csv", "%.12g" if name == "summary" else "%.5g")
    return versions
