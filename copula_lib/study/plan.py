"""Turns a study's grid into the batches that are still to be computed."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from copula_lib.study.fingerprint import fingerprint, module_file, of_modules
from copula_lib.study.seeds import digest
from copula_lib.study.settings.grids import Cell, Simulation
from copula_lib.study.settings.methods import Method
from copula_lib.study.store import Json, Part, Store, Want, within
from copula_lib.tables.atomic import write_text

_RECORD_BYTES = 120
_BASE_MEGABYTES = 600


def _ranges(fields: Json, parts: list[Part], start: int, stop: int) -> Json:
    return fields | {"parts": within(parts, start, stop)}


def _view(cell: Cell, method: Method) -> Json:
    return cell.rank_view if method.rank_based else cell.view


def plan_study(store: Store, study: Simulation, seed: int, batch_seconds: float) -> str:
    """Write the specs of the missing batches and of the study, and return the latter's name."""
    cells, count, design = study.cells(), study.replicates, study.design
    shared = {"design": design, "seed": seed}
    code = of_modules("copula_lib.study.simulate", design)
    draws = [digest(seed, cell.scenario, code["hash"]) for cell in cells]

    wants = [
        Want(
            draw,
            count,
            6e-5 + 2e-7 * cell.n,
            24 * cell.n,
            lambda *_, cell=cell: {"scenario": cell.scenario},
        )
        for cell, draw in zip(cells, draws, strict=True)
    ]
    samples = store.cover(
        store.finished("samples"), "draws", wants, shared | {"code": code}, batch_seconds
    )

    fits: list[Json] = [{} for _ in cells]
    finished, hashes = store.finished("fits"), {}
    for method in study.methods:
        code = fingerprint(
            [module_file("copula_lib.study.fit"), module_file(design), *method.files]
        )
        hashes[method.name] = code["hash"]
        keys = [
            digest(draw, _view(cell, method), method.identity, code["hash"])
            for cell, draw in zip(cells, draws, strict=True)
        ]
        wants = [
            Want(
                key,
                count,
                method.seconds(cell.n),
                _RECORD_BYTES,
                partial(
                    _ranges, {"scenario": cell.scenario, "view": _view(cell, method)}, samples[draw]
                ),
            )
            for cell, draw, key in zip(cells, draws, keys, strict=True)
        ]
        spec = shared | {"code": code, "method": method.model_dump()}
        parts = store.cover(finished, method.name, wants, spec, batch_seconds)
        for own, key in zip(fits, keys, strict=True):
            own[method.name] = parts[key]

    code, size = of_modules("copula_lib.study.evaluate"), count * len(study.methods)
    keys = [
        digest([(name, parts[0].key) for name, parts in own.items()], count, code["hash"])
        for own in fits
    ]
    wants = [
        Want(key, 1, 3e-3 + 1e-6 * size, 20_000, lambda *_, own=own: {"fits": own})
        for key, own in zip(keys, fits, strict=True)
    ]
    spec = {"code": code, "cell_bytes": _RECORD_BYTES * size}
    measures = store.cover(store.finished("measures"), "cells", wants, spec, batch_seconds)
    whole = shared | {
        "methods": [method.model_dump() for method in study.methods],
        "method_hashes": hashes,
        "cell_bytes": _RECORD_BYTES * size,
        "seconds": 2e-6 * size * len(cells),
        "cells": [
            {
                "labels": cell.labels,
                "scenario": cell.scenario,
                "view": cell.view,
                "rank_view": cell.rank_view,
            }
            | {"fits": own, "measures": measures[key]}
            for cell, own, key in zip(cells, fits, keys, strict=True)
        ],
    }
    return store.put_spec("study", whole)


def _batches(store: Store, stage: str, groups: Iterable[Iterable[Part]]) -> list[str]:
    return [
        str(store.output(stage, batch))
        for batch in sorted({part[0] for parts in groups for part in parts})
    ]


def batch_inputs(store: Store, spec: Json) -> list[str]:
    """The stored batches that a job with this spec reads."""
    items = spec.get("pieces") or spec["cells"]
    return [
        *_batches(store, "samples", (item.get("parts", ()) for item in items)),
        *_batches(
            store, "fits", (parts for item in items for parts in item.get("fits", {}).values())
        ),
        *_batches(store, "measures", (item.get("measures", ()) for item in items)),
    ]


def batch_megabytes(spec: Json) -> int:
    largest_n = max(
        item.get("scenario", {}).get("n", 0) for item in spec.get("pieces") or spec["cells"]
    )
    held = 4 * spec.get("piece_bytes", 0) + 6 * spec.get("cell_bytes", 0) + 1000 * largest_n
    return _BASE_MEGABYTES + math.ceil(held / 1e6)


def batch_minutes(spec: Json) -> int:
    """Five times the estimate, for slower nodes, and time to start and to compile."""
    return 4 + math.ceil(5 * spec["seconds"] / 60)


def stamp(path: Path, *values: Any) -> str:
    """A file that is rewritten only when the values change, to serve as a rule's input.

    It makes a rule rerun even where Snakemake's own records of earlier runs are gone.
    """
    text = " ".join(value if isinstance(value, str) else digest(value) for value in values)
    if not path.exists() or path.read_text() != text:
        write_text(path, text)
    return str(path.resolve())
