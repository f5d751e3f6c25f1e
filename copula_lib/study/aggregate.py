"""Gathers a study's cells into its result files, holding one cell's replicates at a time."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from copula_lib.study.manifest import FORMAT_VERSION
from copula_lib.study.store import Json, Store
from copula_lib.tables.atomic import whole_file
from copula_lib.tables.writing import write_csv

_ROW_GROUP = 100_000
_FOCAL_N = 100
_OWN_COLUMNS = {
    "summary": ["measure", "value", "mcse"],
    "failures": ["cell", "replicate", "count", "message"],
    "distributions": ["truth", "q025", "q25", "median", "q75", "q975"],
    "zip": ["centile", "truth", "lower", "upper"],
}


def _small_tables(plan: Json, store: Store, folder: Path) -> dict[str, pd.DataFrame]:
    cells, rows = plan["cells"], defaultdict[str, list[Json]](list)
    sizes = {cell["labels"]["n"] for cell in cells}
    # The zip plot shows one sample size, and the first margins.
    zipped = cells[0]["view"], min(sizes, key=lambda n: (abs(np.log(n / _FOCAL_N)), n))
    attempted, failed = Counter[str](), Counter[str]()
    with store.reader("measures") as read:
        for index, cell in enumerate(cells):
            for method, reduced in json.loads(next(read(cell["measures"]))[0]).items():
                attempted[method] += reduced["attempted"]
                failed[method] += reduced["failed"]
                labels = cell["labels"] | {"method": method, "cell": index}
                for name in _OWN_COLUMNS:
                    if name != "zip" or (cell["view"], labels["n"]) == zipped:
                        rows[name] += [labels | row for row in reduced.get(name, ())]
    for method, count in attempted.items():
        if count and failed[method] == count:
            first = next(row for row in rows["failures"] if row["method"] == method)
            # The cause may lie outside the code, so the next run must try again.
            for cell in cells:
                for stage, parts in (
                    ("fits", cell["fits"][method]),
                    ("measures", cell["measures"]),
                ):
                    for batch, *_ in parts:
                        store.output(stage, batch).unlink(missing_ok=True)
            raise ValueError(
                f"method {method} failed on every replicate: {first['message']}\n"
                f"See it fail with: copula-lib replay {shlex.quote(str(folder))} --method {method} "
                f"--cell {first['cell']} --replicate {first['replicate']}"
            )
    keys = [*cells[0]["labels"], "method"]
    return {
        name: pd.DataFrame(rows[name], columns=keys + own) for name, own in _OWN_COLUMNS.items()
    }


def _replicates(plan: Json, store: Store) -> Iterator[pa.Table]:
    with store.reader("fits") as read:
        for index, cell in enumerate(plan["cells"]):
            for method, parts in cell["fits"].items():
                for part, records in zip(parts, read(parts), strict=True):
                    labels = cell["labels"] | {"method": method, "cell": index}
                    columns = {
                        name: pa.repeat(value, len(records)) for name, value in labels.items()
                    }
                    columns["replicate"] = np.arange(*part[3:])
                    for name in records.dtype.names or ():
                        values = pa.array(np.ascontiguousarray(records[name]), from_pandas=True)
                        columns[name] = (
                            values.cast(pa.string()) if name in ("status", "message") else values
                        )
                    yield pa.table(columns, metadata={"format_version": str(FORMAT_VERSION)})


def aggregate(plan: Json, folder: Path) -> None:
    store = Store(folder / "work")
    tables = _small_tables(plan, store, folder)
    pieces = _replicates(plan, store)
    held = [next(pieces)]
    with (
        whole_file(folder / "estimates.parquet") as partial,
        parquet.ParquetWriter(partial, held[0].schema) as writer,
    ):
        for piece in pieces:
            if sum(map(len, held)) >= _ROW_GROUP:
                writer.write_table(pa.concat_tables(held))
                held = []
            held.append(piece)
        writer.write_table(pa.concat_tables(held))
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv", "%.12g" if name == "summary" else "%.5g")
