"""The tables and figures that a command writes to its folder."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from copula_lib.cli.terminal import Output, note
from copula_lib.tables.writing import write_csv, write_latex

POSTERIOR = "posterior.zip"


def file_names(tables: Iterable[str], figures: Iterable[str]) -> list[str]:
    names = [f"{name}.{suffix}" for name in tables for suffix in ("csv", "tex")]
    return names + [f"{name}.{suffix}" for name in figures for suffix in ("pdf", "png")]


def write_files(
    output: Output, tables: Mapping[str, pd.DataFrame], figures: Mapping[str, Any]
) -> None:
    """`figures` maps functions of the plots package to their arguments."""
    from copula_lib import plots

    assert output.folder
    for name, table in tables.items():
        write_csv(table, output.folder / f"{name}.csv")
        write_latex(table, output.folder / f"{name}.tex")
    for name, arguments in figures.items():
        figure = getattr(plots, name)(*arguments)
        plots.save(figure, [output.folder / file for file in file_names((), [name])])
    note(f"Wrote the tables and figures to {output.folder}.")
