"""The process that runs a batch's replicates, apart from the one that stores them."""

import faulthandler
import os
import signal
import threading
import traceback
from collections.abc import Iterator, Mapping
from ctypes import Structure, c_bool, c_double, c_int64
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from copula_lib.engine.answers import FAILED, OK, RECORD
from copula_lib.engine.loading import load_method, shun_caches, watch_untraced
from copula_lib.engine.r_bridge import RCrashError, RMethod
from copula_lib.engine.replicates import Outcome, Replicates
from copula_lib.engine.study import is_file
from copula_lib.engine.values import Json

MAX_RECORDS = 50_000_000  # replicates x estimands in one cell, which aggregation holds at once
_SEND_SECONDS = 1.0  # between chunks, and so the most finished work that a crash can lose
_BLOCK_SECONDS = 0.02  # hundreds of times a round trip to R, and too short to fill the memory

Place = tuple[int, int]  # a piece of the batch, and a replicate


class Progress(Structure):
    """In shared memory, so that it outlives a crash.

    `began` is 0 outside the method, and `together` counts the replicates that the method has now.
    """

    _fields_ = (
        ("piece", c_int64),
        ("replicate", c_int64),
        ("began", c_double),
        ("together", c_int64),
        ("compiling", c_bool),
        ("restarted", c_bool),
    )


class Chunk(NamedTuple):
    piece: int
    start: int
    truth: dict[str, float]
    records: np.ndarray  # (replicates, estimands)
    messages: dict[int, str]  # by replicate


def _stop_the_clock_while_compiling(progress: Progress) -> None:
    """A first call may compile for longer than a timeout that is ample for the fit itself."""
    from numba.core import event

    class Listener(event.Listener):
        depth, since = 0, 0.0

        def on_start(self, _: Any) -> None:
            self.since = self.since if self.depth else monotonic()
            self.depth += 1
            progress.compiling = True

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if not self.depth:
                progress.began += monotonic() - self.since if progress.began else 0
                progress.compiling = False

    event.register("numba:compile", Listener())


def _end_with_parent() -> None:
    """Exit when the supervisor does, so that a killed job leaves no worker running."""
    parent: Any = parent_process()
    parent.join()
    os._exit(1)


def _blocks(start: int, stop: int, growing: bool) -> Iterator[range]:
    """Single replicates; or runs of them, doubled while a run takes under `_BLOCK_SECONDS`."""
    size = 1
    while start < stop:
        began, block = monotonic(), range(start, min(start + size, stop))
        yield block
        start = block.stop
        if growing:
            size = size * 2 if monotonic() < began + _BLOCK_SECONDS else max(size // 2, 1)


def _attempt(cell: Replicates, block: range, progress: Progress) -> list[Outcome]:
    samples = {}
    for replicate in block:
        progress.replicate = replicate
        samples[replicate] = cell.draw(replicate)
    progress.together, progress.began = len(block), monotonic()
    outcomes = cell.attempt(samples)
    progress.began = 0
    return outcomes


def _run(
    job: Json, first: Place, lost: Mapping[Place, str], progress: Progress, out: Connection
) -> None:
    method = job["method"]
    if method["timeout"]:
        _stop_the_clock_while_compiling(progress)
    refuse_untraced = watch_untraced(job["code"]["files"], f"method {method['name']} or the design")
    function = load_method(method)
    # Our own methods load their kernels in the first fit, so it is run again for a fair time.
    cold = not is_file(method["function"].rpartition(":")[0])
    # After a crash, replicates go and are sent one at a time, so that the next has a known cause.
    in_blocks = isinstance(function, RMethod) and not progress.restarted
    pause = 0 if progress.restarted else _SEND_SECONDS
    for index, piece in list(enumerate(job["pieces"]))[first[0] :]:
        start = first[1] if index == first[0] else piece["start"]
        progress.piece, progress.replicate = index, start
        cell = Replicates(job["design"], piece["cell"], piece["stream"], function, job["traits"])
        if len(cell.estimands) * job["replicates"] > MAX_RECORDS:
            raise ValueError(f"replicates x estimands is limited to {MAX_RECORDS:,} in a cell")
        if (index, start) == (0, piece["start"]):
            cell.require_repeatable(start)
        rows, messages, due = [], {}, monotonic() + pause
        for block in _blocks(start, piece["stop"], in_blocks):
            if (index, block.start) in lost:
                outcomes = [cell.lost(FAILED, lost[index, block.start])]
            else:
                outcomes = _attempt(cell, block, progress)
                answers, _, _ = outcomes[0]
                if cold and answers[0][-1] == OK:
                    outcomes, cold = _attempt(cell, block, progress), False
            for replicate, (answers, message, seconds) in enumerate(outcomes, block.start):
                rows += [(*answer, seconds) for answer in answers]
                if message:
                    messages[replicate] = message
            if block.stop == piece["stop"] or monotonic() >= due:
                refuse_untraced(())
                records = np.array(rows, RECORD).reshape(-1, len(cell.estimands))
                out.send(Chunk(index, start, cell.design.truth, records, messages))
                start, rows, messages, due = block.stop, [], {}, monotonic() + pause
    versions, sourced = function.close() if isinstance(function, RMethod) else ({}, [])
    refuse_untraced(sourced)
    out.send(versions)


def work(
    job: Json,
    first: Place,
    lost: Mapping[Place, str],
    progress: Progress,
    out: Connection,
    scratch: Path,
) -> None:
    """Sends chunks from `first` on, and then the versions of R's packages; or an error's text.

    The replicates in `lost` have ended an earlier process, and are recorded as failed.
    """
    threading.Thread(target=_end_with_parent, daemon=True).start()
    faulthandler.enable(2)  # a crash then leaves its traceback in the log
    shun_caches(scratch)
    try:
        _run(job, first, lost, progress, out)
    except RCrashError as crash:  # end as R did, which is what the supervisor reads
        if crash.status < 0:
            faulthandler.disable()
            if -crash.status != signal.SIGKILL:
                signal.signal(-crash.status, signal.SIG_DFL)
            os.kill(os.getpid(), -crash.status)
        os._exit(crash.status)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        out.send(f"{kind}{error}")
