"""The reader's time beside that of release 0.1.0, and its memory beside the table's own size."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.release import ROOT, released_source
from benchmarks.timing import mixed_table, process_cost, verdict
from copula_lib.ranks.table import MAX_CELLS

REPEATS = 3  # the least of three times leaves out other work on the machine
# The case, its columns, and how it is saved.
TIMED = [
    ("10 columns", 10, {}),
    ("1,000 columns", 1000, {}),
    ("decimal commas", 10, {"sep": ";", "decimal": ","}),
]
# The time includes importing the reader, so that a new library's start-up counts.
_READ = """
import sys, time, pandas
began = time.perf_counter()
import copula_lib
table = copula_lib.read_table(sys.argv[1])
print(time.perf_counter() - began, table.memory_usage(deep=True).sum() / 2**20)
"""


def _sample(columns: int, **saving: str) -> tuple[str, str]:
    """A header and 1,000 rows, which are repeated to make a large file quickly."""
    text = mixed_table(1000, columns).to_csv(index=False, float_format="%.6g", **saving)
    header, _, rows = text.partition("\n")
    return header + "\n", rows


def _write(path: Path, header: str, rows: str, times: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines([header, *[rows] * times])


def _cost(source: Path, path: Path) -> tuple[float, float, float]:
    """Seconds, peak megabytes and the table's megabytes, for the package under `source`."""
    _, peak, printed = process_cost([sys.executable, "-c", _READ, path], cwd=source)
    seconds, size = map(float, printed.split())
    return seconds, peak, size


def _row(name: str, ours: float, other: float, what: str, unit: str, limit: float) -> list[str]:
    ratio, digits = ours / other, 2 if unit == "s" else 0
    judged = verdict(f"{limit}", ratio <= limit)
    ours_text, other_text = (f"{each:,.{digits}f} {unit}" for each in (ours, other))
    return [name, ours_text, f"{other_text} ({what})", f"{ratio:.2f}", judged]


def run(folder: Path, only: str) -> Iterator[list[str]]:
    yield ["Case", "Reader", "Beside", "Ratio", "Target"]
    with TemporaryDirectory(dir=folder.resolve()) as scratch, released_source() as released:
        path = Path(scratch, "table.csv")
        for case, columns, saving in TIMED:
            if only in (name := f"Time, 100 MB CSV, {case}"):
                header, rows = _sample(columns, **saving)
                _write(path, header, rows, round(10**8 / len(rows)))
                pairs = [
                    [_cost(each, path)[0] for each in (ROOT, released)] for _ in range(REPEATS)
                ]
                ours, theirs = map(min, zip(*pairs, strict=True))
                yield _row(name, ours, theirs, "0.1.0", "s", 1.0)
        for columns in (10, 1000):
            if only in (name := f"Memory, 100 million cells, {columns:,} columns"):
                _write(path, *_sample(2), 1)
                idle = _cost(ROOT, path)[1]  # Python and the libraries, with next to no table
                _write(path, *_sample(columns), MAX_CELLS // columns // 1000)
                _, peak, size = _cost(ROOT, path)
                yield _row(
                    f"{name}, beyond {idle:.0f} MB of libraries",
                    peak - idle,
                    size,
                    "the table",
                    "MB",
                    1.5,
                )
