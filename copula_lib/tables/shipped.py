"""Where the data sets that ship with the package lie; data/README.md gives their credit."""

from pathlib import Path

DATASETS = {
    "gss1994": Path(__file__).parent / "data/gss1994.csv",
    "blood_pressure": Path(__file__).parent / "data/nhanes2017_blood_pressure.csv",
}
