"""A small study with awkward labels, summarised by the engine itself."""

from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest

from copula_lib.engine.answers import RECORD
from copula_lib.engine.batches import Fits
from copula_lib.engine.manifest import write_manifest
from copula_lib.engine.summary import cell_rows
from copula_lib.tables.writing import write_csv
from tests.paper.helpers import LABELS, NOISES, REPLICATES, SIZES


def fitted(rng, n, k):
    """Method k is biased by k / 50. The last one's intervals are so wide that they always cover."""
    records = np.zeros((REPLICATES, 1), RECORD)
    records["estimate"] = 0.5 + k / 50 + rng.standard_normal(records.shape) / np.sqrt(n)
    reach = 2 if k == len(LABELS) - 1 else 1.96 / np.sqrt(n)
    records["lower"], records["upper"] = records["estimate"] - reach, records["estimate"] + reach
    return Fits(records=records, messages={}, truth={"θ": 0.5})


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("toy"), np.random.default_rng(1)
    tables, estimates = defaultdict(list), []
    for noise, n in product(NOISES, SIZES):
        cell = {"p": 4, "noise": noise, "n": n}
        fits = {name: fitted(rng, n, k) for k, name in enumerate(LABELS)}
        for table, method, rows in cell_rows(fits, "m0", True, {}, zipped=n == 100):
            tables[table] += [cell | {"method": method} | row for row in rows]
        for name, own in fits.items():
            ids = cell | {"method": name, "estimand": "θ", "truth": 0.5}
            estimates.append(
                pd.DataFrame(own.records[:, 0]).reset_index(names="replicate").assign(**ids)
            )
    for name in ("summary", "distributions", "zip", "differences"):
        write_csv(pd.DataFrame(tables[name]), folder / f"{name}.csv")
    pd.concat(estimates).to_parquet(folder / "estimates.parquet", index=False)
    study = {
        "keys": list(cell),
        "replicates": REPLICATES,
        "methods": [{"name": name, "label": label} for name, label in LABELS.items()],
        "description": "Normal <b>estimates</b>.",
    }
    write_manifest(folder / "manifest.json", name="toy", study=study, config={"seed": 1})
    return folder
