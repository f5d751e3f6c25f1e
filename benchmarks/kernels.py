"""Our hand-written numerical routines beside the libraries', both called from compiled loops."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from scipy import special

from benchmarks.timing import duration, median_seconds, rounded
from copula_lib.numerics import elementary, linalg, normal
from copula_lib.numerics.stream import fill_normal, new_stream

_CALLS, _VALUES = 100, 2000


@numba.njit
def _our_cholesky(matrix: Any) -> None:
    for _ in range(_CALLS):
        linalg.cholesky(matrix.copy())


@numba.njit
def _their_cholesky(matrix: Any) -> None:
    for _ in range(_CALLS):
        np.linalg.cholesky(matrix)


@numba.njit
def _our_gram(rows: Any) -> None:
    for _ in range(_CALLS):
        linalg.gram(rows, np.empty((len(rows), len(rows))))


@numba.njit
def _their_gram(rows: Any) -> None:
    for _ in range(_CALLS):
        rows @ rows.T


@numba.njit
def _our_normals(stream: Any) -> None:
    for _ in range(_CALLS):
        fill_normal(stream, np.empty(_VALUES))


@numba.njit
def _their_normals(rng: Any) -> None:
    for _ in range(_CALLS):
        rng.standard_normal(_VALUES)


def _over(formula: Any) -> Any:
    @numba.njit(error_model="numpy")
    def loop(values: Any, out: Any) -> None:
        for _ in range(_CALLS):
            for i in range(len(values)):
                out[i] = formula(values[i])

    return loop


def _by_ufunc(function: Any, values: Any, out: Any) -> None:
    for _ in range(_CALLS):
        function(values, out=out)


def _cases() -> Iterator[tuple[str, Any, str, Any]]:
    rng = np.random.default_rng(1)
    for p in (7, 50, 200):
        rows = rng.normal(size=(p, 1000))
        matrix = rows @ rows.T
        yield (
            f"Cholesky, {p} x {p}",
            partial(_our_cholesky, matrix),
            "LAPACK",
            partial(_their_cholesky, matrix),
        )
        yield f"Scatter, {p} x 1,000", partial(_our_gram, rows), "BLAS", partial(_their_gram, rows)
    yield (
        f"{_VALUES:,} normals",
        partial(_our_normals, new_stream(rng)),
        "numba's Generator",
        partial(_their_normals, rng),
    )
    arrays = rng.random(_VALUES), np.empty(_VALUES)
    for name, ours, peer, theirs in (
        ("exp", elementary.exp, "C library", _over(math.exp)),
        ("log", elementary.log, "C library", _over(math.log)),
        ("normal CDF", normal.cdf, "SciPy", partial(_by_ufunc, special.ndtr)),
        ("normal quantile", normal.quantile, "SciPy", partial(_by_ufunc, special.ndtri)),
    ):
        yield (
            f"{_VALUES:,} values of {name}",
            partial(_over(ours), *arrays),
            peer,
            partial(theirs, *arrays),
        )


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Routine", "Ours", "Beside"]
    for name, our_work, peer, their_work in _cases():
        if only in name:
            ours, theirs = (median_seconds(each)[0] / _CALLS for each in (our_work, their_work))
            yield [name, duration(ours), f"{peer}, {duration(theirs)}: {rounded(theirs / ours)}x"]
