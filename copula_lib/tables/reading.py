"""The one reader of users' files: CSV, TSV, xlsx, Parquet, Stata and SPSS."""

import csv
import logging
import os
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copula_lib.numerics.checks import check_choice
from copula_lib.ranks.inputs import no_such_column
from copula_lib.ranks.table import check_size
from copula_lib.tables import cells
from copula_lib.tables.grids import Grid, read_delimited, read_worksheet
from copula_lib.tables.shipped import DATASETS

MAX_FILE_BYTES = 2 * 10**9
_UNREAD = (".xls", ".ods", ".rds", ".rdata", ".sas7bdat", ".json", ".numbers", ".zip", ".gz")
_log = logging.getLogger("copula_lib")

Labels = dict[str, dict[Any, str]]


def find_column(name: Any, names: Iterable[str]) -> str:
    """The column of that name or, failing that, the only one that differs from it just in case."""
    wanted, names = unicodedata.normalize("NFC", str(name)).strip(), list(names)
    found = [each for each in names if each == wanted]
    found = found or [each for each in names if each.casefold() == wanted.casefold()]
    if len(found) != 1:
        raise no_such_column(name, names)
    return found[0]


def _read_typed(path: Path) -> tuple[pd.DataFrame, Labels]:
    """A format that stores types, and its value labels. The size is checked before the cells."""
    if path.suffix.lower() == ".parquet":
        from pyarrow import parquet

        metadata = parquet.read_metadata(path)
        check_size(metadata.num_rows, metadata.num_columns)
        return pd.read_parquet(path).rename(columns=str), {}
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        metadata = read(path, metadataonly=True)[1]
        check_size(metadata.number_rows or 0, metadata.number_columns or 0)
        return read(path)[0], metadata.variable_value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(f"not a readable Stata or SPSS file ({error})") from None


def _listed(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def _numbers(codes: Iterable[str]) -> list[float]:
    found = []
    for code in codes:
        with suppress(ValueError):
            found.append(float(code.replace(",", ".")))
    return found


def _labelled(series: pd.Series, labels: Mapping[Any, str], codes: Collection[str]) -> pd.Series:
    """Value labels in their coded order, if they name every value; else the codes themselves."""
    series = series.mask(series.isin([code for code, label in labels.items() if label in codes]))
    present = sorted(series.dropna().unique())
    names = [labels.get(code) for code in present]
    if None not in names and len(set(names)) == len(names):
        return series.map(labels).astype(pd.CategoricalDtype(names, ordered=True))
    shown = ", ".join(f"{code:g} = {labels[code]}" for code in present if code in labels)
    _log.info(
        "Kept the codes of %s, as not all have a label of their own (%s).", series.name, shown
    )
    return series


def _ordered(series: pd.Series, levels: Sequence[Any], rows: Any) -> pd.Series:
    if isinstance(levels, set | frozenset | str):
        raise ValueError(f"the order of column {series.name!r} must be a list, lowest first")
    names = cells.clean(pa.array(map(str, levels))).to_pylist()
    if len(set(names)) < len(names):
        raise ValueError(f"the order of column {series.name!r} names a level twice")
    text = (
        series.map(lambda x: f"{x:.15g}", na_action="ignore")
        if series.dtype.kind in "fiu"
        else series.astype("str")
    )
    text = text.where(text.isin(names), text.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True))
    for at in np.flatnonzero(series.notna() & ~text.isin(names))[:1]:
        raise ValueError(
            f"row {rows[at]}, column {series.name!r}: {text[at]!r} is not in its stated order"
        )
    return text.astype(pd.CategoricalDtype(names, ordered=True))


def _load(
    path: Path, sheet: str | None, header_row: int | None, encoding: str
) -> tuple[Grid, pd.DataFrame, Labels]:
    """The text columns; and the whole table, in which those are yet to be typed."""
    suffix = path.suffix.lower()
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    if suffix in _UNREAD:
        raise ValueError(f"{suffix} files are not read; save it as CSV, xlsx, Parquet, dta or sav")
    if suffix in (".parquet", ".dta", ".sav", ".zsav"):
        frame, labels = _read_typed(path)
        text = {
            name: cells.clean(pa.array(series.fillna("").tolist(), pa.string()))
            for name, series in frame.items()
            if pd.api.types.infer_dtype(series) == "string"
        }
        return Grid(text, np.arange(1, len(frame) + 1)), frame, labels
    is_workbook = suffix in (".xlsx", ".xlsm")
    grid = (
        read_worksheet(path, sheet, header_row)
        if is_workbook
        else read_delimited(path, encoding, header_row)
    )
    frame = pa.table(grid.columns).to_pandas()
    return grid, frame if grid.row_names is None else frame.set_axis(grid.row_names.to_pandas()), {}


