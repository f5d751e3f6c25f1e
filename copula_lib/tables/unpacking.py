"""Turns standard input and compressed files into plain files, within the size limit."""

import bz2
import gzip
import lzma
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

MAX_FILE_BYTES = 2 * 10**9  # 20 bytes a cell, for a table at the size limit
STANDARD_INPUT = Path("-")
_UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": pa.input_stream,
}


def check_bytes(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"unpacked, the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")


def _opened(path: Path) -> tuple[Any, str]:
    """A stream of the content, and the name that tells its format."""
    suffix = path.suffix.lower()
    if path == STANDARD_INPUT:
        return nullcontext(sys.stdin.buffer), ""
    if suffix != ".zip":
        return (
            (_UNPACKERS[suffix](path), path.stem)
            if suffix in _UNPACKERS
            else (path.open("rb"), path.name)
        )
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1:
            raise ValueError(f"the archive holds {len(names)} files; unpack the one to read")
        return archive.open(names[0]), names[0]


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy of what it holds, since readers need to seek."""
    if (
        path != STANDARD_INPUT
        and path.is_file()
        and path.suffix.lower() not in (*_UNPACKERS, ".zip")
    ):
        check_bytes(path.stat().st_size)
        yield path
        return
    source, name = _opened(path)
    with source as stream, TemporaryDirectory() as folder:
        copy = Path(folder, "table" + Path(name).suffix)
        with copy.open("wb") as file:
            while chunk := stream.read(2**20):
                check_bytes(file.tell() + len(chunk))
                file.write(chunk)
        yield copy
