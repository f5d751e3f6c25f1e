"""Reads a study's result tables back."""

from pathlib import Path

import pandas as pd

from copula_lib.study.manifest import read_manifest
from copula_lib.tables.writing import read_result


def labelled(folder: Path, target: str, name: str) -> pd.DataFrame:
    """A study's table with its methods' labels, as an ordered categorical `label`."""
    labels = {
        each["name"]: each["label"] for each in read_manifest(folder)["config"][target]["methods"]
    }
    table = read_result(folder / f"{name}.csv", text=["method"])
    return table.assign(
        label=pd.Categorical(table["method"].map(labels), list(labels.values()), ordered=True)
    )
