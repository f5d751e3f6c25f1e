"""Applies one method to a batch of replicates. Every replicate leaves a record."""

import math
from collections.abc import Callable
from importlib import import_module
from itertools import chain
from pathlib import Path
from time import process_time
from typing import Any

import numpy as np

from copula_lib.study.loading import loaded, watch_untraced
from copula_lib.study.seeds import METHOD, replicate_rng, scenario_entropy
from copula_lib.study.store import Json, Store, write_batch

_LONGEST_MESSAGE = 200


def _attempt(
    function: Callable[..., Any],
    record: Callable[[Any], Json],
    sample: Any,
    rng: np.random.Generator,
) -> Json:
    if sample is None:
        return {"status": "not_estimable", "message": "a column is constant"}
    began = process_time()
    try:
        outcome = record(function(sample, rng))
    except MemoryError:  # a fault of this job, which must not be stored as the method's
        raise
    except (Exception, SystemExit) as error:
        outcome = {
            "status": "failed",
            "message": f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE],
        }
    return outcome | {"seconds": process_time() - began}


def _as_records(rows: list[Json], numbers: tuple[str, ...]) -> np.ndarray:
    columns = {name: np.array([row.get(name, math.nan) for row in rows], float) for name in numbers}
    columns["status"] = np.array([row["status"] for row in rows], "S")
    columns["message"] = np.array(
        [row.get("message", "").encode(errors="replace") for row in rows], "S"
    )
    return np.rec.fromarrays(list(columns.values()), names=",".join(columns))  # type: ignore[call-overload]


def fit(spec: Json, output: Path) -> None:
    design, method, sources = import_module(spec["design"]), spec["method"], spec["code"]["files"]
    refuse_untraced = watch_untraced(method, sources)
    cold = method["function"].startswith("copula_lib.")

    def compute(piece: Json) -> np.ndarray:
        nonlocal cold
        scenario, rows = piece["scenario"], []
        entropy, truth = scenario_entropy(spec["seed"], scenario), design.truth(scenario)
        observe, record = design.observer(piece["view"]), design.recorder(scenario, method)
        for index, draw in enumerate(chain.from_iterable(read(piece["parts"])), piece["start"]):
            row = _attempt(function, record, observe(draw), replicate_rng(entropy, index, METHOD))
            if cold and row["status"] == "ok":  # time it again, now that its kernels are loaded
                row = _attempt(
                    function, record, observe(draw), replicate_rng(entropy, index, METHOD)
                )
                cold = False
            rows.append(row | {"truth": truth})
        refuse_untraced()
        return _as_records(rows, ("truth", *design.FIELDS, "seconds"))

    with loaded(method, sources) as function, Store(output.parents[1]).reader("samples") as read:
        write_batch(output, spec, compute)
