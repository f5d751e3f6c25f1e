"""The data sets that ship with the package; data/README.md gives their credit."""

from pathlib import Path

import pandas as pd

from copula_lib.numerics.checks import check_choice
from copula_lib.tables.reading import read_table

DATASETS = {
    "gss1994": Path(__file__).parent / "data/gss1994.csv",
    "blood_pressure": Path(__file__).parent / "data/nhanes2017_blood_pressure.csv",
}


def dataset(name: str) -> pd.DataFrame:
    """Hoff's survey, "gss1994", or NHANES "blood_pressure"."""
    check_choice("name", name, DATASETS)
    return read_table(DATASETS[name])
