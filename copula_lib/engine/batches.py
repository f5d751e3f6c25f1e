"""Stored fits. A batch is a zip of pieces, each a range of one method's replicates in one cell.

A piece's key hashes the values that its numbers depend on, and the batch's header holds
hashes of the code. After a change to either, a batch is no longer used, but it is not deleted.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from copula_lib.engine.answers import RECORD
from copula_lib.engine.values import Json
from copula_lib.tables.atomic import whole_file

_VERSION = 2  # a batch of another version is passed over, and computed again
_HEADER = "header.json"
_DAMAGE = (BadZipFile, EOFError, KeyError, ValueError, OSError, NotImplementedError, RuntimeError)
_OPEN_BATCHES = 64  # a cell's methods each have their own, and neighbouring cells share them


class Part(NamedTuple):
    """Replicates start to stop of the piece that begins at `origin`."""

    batch: str
    key: str
    origin: int
    start: int
    stop: int


class Fits(NamedTuple):
    """One method's replicates in one cell."""

    truth: dict[str, float]
    records: np.ndarray  # (replicates, estimands)
    messages: dict[int, str]  # by replicate


class _Writer:
    """Joins a worker's chunks into pieces, and writes those to the batch."""

    def __init__(self, archive: ZipFile, pieces: Sequence[Json]) -> None:
        self.archive, self.pieces, self.chunks = archive, pieces, list[Any]()
        listed = [[piece[name] for name in ("key", "start", "stop")] for piece in pieces]
        self.header: Json = {"version": _VERSION, "pieces": listed}

    def add(self, chunk: Any) -> None:
        """Chunks come in order, and a piece is written once it is whole."""
        self.chunks.append(chunk)
        piece = self.pieces[chunk.piece]
        if chunk.start + len(chunk.records) == piece["stop"]:
            messages = [item for each in self.chunks for item in each.messages.items()]
            notes = json.dumps([chunk.truth, messages]).encode()
            records = b"".join(each.records.tobytes() for each in self.chunks)
            self.archive.writestr(f"{piece['key']}-{piece['start']}", notes + b"\n" + records)
            self.chunks = []


@contextmanager
def write_batch(path: Path, pieces: Sequence[Json]) -> Iterator[_Writer]:
    with whole_file(path) as partial, ZipFile(partial, "w") as archive:
        writer = _Writer(archive, pieces)
        yield writer
        archive.writestr(_HEADER, json.dumps(writer.header))


class Stock:
    """What a folder of batches holds."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.damaged = folder, list[str]()
        self._sound: dict[str, bool] = {}
        self._by_key: dict[str, list[tuple[Part, Json]]] = defaultdict(list)
        for path in sorted(folder.glob("[!.]*.zip"), reverse=True):  # names begin with their time
            try:
                with ZipFile(path) as archive:
                    header = json.loads(archive.read(_HEADER))
            except _DAMAGE:
                self.damaged.append(path.name)
                continue
            for key, start, stop in header["pieces"] if header["version"] == _VERSION else ():
                self._by_key[key].append((Part(path.name, key, start, start, stop), header["code"]))

    def _is_sound(self, batch: str) -> bool:
        if batch not in self._sound:
            try:
                with ZipFile(self.folder / batch) as archive:
                    self._sound[batch] = archive.testzip() is None
            except _DAMAGE:
                self._sound[batch] = False
            self.damaged += [batch] * (not self._sound[batch])
        return self._sound[batch]

    def valid(self, key: str, code: Json) -> list[Part]:
        """The stored parts that this code would give, the newest first."""
        stored = self._by_key.get(key, ())
        return [
            part
            for part, own in stored
            if own.items() <= code.items() and self._is_sound(part.batch)
        ]

    def changes(self, key: str, code: Json) -> list[str]:
        """What has changed since the key was last computed."""
        stored = self._by_key.get(key)
        return (
            [name for name, own in stored[0][1].items() if code.get(name) != own] if stored else []
        )


@contextmanager
def fits_reader(folder: Path) -> Iterator[tuple[Callable[[Sequence[Sequence[Any]]], Fits], Json]]:
    """A function from parts to their fits; and the versions of R's packages in what it has read."""
    versions: Json = {}

    @lru_cache(_OPEN_BATCHES)
    def opened(batch: str) -> ZipFile:
        archive = ZipFile(folder / batch)
        versions.update(json.loads(archive.read(_HEADER))["versions"])
        return archive

    def read(parts: Sequence[Sequence[Any]]) -> Fits:
        arrays, messages = [], dict[int, str]()
        for batch, key, origin, start, stop in parts:
            try:
                notes, _, content = opened(batch).read(f"{key}-{origin}").partition(b"\n")
            except _DAMAGE as error:
                raise ValueError(
                    f"{folder / batch} is damaged or gone ({error}); start the run again"
                ) from None
            truth, own = json.loads(notes)
            records = np.frombuffer(content, RECORD).reshape(-1, len(truth))
            arrays.append(records[start - origin : stop - origin])
            messages |= {replicate: text for replicate, text in own if start <= replicate < stop}
        return Fits(truth, np.concatenate(arrays), messages)

    try:
        yield read, versions
    finally:
        opened.cache_clear()
