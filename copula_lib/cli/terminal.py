"""What a command reads, says on standard error, prints, and writes to its folder."""

import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from copula_lib.cli.options import format_options, request_options, roles
from copula_lib.ranks.columns import as_column
from copula_lib.tables.assembly import TableOptions, as_they_stand, find_column, held, typed_table
from copula_lib.tables.cell_text import CellError
from copula_lib.tables.column_builder import MEND, parse_text
from copula_lib.tables.formats import opened, shown_name
from copula_lib.tables.writing import csv_text


def note(text: str) -> None:
    print(text, file=sys.stderr)


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbelow(10**9)
        note(f"Repeat this run with --seed {seed}.")
    return seed


def _description(series: pd.Series, needs_order: bool) -> str:
    if not needs_order and series.dtype.kind == "O" and not getattr(series.dtype, "ordered", False):
        return f"labels with no order ({series.nunique():,})"
    column = as_column(series, series.name)
    if column.labels or column.gaps == len(series):
        return f"levels {column.coding or 'none'}"
    low, high = (
        f"{end:g}" if series.dtype.kind in "fiu" else end
        for end in (series.dropna().min(), series.dropna().max())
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
    with opened(file, **format_options(given)) as grid:
        table = typed_table(grid, _options(grid.names, columns, given))
    covariates = [find_column(name, table) for name in covariates]
    return _described(table, file, covariates + _with_a_role(table, given))


def read_with_copy(
    file: Path, columns: Sequence[str] | None, given: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """That table, and all the file's cells as they stand, from one pass over the file."""
    with opened(file, **format_options(given)) as grid:
        grid = held(grid)
        table = typed_table(grid, _options(grid.names, columns, given))
        whole = as_they_stand(grid, range(len(grid.names)))
    return _described(table, file, _with_a_role(table, given)), whole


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


@dataclass(frozen=True)
class Output:
    form: str
    folder: Path | None
    force: bool
    source: Path | None = None

    def claim(self, names: Iterable[str]) -> None:
        """Refuse, before any long work, to overwrite a file unasked, or the input at all."""
        if self.folder is None:
            return
        for path in (self.folder / name for name in names):
            if (
                path.exists()
                and self.source
                and self.source.exists()
                and path.samefile(self.source)
            ):
                raise ValueError(f"{path} is the input file; choose another --out")
            if path.exists() and not self.force:
                raise ValueError(f"{path} exists; choose another --out, or add --force")
        self.folder.mkdir(parents=True, exist_ok=True)

    def note_strays(self, names: Iterable[str]) -> None:
        """These are no part of this run's results, though they stand beside them."""
        if strays := [name for name in names if self.folder and (self.folder / name).exists()]:
            note(f"Left from an earlier run: {', '.join(strays)}.")

    def print(self, table: pd.DataFrame) -> None:
        if self.form == "csv":
            sys.stdout.write(csv_text(table))
        elif self.form == "json":
            print(
                table.to_json(
                    orient="records", double_precision=15, force_ascii=False, date_format="iso"
                )
            )
        else:
            sizes = {
                name: "{:.0f}".format
                for name in ("ess", "ess_tail")
                if name in table and "rhat" in table
            }
            print(table.to_string(index=False, float_format="{:.4f}".format, formatters=sizes))
