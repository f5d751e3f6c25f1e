"""What every workflow job does around its work, and the lock that a run holds."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path


@contextmanager
def job(log: str, threads: int) -> Iterator[None]:
    """Send output to the log, and keep numba to the job's threads, as Snakemake keeps BLAS.

    A failure's message also reaches the terminal; its traceback stays in the log.
    """
    os.environ["NUMBA_NUM_THREADS"] = str(threads)
    with (
        Path(log).open("w", encoding="utf-8", buffering=1) as file,
        redirect_stdout(file),
        redirect_stderr(file),
    ):
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            kind = "Error" if type(error) is ValueError else type(error).__name__
            sys.exit(f"{kind}: {error}")


def hold_run_lock(results: Path) -> object:
    """Keep a second run out of `results`. Unlike Snakemake's lock, this one dies with its run."""
    from filelock import FileLock, Timeout

    lock = FileLock(results / ".lock")
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise ValueError(f"another run is writing to {results}") from None
    for leftover in results.glob("*/work/*/.*.npz.*.partial"):  # from jobs that were killed
        leftover.unlink(missing_ok=True)
    return lock
