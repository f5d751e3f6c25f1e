"""Tables for a paper, as CSV and LaTeX, from a target's result files."""

from pathlib import Path

import pandas as pd

from copula_lib.study.results import labelled
from copula_lib.tables.atomic import whole_folder
from copula_lib.tables.writing import read_result, write_csv, write_latex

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
_SURVEY = ("classical_regressions", "correlation", "regression", "partial_correlation")


def _with_error(value: float, mcse: float) -> str:
    if pd.isna(value):
        return "--"
    return f"{value:.3f}" if pd.isna(mcse) else f"{value:.3f} ({mcse:.3f})"


def _write_study(summary: pd.DataFrame, output: Path) -> None:
    """For each measure, a row for each cell and, for each method, the value and its MCSE."""
    keys = list(summary.columns[: summary.columns.get_loc("method")])
    for measure, rows in summary[summary["measure"].isin(_SHOWN)].groupby("measure"):
        name, factor = ("ise_x1000", 1000) if measure == "ise" else (measure, 1)
        cells = rows[keys].drop_duplicates().reset_index(drop=True)
        numbers, texts = [cells], [cells]
        for label, own in rows.groupby("label"):
            values = factor * own[["value", "mcse"]].to_numpy()
            numbers.append(pd.DataFrame(values, columns=[label, f"{label} (MCSE)"]))
            texts.append(pd.DataFrame({label: [_with_error(*pair) for pair in values]}))
        write_csv(pd.concat(numbers, axis=1), output / f"{name}.csv", "%.4g")
        write_latex(pd.concat(texts, axis=1), output / f"{name}.tex")


def write_tables(folder: Path, target: str, output: Path) -> None:
    with whole_folder(output) as partial:
        if target != "survey":
            _write_study(labelled(folder, target, "summary"), partial)
            return
        for name in _SURVEY:
            table = read_result(folder / f"{name}.csv")
            table = table.drop(columns=["ess", "ess_tail"], errors="ignore")
            write_csv(table, partial / f"{name}.csv")
            write_latex(table, partial / f"{name}.tex")
