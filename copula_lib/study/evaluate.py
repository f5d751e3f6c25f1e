"""Reduces a batch of cells, one at a time, to their measures and to what the figures draw."""

import json
from pathlib import Path

import numpy as np

from copula_lib.study.measures import curve_measures, run_measures, scalar_measures
from copula_lib.study.store import Json, Store, write_batch

_QUANTILES = {"q025": 0.025, "q25": 0.25, "median": 0.5, "q75": 0.75, "q975": 0.975}
_ZIP_INTERVALS = 100


def _zip(records: np.ndarray) -> list[Json]:
    """Intervals at evenly spaced ranks of |error| / half-width, so that the misses come last."""
    records = records[~np.isnan(records["lower"])]
    error = records["estimate"] - records["truth"]
    reach = np.abs(np.where(error > 0, records["lower"], records["upper"]) - records["estimate"])
    ranked = records[np.argsort(np.abs(error) / (reach + 1e-100), kind="stable")]
    count = min(_ZIP_INTERVALS, len(ranked))
    return [
        {
            "centile": 100 * share,
            **{
                name: ranked[name][int(share * len(ranked))] for name in ("truth", "lower", "upper")
            },
        }
        for share in (np.arange(count) + 0.5) / max(count, 1)
    ]


def _reduce(records: np.ndarray, reference: np.ndarray) -> Json:
    scalar = "estimate" in (records.dtype.names or ())
    measures = (
        scalar_measures(records, reference["estimate"]) if scalar else curve_measures(records)
    )
    failed = np.flatnonzero(records["status"] == b"failed")
    messages, firsts, counts = np.unique(
        records["message"][failed], return_index=True, return_counts=True
    )
    reduced = {
        "attempted": int((records["status"] != b"not_estimable").sum()),
        "failed": len(failed),
        "summary": [
            {"measure": name, "value": value, "mcse": mcse}
            for name, (value, mcse) in (measures | run_measures(records)).items()
        ],
        "failures": [
            {
                "replicate": int(failed[firsts[k]]),
                "count": int(counts[k]),
                "message": messages[k].decode(),
            }
            for k in np.argsort(-counts, kind="stable")[:5]
        ],
    }
    if scalar and len(estimates := records["estimate"][~np.isnan(records["estimate"])]):
        quantiles = dict(
            zip(_QUANTILES, np.quantile(estimates, list(_QUANTILES.values())), strict=True)
        )
        reduced |= {
            "distributions": [{"truth": records["truth"][0], **quantiles}],
            "zip": _zip(records),
        }
    return reduced


def evaluate(spec: Json, output: Path) -> None:
    """The first method is the reference for relative precision."""

    def compute(piece: Json) -> np.ndarray:
        records = {name: np.concatenate(list(read(parts))) for name, parts in piece["fits"].items()}
        reference = next(iter(records.values()))
        return np.array(
            [json.dumps({name: _reduce(own, reference) for name, own in records.items()})], "S"
        )

    with Store(output.parents[1]).reader("fits") as read:
        write_batch(output, spec, compute)
