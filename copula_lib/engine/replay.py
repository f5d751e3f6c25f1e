"""Runs one method on one replicate again, with its exceptions let through."""

import faulthandler
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from copula_lib.engine.answers import FIELDS, STATUSES
from copula_lib.engine.folder import RECIPES
from copula_lib.engine.loading import load_method, shun_caches
from copula_lib.engine.r_bridge import RCrashError, RError, name_in_r
from copula_lib.engine.replicates import Replicates
from copula_lib.engine.values import Json
from copula_lib.numerics.checks import check_choice, check_count
from copula_lib.tables.atomic import whole_file
from copula_lib.tables.writing import write_csv


class MethodError(Exception):
    """The replayed method raised; the cause is chained."""


def _write_sample(sample: Any, path: Path) -> None:
    check_choice("the sample's file type", path.suffix, (".csv", ".parquet", ".npy"))
    if path.exists():
        raise ValueError(f"{path} exists; choose another name")
    if path.suffix == ".npy":
        with whole_file(path) as partial, partial.open("wb") as file:
            np.save(file, sample, allow_pickle=False)
        return
    table = pd.DataFrame(sample).rename(columns=name_in_r)
    if path.suffix == ".csv":
        write_csv(table, path)
    else:
        with whole_file(path) as partial:
            table.to_parquet(partial)


def replay(folder: Path, name: str, cell: int, replicate: int, sample_file: Path | None) -> Json:
    """The cell's values and what the method now gives, with the sample and stream of the study."""
    if not (folder / RECIPES).exists():
        raise ValueError(
            f"{folder} holds no study that this release ran; name one such as results/comparison"
        )
    try:
        recipes = json.loads((folder / RECIPES).read_bytes())
    except ValueError:
        raise ValueError(f"{folder / RECIPES} is damaged; run with --forcerun aggregate") from None
    check_choice("method", name, recipes["methods"])
    check_count("cell", cell, least=0, most=len(recipes["cells"]) - 1)
    check_count("replicate", replicate, least=0)
    method, (values, stream) = recipes["methods"][name], recipes["cells"][cell]
    if (seen := method["seen"].get(str(cell), values)) is None:
        raise ValueError(f"method {name} is not run in cell {cell}")
    with tempfile.TemporaryDirectory() as scratch:
        shun_caches(Path(scratch))
        replicates = Replicates(
            recipes["design"], seen, stream, load_method(method), method["traits"]
        )
        if (sample := replicates.draw(replicate)) is None:
            return values | {"status": "not_estimable"}
        if sample_file:  # first, since the method may end this process
            _write_sample(sample, sample_file)
        faulthandler.enable(2)  # so a crash shows where it happened, as does a hang
        if method["timeout"]:
            faulthandler.dump_traceback_later(method["timeout"], file=2)
        try:
            answers, message = replicates.answer(sample, replicate)
        except RError as error:
            raise ValueError(f"R says: {error}") from None
        except RCrashError as crash:
            raise ValueError(f"R ended with status {crash.status}") from None
        except Exception as error:
            raise MethodError from error
        finally:
            faulthandler.cancel_dump_traceback_later()
    shown = dict(values)
    for estimand, (*numbers, status) in zip(replicates.estimands, answers, strict=True):
        fields = dict(zip(FIELDS, numbers, strict=True)) | {"status": STATUSES[status]}
        shown |= fields if len(answers) == 1 else {estimand: fields}
    return shown | ({"message": message} if message else {})
