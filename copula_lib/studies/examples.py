"""Liseo's opening figure and the conditional analyses, as tables."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.conditional.fit import conditional_dependence
from copula_lib.margins.sampling import sample
from copula_lib.ranks.concordance import kendall
from copula_lib.ranks.levels import sort_levels
from copula_lib.tables.reading import read_table
from copula_lib.tables.shipped import DATASETS
from copula_lib.tables.writing import write_csv


def opening(folder: Path, seed: int, rho: float, n: int, margins: dict[str, Any]) -> None:
    """One normal-copula sample through each labelled pair of margins."""
    tables = []
    for label, pair in margins.items():
        x, y = sample("normal", n, rho=rho, margins=pair, seed=seed).T
        measures = {
            "pearson": np.corrcoef(x, y)[0, 1],
            "kendall": kendall(sort_levels(x), sort_levels(y)).mean(),
        }
        tables.append(pd.DataFrame({"margins": label, "x": x, "y": y, **measures}))
    write_csv(pd.concat(tables), folder / "opening.csv", "%.4g")


def analyse_example(
    folder: Path,
    seed: int,
    name: str,
    file: str,
    x: str,
    y: str,
    given: str,
    measure: str,
    methods: list[str],
    **reading: Any,
) -> None:
    """Each method's curve, with pointwise and simultaneous bands."""
    table = read_table(DATASETS.get(file, file), [x, y, given], **reading)
    first, second, covariate = (series for _, series in table.items())
    tables = []
    for method in methods:
        curve = conditional_dependence(first, second, covariate, measure, method, seed=seed)
        print(curve)
        bands = curve.bands().reset_index(names="at")
        tables.append(bands.assign(method=method, n=curve.n, dropped=curve.dropped))
    write_csv(pd.concat(tables), folder / "analyses" / f"{name}.csv", "%.6g")
