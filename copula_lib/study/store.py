"""A study's stored work: batches of pieces, each piece a range of replicates under a key.

A key hashes everything that the numbers depend on, so a finished batch never goes stale: it is only
left unused. New work is packed into new batches, and the old ones stay put.
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np

from copula_lib.study.fingerprint import verify
from copula_lib.study.seeds import digest
from copula_lib.tables.atomic import whole_file, write_text

Json = dict[str, Any]
MAX_BATCHES = 400  # for one stage and method; past this, batches grow
_BATCH_BYTES = 250e6
_PIECE_BYTES = 32e6


class Part(NamedTuple):
    """Replicates start to stop of the stored piece that begins at `origin`."""

    batch: str
    key: str
    origin: int
    start: int
    stop: int


class Want(NamedTuple):
    """Replicates 0 to `count` under a key, with the estimated cost of each."""

    key: str
    count: int  # type: ignore[assignment]
    seconds: float
    bytes: float
    describe: Callable[[int, int], Json]  # what a job needs to compute a range


def within(parts: Iterable[Part], start: int, stop: int) -> list[Part]:
    overlapping = (part for part in parts if part.start < stop and start < part.stop)
    return [
        part._replace(start=max(part.start, start), stop=min(part.stop, stop))
        for part in overlapping
    ]


@dataclass(frozen=True)
class Store:
    folder: Path

    def output(self, stage: str, batch: str) -> Path:
        return self.folder / stage / f"{batch}.npz"

    def spec_path(self, name: str) -> Path:
        return self.folder / "plans" / f"{name}.json"

    def spec(self, name: str) -> Json:
        return json.loads(self.spec_path(name).read_bytes())

    def put_spec(self, prefix: str, spec: Json) -> str:
        """A spec is named after its content, so planning never disturbs a running job."""
        name = f"{prefix}-{digest(spec)[:12]}"
        if not self.spec_path(name).exists():
            write_text(self.spec_path(name), json.dumps(spec))
        return name

    def finished(self, stage: str) -> dict[str, list[Part]]:
        found = defaultdict(list)
        for path in sorted((self.folder / stage).glob("*.npz")):
            for piece in (
                self.spec(path.stem)["pieces"] if self.spec_path(path.stem).exists() else ()
            ):
                key, start = piece["key"], piece["start"]
                found[key].append(Part(path.stem, key, start, start, piece["stop"]))
        return found

    def cover(
        self,
        finished: dict[str, list[Part]],
        prefix: str,
        wants: Sequence[Want],
        shared: Json,
        seconds: float,
    ) -> dict[str, list[Part]]:
        """The parts that make up each want: finished ones first, then newly planned ones."""
        parts: dict[str, list[Part]] = {}
        gaps = []
        for want in {want.key: want for want in wants}.values():
            parts[want.key], reached = [], 0
            for part in sorted(
                within(finished.get(want.key, ()), 0, want.count), key=lambda part: part.start
            ):
                if part.start > reached:
                    gaps.append((want, reached, part.start))
                if part.stop > reached:
                    parts[want.key].append(part._replace(start=max(part.start, reached)))
                    reached = part.stop
            if reached < want.count:
                gaps.append((want, reached, want.count))
        for batch in _pack(gaps, seconds):
            spec = shared | {
                "seconds": sum(want.seconds * (stop - start) for want, start, stop in batch),
                "piece_bytes": max(want.bytes * (stop - start) for want, start, stop in batch),
                "pieces": [
                    {"key": want.key, "start": start, "stop": stop} | want.describe(start, stop)
                    for want, start, stop in batch
                ],
            }
            name = self.put_spec(prefix, spec)
            for want, start, stop in batch:
                parts[want.key].append(Part(name, want.key, start, start, stop))
        return {key: sorted(each, key=lambda part: part.start) for key, each in parts.items()}

    @contextmanager
    def reader(
        self, stage: str
    ) -> Iterator[Callable[[Iterable[Sequence[Any]]], Iterator[np.ndarray]]]:
        """Yields a function from parts to their arrays, which loads a piece at a time."""
        with ExitStack() as stack:

            @cache
            def archive(batch: str) -> Any:
                return stack.enter_context(np.load(self.output(stage, batch)))

            def read(parts: Iterable[Sequence[Any]]) -> Iterator[np.ndarray]:
                for batch, key, origin, start, stop in parts:
                    yield archive(batch)[f"{key}-{origin}"][start - origin : stop - origin]

            yield read


def write_batch(path: Path, spec: Json, compute: Callable[[Json], np.ndarray]) -> None:
    """Compute each piece, and keep the batch only if the code stood still meanwhile."""
    verify(spec["code"])
    with whole_file(path) as partial:
        with ZipFile(partial, "w") as archive:
            for piece in spec["pieces"]:
                array = compute(piece)
                with archive.open(
                    f"{piece['key']}-{piece['start']}.npy", "w", force_zip64=True
                ) as member:
                    np.save(member, array, allow_pickle=False)
        verify(spec["code"])


def _pack(
    gaps: Sequence[tuple[Want, int, int]], seconds: float
) -> list[list[tuple[Want, int, int]]]:
    """Cut the ranges, kept in order, into batches of equal load."""

    def load(want: Want) -> float:
        return max(want.seconds / seconds, want.bytes / _BATCH_BYTES)

    total = sum(load(want) * (stop - start) for want, start, stop in gaps)
    count = min(MAX_BATCHES, math.ceil(total))
    batches, done = defaultdict(list), 0.0
    for want, start, stop in gaps:
        each = load(want) * count / total  # one replicate's share of a batch
        while start < stop:
            index = min(int(done + each / 2), count - 1)
            size = max(
                1,
                min(stop - start, round((index + 1 - done) / each), int(_PIECE_BYTES / want.bytes)),
            )
            batches[index].append((want, start, start + size))
            start, done = start + size, done + size * each
    return list(batches.values())
