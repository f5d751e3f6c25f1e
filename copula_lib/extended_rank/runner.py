"""Runs chains side by side on threads, in slices short enough for Ctrl-C and a progress bar."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from operator import methodcaller
from typing import Any

import numba
import numpy as np

from copula_lib.extended_rank.chain import CLIMBING_SCANS, Chain
from copula_lib.numerics.arrays import Floats

_SLICE_SECONDS = 0.1  # long beside a call's overhead, and short to a person


@dataclass
class Runner:
    """Each chain owns its random stream, so neither threads nor slices change the draws."""

    chains: list[Chain]
    map: Callable[..., Iterator[Any]]  # over the chains
    bar: Any  # a rich Progress with one task, or None

    def _slices(self, count: int, thin: int, label: str) -> Iterator[tuple[int, int]]:
        size = max(1, int(_SLICE_SECONDS / (thin * self.chains[0].scan_seconds)))
        for start in range(0, count, size):
            if self.bar:
                self.bar.update(0, description=label, completed=start, total=count)
            yield start, min(size, count - start)

    def warm_up(self, scans: int) -> None:
        for _, size in self._slices(CLIMBING_SCANS, 1, "Starting"):
            list(self.map(methodcaller("climb", size), self.chains))
        for chain in self.chains:
            chain.settle()
        self.skip(scans, "Warming up")

    def skip(self, scans: int, label: str) -> None:
        for _, size in self._slices(scans, 1, label):
            list(self.map(methodcaller("draw", 1, size), self.chains))

    def draw(self, draws: int, thin: int = 1, label: str = "Sampling") -> Floats:
        """(width, chain, draw)."""
        first = self.chains[0]
        out: Floats = np.empty((first.width, len(self.chains), draws), first.model.stored_as)
        for start, size in self._slices(draws, thin, label):
            results = self.map(methodcaller("draw", size, thin), self.chains)
            for chain, result in enumerate(results):
                out[:, chain, start : start + size] = result.T
        return out


@contextmanager
def running(
    chains: list[Chain], threads: int | None = None, progress: bool | None = None
) -> Iterator[Runner]:
    """By default, on numba's number of threads, with a bar if standard error is a terminal."""
    with ExitStack() as stack:
        mapper: Any = map
        if (workers := min(len(chains), threads or numba.config.NUMBA_NUM_THREADS)) > 1:
            pool = ThreadPoolExecutor(workers)
            stack.callback(pool.shutdown, cancel_futures=True)
            mapper = pool.map
        bar = None
        if sys.stderr.isatty() if progress is None else progress:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task("Starting")
        yield Runner(chains, mapper, bar)
