"""What a command reads, says on standard error, prints, and writes to its folder."""

import secrets
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from copula_lib.ranks.columns import as_column
from copula_lib.tables.reading import read_table
from copula_lib.tables.writing import csv_text


def note(text: str) -> None:
    print(text, file=sys.stderr)


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbelow(10**9)
        note(f"Repeat this run with --seed {seed}.")
    return seed


def read(file: Path, columns: Sequence[str] | None, options: dict[str, Any]) -> pd.DataFrame:
    """Read the table, and say how each column was taken."""
    table = read_table(file, columns, **options)
    lines = [f"Read {len(table):,} rows from {file.name}:"]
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
            if path.exists() and self.source and path.samefile(self.source):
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
