"""What `impute` and `pool` do."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import copula_lib as cl
from copula_lib.cli.exports import POSTERIOR, file_names, write_files
from copula_lib.cli.fitting import fitted_posterior
from copula_lib.cli.input_table import TableAndCells
from copula_lib.cli.terminal import Output, chosen_seed, note
from copula_lib.numerics.checks import check_count
from copula_lib.tables.numbers import whole_if_possible
from copula_lib.tables.writing import write_csv

_MOST_TABLES = 100_000  # each may become a file, whose name is checked before the fit


def _gaps_filled(cells: pd.Series, read: pd.Series, filled: pd.Series) -> pd.Series:
    """The file's `cells`, where each gap in `read` is written like a cell of its `filled` value."""
    gaps = read.isna().to_numpy()
    donors = np.flatnonzero(~gaps & ~read.duplicated().to_numpy())
    source = np.arange(len(cells))
    source[gaps] = donors[pd.Index(read.iloc[donors]).get_indexer(filled[gaps])]
    return cells.take(source).reset_index(drop=True)


def _as_values(series: pd.Series) -> Any:
    return (whole_if_possible(series) if series.dtype.kind == "f" else series).array


def _completed(read: TableAndCells, filled: pd.DataFrame, as_json: bool) -> pd.DataFrame:
    """The file's cells, with the model's columns `filled`."""
    completed = read.cells.copy()
    for name, series in read.table.items():
        if read.decimal_mark == "," and series.dtype.kind in "fi":  # our CSV has decimal points
            completed[name] = _as_values(filled.get(name, series))
        elif name in filled and as_json:  # where a number is not text
            completed[name] = _as_values(filled[name])
        elif name in filled:
            completed[name] = _gaps_filled(read.cells[name], series, filled[name])
    return completed


def impute(read: TableAndCells, m: int, output: Output, seed: int | None, **model: Any) -> None:
    check_count("the number of tables", m, most=_MOST_TABLES)
    names = [f"imputed_{k + 1}.csv" for k in range(m)]
    output.claim([*names, POSTERIOR])
    earlier = output.folder.glob("imputed_*.csv") if output.folder else ()
    output.note_strays(sorted({path.name for path in earlier} - set(names)))
    seed = chosen_seed(seed)
    posterior = fitted_posterior(read.table, seed, **model)
    as_json = output.form == "json" and not output.folder
    completed = [
        _completed(read, filled[posterior.names], as_json)
        for filled in posterior.impute(m, seed=seed + 1)
    ]
    note(f"Filled {posterior.data.isna().sum().sum():,} gaps, {m} times.")
    if ordered := [str(each.name) for each in posterior.coded if len(each.labels or ()) > 2]:
        note(f"A CSV keeps no order, so read these with --order for {', '.join(ordered)}.")
    if output.folder:
        for name, each in zip(names, completed, strict=True):
            write_csv(each, output.folder / name)
        cl.save_posterior(posterior, output.folder / POSTERIOR)
        note(f"Wrote the tables and the posterior to {output.folder}.")
        return
    label = "imputation" + "_" * ("imputation" in read.cells)
    output.print(pd.concat(completed, keys=range(1, m + 1), names=[label]).reset_index(level=0))


def pool(files: Sequence[Path], df: float | None, level: float, output: Output) -> None:
    if len({file.resolve() for file in files}) < len(files):
        raise ValueError("a file is named twice")
    output.claim(file_names(["pooled"], []))
    tables = []
    for file in files:
        try:
            tables.append(cl.read_table(file, unordered=["estimand"]))
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    pooled = cl.pool(tables, df=df)
    note("\n".join([f"Pooled {len(tables):,} results.", *pooled.notes()]))
    table = pooled.tidy(level).join(pooled.table[["df", "fmi"]], on="estimand")
    if output.folder:
        write_files(output, {"pooled": table}, {})
    output.print(table)
