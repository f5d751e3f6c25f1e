"""What a command says on standard error, prints, and writes to its folder."""

import secrets
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from copula_lib.tables.writing import csv_text


def note(text: str) -> None:
    print(text, file=sys.stderr)


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbelow(10**9)
        note(f"Repeat this run with --seed {seed}.")
    return seed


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
            if not path.exists():
                continue
            if self.source and self.source.exists() and path.samefile(self.source):
                raise ValueError(f"{path} is the input file; choose another --out")
            if not self.force:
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
            sizes = {  # a posterior's effective sizes need no decimals
                name: "{:.0f}".format
                for name in ("ess", "ess_tail")
                if name in table and "rhat" in table
            }
            print(table.to_string(index=False, float_format="{:.4f}".format, formatters=sizes))