def _read(
    grid: Grid,
    frame: pd.DataFrame,
    labels: Labels,
    chosen: Sequence[str],
    missing: Mapping[Any, Collection[Any]],
    order: Mapping[str, Sequence[Any]],
    decimal: str | None,
) -> dict[str, pd.Series]:
    codes = {
        name: [
            str(code) for code in (*_listed(missing.get(None, ())), *_listed(missing.get(name, ())))
        ]
        for name in chosen
    }
    text = {
        name: cells.without_codes(grid.columns[name], codes[name])
        for name in chosen
        if name in grid.columns
    }
    unordered = {name: column for name, column in text.items() if name not in order}
    mark = decimal or cells.decimal_mark(
        unordered, grid.rows, points_may_group=grid.separator == ";"
    )
    if mark == "," and not decimal:
        _log.info("Read commas as decimal marks.")
    result = {}
    for name in chosen:
        if name in unordered:
            series = cells.typed(name, text[name], grid.rows, mark, grouping=decimal is not None)
        else:
            series = text[name].to_pandas() if name in text else frame[name].reset_index(drop=True)
        if codes[name]:
            numbers = _numbers(codes[name])  # Stata stores 99.9 in single precision
            series = series.mask(
                series.isin([*codes[name], *numbers, *np.array(numbers, np.float32).tolist()])
            )
        series = series.rename(name)
        if name in labels and series.dtype.kind in "fiu":
            series = _labelled(series, labels[name], codes[name])
        result[name] = _ordered(series, order[name], grid.rows) if name in order else series
    return result


def read_table(
    path: str | os.PathLike[str],
    columns: Sequence[str] | None = None,
    *,
    exclude: Sequence[str] = (),
    order: Mapping[str, Sequence[Any]] | None = None,
    missing: Collection[Any] | Mapping[str | None, Collection[Any]] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    encoding: str = "utf-8",
    raw: bool = False,
) -> pd.DataFrame:
    """A table of numbers, text and ordered labels; docs/files.md gives the rules.

    Parameters
    ----------
    columns, exclude : the columns to read, in this order, or to leave out.
    order : maps a column to its levels, lowest first.
    missing : codes for a gap, such as 99; or a mapping from columns (None for all) to codes.
    decimal : "." or ",", needed only where the file leaves it in doubt.
    raw : return every column untyped and unchecked, changed only in its decimal mark.
    """
    path = Path(path)
    if decimal is not None:
        check_choice("the decimal mark", decimal, (".", ","))
    try:
        grid, source, labels = _load(path, sheet, header_row, encoding)
        if raw:
            commas = grid.separator == ";" or decimal == ","
            return source.replace(r"^([-+]?\d+),(\d+)$", r"\1.\2", regex=True) if commas else source
        left_out = {find_column(name, source) for name in _listed(exclude)}
        chosen = [
            find_column(name, source) for name in _listed(source if columns is None else columns)
        ]
        if len(set(chosen)) < len(chosen):
            raise ValueError(f"a column is named twice in {', '.join(chosen)}")
        by_column = missing if isinstance(missing, Mapping) else {None: missing}
        table = _read(
            grid,
            source,
            labels,
            [name for name in chosen if name not in left_out],
            {name and find_column(name, source): codes for name, codes in by_column.items()},
            {find_column(name, source): levels for name, levels in (order or {}).items()},
            decimal,
        )
    except UnicodeError:
        raise ValueError(
            f"{path.name} is not {encoding} text; save it as UTF-8, or state its encoding "
            "(--encoding), such as cp1252 or utf-16"
        ) from None
    except (ValueError, LookupError, csv.Error, zipfile.BadZipFile) as error:
        raise ValueError(f"{path.name}: {error}") from None
    return pd.DataFrame(table, index=range(len(source))).set_axis(source.index)


def dataset(name: str) -> pd.DataFrame:
    """A data set that ships with the package: Hoff's survey, "gss1994", or "blood_pressure"."""
    check_choice("name", name, DATASETS)
    return read_table(DATASETS[name])
