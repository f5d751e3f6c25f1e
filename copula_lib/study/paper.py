"""Tables for a paper, from a target's result files; and the published copy of those files."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from copula_lib.study.manifest import read_manifest
from copula_lib.tables.atomic import whole_folder
from copula_lib.tables.writing import read_result, write_csv, write_latex

Tables = Iterator[tuple[str, pd.DataFrame]]
_SHOWN = (
    "bias",
    "empirical_se",
    "rmse",
    "coverage",
    "interval_length",
    "failure_rate",
    "ise",
    "band_width",
)
_NOT_PUBLISHED = shutil.ignore_patterns(".*", "work", "estimates.parquet", "posterior.zip")


def labelled(folder: Path, target: str, name: str) -> pd.DataFrame:
    """A study's table with its methods' labels, as an ordered categorical `label`."""
    labels = {
        each["name"]: each["label"] for each in read_manifest(folder)["config"][target]["methods"]
    }
    table = read_result(folder / f"{name}.csv", text=["method"])
    return table.assign(
        label=pd.Categorical(table["method"].map(labels), list(labels.values()), ordered=True)
    )


def _with_error(value: float, mcse: float) -> str:
    if pd.isna(value):
        return "--"
    return f"{value:.3f}" if pd.isna(mcse) else f"{value:.3f} ({mcse:.3f})"


def _study_tables(folder: Path, target: str) -> Tables:
    """For each measure, a row for each cell and a column for each method: value (its MCSE)."""
    summary = labelled(folder, target, "summary")
    keys = list(summary.columns[: summary.columns.get_loc("method")])
    for measure, rows in summary[summary["measure"].isin(_SHOWN)].groupby("measure"):
        factor = 1000 if measure == "ise" else 1
        cells = pd.Series(
            map(_with_error, factor * rows["value"], factor * rows["mcse"]), rows.index
        )
        by_method = {label: own.to_numpy() for label, own in cells.groupby(rows["label"])}
        table = pd.concat(
            [rows[keys].drop_duplicates().reset_index(drop=True), pd.DataFrame(by_method)], axis=1
        )
        yield "ise_x1000" if measure == "ise" else str(measure), table


def _tables(folder: Path, target: str) -> Tables:
    if target == "survey":
        for name in ("classical_regressions", "correlation", "regression", "partial_correlation"):
            yield (
                name,
                read_result(folder / f"{name}.csv").drop(
                    columns=["ess", "ess_tail"], errors="ignore"
                ),
            )
    else:
        yield from _study_tables(folder, target)


def write_tables(folder: Path, target: str, output: Path) -> None:
    with whole_folder(output) as partial:
        for name, table in _tables(folder, target):
            write_csv(table, partial / f"{name}.csv")
            write_latex(table, partial / f"{name}.tex")


def publish(source: Path, destination: Path) -> None:
    """Copy a target's folder, without the replicates, over its published copy."""
    read_manifest(source)
    if destination.exists():
        read_manifest(destination)  # so that no other kind of folder is ever replaced
    if destination.resolve() == source.resolve():
        raise ValueError("`published` and `results` must be different folders")
    with whole_folder(destination) as partial:
        shutil.copytree(source, partial, ignore=_NOT_PUBLISHED, dirs_exist_ok=True)
