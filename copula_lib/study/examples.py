"""Liseo's opening figure and the conditional analyses, as tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.conditional.fit import conditional_dependence
from copula_lib.margins.sampling import sample
from copula_lib.ranks.concordance import kendall
from copula_lib.ranks.levels import sort_levels
from copula_lib.tables.reading import read_table
from copula_lib.tables.writing import write_csv

_READER_OPTIONS = (
    "order",
    "missing",
    "decimal",
    "date_order",
    "sheet",
    "header_row",
    "skip_rows",
    "separator",
    "encoding",
)


def opening(output: Path, seed: int, rho: float, n: int, margins: dict[str, Any]) -> None:
    """One normal-copula sample through each labelled pair of margins."""
    tables = []
    for label, pair in margins.items():
        x, y = sample("normal", n, rho=rho, margins=pair, seed=seed).T
        measures = {
            "pearson": np.corrcoef(x, y)[0, 1],
            "kendall": kendall(sort_levels(x), sort_levels(y)).mean(),
        }
        tables.append(pd.DataFrame({"margins": label, "x": x, "y": y, **measures}))
    write_csv(pd.concat(tables), output, "%.4g")


def analyse_example(output: Path, seed: int, path: Path, analysis: dict[str, Any]) -> None:
    """Each method's curve, with pointwise and simultaneous bands."""
    names = [analysis[key] for key in ("x", "y", "given")]
    table = read_table(path, names, **{key: analysis[key] for key in _READER_OPTIONS})
    x, y, given = (series for _, series in table.items())
    tables = []
    for method in analysis["methods"]:
        curve = conditional_dependence(x, y, given, analysis["measure"], method, seed=seed)
        print(curve)
        bands = curve.bands().reset_index(names="at")
        tables.append(bands.assign(method=method, n=curve.n, dropped=curve.dropped))
    write_csv(pd.concat(tables), output, "%.6g")


def drop_unlisted(folder: Path, listed: Iterable[Path]) -> None:
    """Remove the curves of analyses that have left the config, so that none is published."""
    for path in set(folder.glob("*.csv")) - {folder / each.name for each in listed}:
        path.unlink()
