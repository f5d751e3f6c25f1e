"""Runs one part of the benchmarks. It loads no numerical library until it must."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

FOLDER = Path("results/bench")
WITHOUT_AVX512 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+bmi,+bmi2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}


def has_avx512() -> bool:
    from llvmlite.binding import get_host_cpu_features

    return bool(get_host_cpu_features().get("avx512f"))


def rows_of(part: str, only: str) -> Iterator[list[str]]:
    return import_module(f"benchmarks.{part}").run(FOLDER, only)


def rows_under(settings: dict[str, str], part: str, only: str) -> list[list[str]]:
    """For a fresh process."""
    os.environ.update(settings)
    return list(rows_of(part, only))
