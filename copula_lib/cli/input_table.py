"""Reads the table that a command is given, and says how each column was taken."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from copula_lib.cli.options import format_options, request_options, roles
from copula_lib.cli.terminal import note
from copula_lib.ranks.columns import as_column
from copula_lib.tables.assembly import TableOptions, as_they_stand, find_column, held, typed_table
from copula_lib.tables.cell_text import CellError
from copula_lib.tables.column_builder import MEND, parse_text
from copula_lib.tables.formats import opened, shown_name


def _description(series: pd.Series, needs_order: bool) -> str:
    if not needs_order and series.dtype.kind == "O" and not getattr(series.dtype, "ordered", False):
        return f"labels with no order ({series.nunique():,})"
    column = as_column(series, series.name)
    if column.labels or column.gaps == len(series):
        return f"levels {column.coding or 'none'}"
    seen = series.dropna()
    low, high = (
        f"{end:g}" if series.dtype.kind in "fiu" else end for end in (seen.min(), seen.max())
    )
    return f"values from {low} to {high}"


def roles_in(table: Iterable[Any], given: dict[str, Any]) -> dict[str, list[str]]:
    """The columns that are not correlated, by the table's own spelling."""
    return {
        role: list(dict.fromkeys(find_column(name, table) for name in names))
        for role, names in roles(given).items()
    }


def _options(
    names: Sequence[str], columns: Sequence[str] | None, given: dict[str, Any]
) -> TableOptions:
    """The columns with a role are read too, whichever are chosen."""
    aside, options = _with_a_role(names, given), request_options(given)
    for name in {find_column(name, names) for name in options["exclude"]} & set(aside):
        raise ValueError(f"column {name!r} is both used and excluded")
    if columns is not None:
        columns = [find_column(name, names) for name in columns]
        columns += [name for name in dict.fromkeys(aside) if name not in columns]
    return TableOptions(columns, **options)


def _with_a_role(table: Iterable[Any], given: dict[str, Any]) -> list[str]:
    return [name for names in roles_in(table, given).values() for name in names]


def _described(table: pd.DataFrame, file: Path, needing_no_order: Sequence[str]) -> pd.DataFrame:
    """Say how each column was taken."""
    lines = [
        f"  {name}: {_description(series, name not in needing_no_order)}; "
        f"{series.isna().sum():,} missing"
        for name, series in table.items()
    ]
    note("\n".join([f"Read {len(table):,} rows from {shown_name(file)}:", *lines]))
    return table


def read(
    file: Path, columns: Sequence[str] | None, given: dict[str, Any], covariates: Sequence[str] = ()
) -> pd.DataFrame:
    """The table that a command's parameters ask for. A curve's `covariates` need no order."""
    with opened(file, **format_options(given)) as contents:
        table, _ = typed_table(contents, _options(contents.names, columns, given))
    covariates = [find_column(name, table) for name in covariates]
    return _described(table, file, covariates + _with_a_role(table, given))


class TableAndCells(NamedTuple):
    table: pd.DataFrame  # the chosen columns, typed
    cells: pd.DataFrame  # every column, as it stands in the file
    decimal_mark: str | None


def read_with_copy(
    file: Path, columns: Sequence[str] | None, given: dict[str, Any]
) -> TableAndCells:
    """As `read`, with the file's own cells from the same pass over it."""
    with opened(file, **format_options(given)) as contents:
        contents = held(contents)
        table, mark = typed_table(contents, _options(contents.names, columns, given))
        cells = as_they_stand(contents, range(len(contents.names)))
    return TableAndCells(_described(table, file, _with_a_role(table, given)), cells, mark)


def points_of(covariate: pd.Series, at: Sequence[str], date_order: str | None) -> list[Any]:
    """The values of --at, read like a file's cells."""
    if not at or covariate.dtype.kind not in "fiubMm":
        return list(at)
    kind = covariate.dtype.kind if covariate.dtype.kind in "Mm" else "f"
    try:
        return parse_text(pa.array(at), ".", date_order, kind).tolist()
    except CellError as error:
        cause = str(error).removesuffix(f"; {MEND}")
        raise ValueError(f"--at: {at[error.at]!r} {cause}") from None
