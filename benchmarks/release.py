"""Work beside the same work in release 0.1.0, in processor time. It needs a clone with history."""

import io
import pickle
import subprocess
import sys
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

import copula_lib as cl
from benchmarks.timing import coarsened, curve_sample, duration, mixed_table, rounded, verdict

ROOT = Path(__file__).parent.parent
RELEASE = "adbe47e"  # the commit of 0.1.0
# It runs under either source, so it takes nothing from the benchmarks. Untimed calls compile.
_TIMER = """
import importlib.util, pickle, sys, time, warnings, numpy, copula_lib as cl
warnings.simplefilter("ignore")
room = "studies" if importlib.util.find_spec("copula_lib.studies") else "study"
hoff = importlib.import_module(f"copula_lib.{room}.methods.hoff").hoff
samples, rng = pickle.load(open(sys.argv[1], "rb")), numpy.random.default_rng(1)
work = eval("lambda x: " + sys.argv[2])
list(map(work, samples[:1] if len(samples) == 2 else samples))
began = time.process_time()
results = list(map(work, samples[1:]))
print(time.process_time() - began, all(getattr(each, "converged", True) for each in results))
"""


@contextmanager
def released_source() -> Iterator[Path]:
    """A folder that holds the released package."""
    archive = subprocess.check_output(["git", "archive", RELEASE, "copula_lib"], cwd=ROOT)
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)


def _study_samples() -> list[Any]:
    """The comparison's sizes and strengths, with a binary partner."""
    copulas = [("normal", "rho"), ("t", "rho"), ("frank", "tau"), ("clayton", "tau")]
    rng = np.random.default_rng(1)
    samples = (
        cl.sample(family, n, margins=("normal", "bernoulli"), seed=rng, **{scale: strength})
        for family, scale in copulas * 10
        for strength in (0, 0.5, 0.9)
        for n in (5, 10, 20, 50, 100, 1000)
    )
    return [each for each in samples if np.ptp(each[:, 1])]


def _normals(n: int, p: int, rho: float) -> Any:
    rng = np.random.default_rng([n, p])
    return np.sqrt(rho) * rng.normal(size=(n, 1)) + np.sqrt(1 - rho) * rng.normal(size=(n, p))


def _with_gaps(table: Any, share: float) -> list[Any]:
    """After a small table that serves to compile."""
    gaps = np.random.default_rng(1).random(table.shape) < share
    return [mixed_table(100, table.shape[1]), np.where(gaps, np.nan, table)]


def _nested() -> list[Any]:
    """The first serves to compile, which the moves for nests do only when they are needed."""
    return [_normals(n, 1, 0) > [-0.5, 0.3, 1] for n in (200, 5000)]


def _with_total(parts: Any) -> Any:
    return np.column_stack([parts, parts.sum(axis=1)])


class Case(NamedTuple):
    samples: Callable[[], list[Any]]  # the first is not timed
    call: str
    target: float


_HARD_TABLES = {
    "nested binaries, 5,000 x 3": _nested,
    "90% gaps, 1,000 x 4": lambda: _with_gaps(coarsened(_normals(1000, 4, 0.5)), 0.9),
    "a total of five columns, 1,000 x 6, 10% gaps": lambda: _with_gaps(
        _with_total(_normals(1000, 5, 0.3)), 0.1
    ),
}
CASES = {
    "The comparison's fits by `hoff`": Case(_study_samples, "hoff(x, rng)", 2),
    "BETEL curves, n = 250, 1,000 and 2,500": Case(
        lambda: [curve_sample(n + k) for k in range(10) for n in (250, 1000, 2500)],
        "cl.conditional_dependence(*x.T, method='betel', seed=1).predict()",
        4,
    ),
    "`mixed_correlation`, 300 x 1,000": Case(
        lambda: [mixed_table(300, 150), mixed_table(300, 1000)], "cl.mixed_correlation(x)", 15
    ),
    **{
        f"Hoff's prior: {name}": Case(
            samples, "cl.rank_likelihood(x, prior_df=x.shape[1] + 2, seed=1)", 10
        )
        for name, samples in _HARD_TABLES.items()
    },
    "Each one's default prior: nested binaries, 5,000 x 3": Case(
        _nested, "cl.rank_likelihood(x, seed=1)", 10
    ),
}


def _seconds(source: Path, samples: Path, call: str) -> tuple[float, str]:
    """And the same as text, which says if the fit did not converge."""
    printed = subprocess.check_output([sys.executable, "-c", _TIMER, samples, call], cwd=source)
    seconds, converged = printed.split()
    return float(seconds), duration(float(seconds)) + ", unconverged" * (converged != b"True")


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Work", "Ours", "Release 0.1.0", "Target"]
    with released_source() as released:
        for name, (samples, call, target) in CASES.items():
            if only not in name:
                continue
            (path := released / "samples.pickle").write_bytes(pickle.dumps(samples()))
            (ours, text), (theirs, their_text) = (
                _seconds(each, path, call) for each in (ROOT, released)
            )
            met = verdict(f"{target}x", theirs >= target * ours)
            yield [name, text, f"{their_text}: {rounded(theirs / ours)}x", met]
