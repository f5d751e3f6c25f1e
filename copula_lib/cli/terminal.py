"""What a command reads, says on standard error, prints, and writes to its folder."""

import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from copula_lib.cli.options import format_options, request_options
from copula_lib.ranks.columns import as_column
from copula_lib.tables.assembly import Request, as_they_stand, held, typed_table
from copula_lib.tables.cells import MEND, parse_text
from copula_lib.tables.formats import opened, shown_name
from copula_lib.tables.text import CellError
from copula_lib.tables.writing import csv_text


def note(text: str) -> None:
    print(text, file=sys.stderr)


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbelow(10**9)
        note(f"Repeat this run with --seed {seed}.")
    return seed


def _described(table: pd.DataFrame, file: Path) -> pd.DataFrame:
    """Say how each column was taken."""
    lines = [f"Read {len(table):,} rows from {shown_name(file)}:"]
    for name, series in table.items():
        column, gaps = as_column(series, name), series.isna().sum()
        if column.labels or gaps == len(series):
            kind = f"levels {column.coding or 'none'}"
        else:
            low, high = (
                f"{end:g}" if series.dtype.kind in "fiu" else end
                for end in (series.dropna().min(), series.dropna().max())
            )
            kind = f"values from {low} to {high}"
        lines.append(f"  {name}: {kind}; {gaps:,} missing")
    note("\n".join(lines))
    return table


def read(file: Path, columns: Sequence[str] | None, given: dict[str, Any]) -> pd.DataFrame:
    """The table that a command's parameters ask for."""
    with opened(file, **format_options(given)) as grid:
        table = typed_table(grid, Request(columns, **request_options(given)))
    return _described(table, file)


def read_with_copy(
    file: Path, columns: Sequence[str] | None, given: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """That table, and all the file's cells as they stand, from one pass over the file."""
    with opened(file, **format_options(given)) as grid:
        grid = held(grid)
        table = typed_table(grid, Request(columns, **request_options(given)))
        whole = as_they_stand(grid, range(len(grid.names)))
    return _described(table, file), whole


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
