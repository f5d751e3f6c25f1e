"""Runs a batch in a worker process, so that a crash or a hang costs one replicate and no more."""

import multiprocessing
import signal
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any

import psutil

from copula_lib.engine.batches import write_batch
from copula_lib.engine.fingerprint import code_of, verify
from copula_lib.engine.loading import forget_bytecode
from copula_lib.engine.study import value_label
from copula_lib.engine.values import Json
from copula_lib.engine.worker import Chunk, Place, Progress, work

_POLL_SECONDS = 0.05  # a timeout is noticed at most this late
_REPORT_SECONDS = 10  # between lines of progress in the log
# These usually come from outside, from a person or for lack of memory, so they get a second try.
_OUTSIDE = (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT, -signal.SIGHUP)


def _end(worker: Any) -> None:
    """Kill the worker, and every process that it started."""
    with suppress(psutil.Error):
        for child in psutil.Process(worker.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    worker.kill()
    worker.join()


class _Supervisor:
    def __init__(self, job: Json, scratch: Path) -> None:
        self.job, self.scratch, self.context = job, scratch, multiprocessing.get_context("fork")
        self.progress: Any = self.context.RawValue(Progress)
        self.next: Place = (0, job["pieces"][0]["start"])
        self.lost: dict[Place, str] = {}
        self.killed: set[Place] = set()
        self.versions: dict[str, str] | None = None  # known once the work is done
        self.done, self.reported = 0, monotonic()
        self.total = sum(piece["stop"] - piece["start"] for piece in job["pieces"])

    @property
    def position(self) -> str:
        cell = self.job["pieces"][self.progress.piece]["cell"]
        values = ", ".join(f"{key} = {value_label(value)}" for key, value in cell.items())
        return f"replicate {self.progress.replicate} of the cell {values}"

    def report(self) -> None:
        print(f"{self.done:,} of {self.total:,} replicates done; now at {self.position}")
        self.reported = monotonic()

    def chunks(self) -> Iterator[Chunk]:
        """The batch's records in order, from as many workers as it takes."""
        while self.versions is None:
            self.progress.began, self.progress.compiling = 0, False
            receiver, sender = self.context.Pipe(duplex=False)
            arguments = self.job, self.next, self.lost, self.progress, sender, self.scratch
            worker = self.context.Process(target=work, args=arguments)
            worker.start()
            sender.close()
            try:
                yield from self._listen(worker, receiver)
            finally:
                _end(worker)
                receiver.close()
            self.progress.restarted = True

    def _listen(self, worker: Any, receiver: Any) -> Iterator[Chunk]:
        timeout, progress = self.job["method"]["timeout"], self.progress
        while self.versions is None:
            if monotonic() > self.reported + _REPORT_SECONDS:
                self.report()
            alive = worker.is_alive()
            if receiver.poll(_POLL_SECONDS):
                try:
                    message = receiver.recv()
                except (EOFError, OSError):
                    worker.join()
                    return self._ended(worker.exitcode)
                yield from self._received(message)
            elif not alive:  # a child of the worker still holds the pipe open
                return self._ended(worker.exitcode)
            place, began = (progress.piece, progress.replicate), progress.began
            overdue = timeout and began and not progress.compiling and monotonic() > began + timeout
            # Read again, since the worker may have moved on between the two fields.
            if overdue and (place, began) == ((progress.piece, progress.replicate), progress.began):
                return self._lose(place, f"passed its timeout of {timeout:g} s")
        return None

    def _received(self, message: Any) -> Iterator[Chunk]:
        if isinstance(message, str):
            raise ValueError(f"{message} (method {self.job['method']['name']}, {self.position})")
        if not isinstance(message, Chunk):
            self.versions = message
            return
        self.done += len(message.records)
        self.next = message.piece, message.start + len(message.records)
        yield message

    def _ended(self, status: int) -> None:
        """Settle what a worker's death means: a second try, an error or a failed replicate."""
        place = self.progress.piece, self.progress.replicate
        if status in _OUTSIDE and place not in self.killed:
            self.killed.add(place)
            print(f"The worker was killed at {self.position}; trying that again.")
            return
        how = f"on {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
        if not self.progress.began:
            raise ValueError(
                f"the design, or loading a file, ended its process {how} at {self.position}"
            )
        self._lose(
            place, f"its process ended {how}" + ", perhaps out of memory" * (status in _OUTSIDE)
        )

    def _lose(self, place: Place, message: str) -> None:
        if self.progress.together > 1:
            print(f"A block ending at {self.position} failed; going on one at a time.")
            return
        print(f"Failed at {self.position}: {message}")
        self.lost[place] = message


def run_batch(job: Json, output: Path) -> None:
    """Compute a batch, and store it unless its source files have changed meanwhile."""
    verify(job["code"])
    forget_bytecode(job["code"]["files"])
    with tempfile.TemporaryDirectory() as scratch:
        supervisor = _Supervisor(job, Path(scratch))
        print(f"Method {job['method']['name']}: {supervisor.total:,} replicates to do")
        with write_batch(output, job["pieces"]) as batch:
            for chunk in supervisor.chunks():
                batch.add(chunk)
            verify(job["code"])
            batch.header |= {"code": code_of(job["code"]), "versions": supervisor.versions}
    print(f"{supervisor.done:,} of {supervisor.total:,} replicates done")
