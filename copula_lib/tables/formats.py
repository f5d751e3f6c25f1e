"""Picks the reader for a file, and names the file in whatever goes wrong."""

import csv
import inspect
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from copula_lib.tables.cell_text import cleaned
from copula_lib.tables.contents import FileContents
from copula_lib.tables.delimited import read_delimited
from copula_lib.tables.typed_files import read_labelled, read_parquet
from copula_lib.tables.unpacking import STANDARD_INPUT, unpacked
from copula_lib.tables.worksheets import read_worksheet

# Any other file is taken for delimited text. A reader's parameters are the options it takes.
_READERS: dict[str, Callable[..., FileContents]] = {
    **dict.fromkeys((".xlsx", ".xlsm"), read_worksheet),
    **dict.fromkeys((".dta", ".sav", ".zsav"), read_labelled),
    ".parquet": read_parquet,
}
_UNREAD = (".xls", ".xlsb", ".ods", ".rds", ".rdata", ".sas7bdat", ".json", ".numbers", ".tar")
_DAMAGE = (EOFError, csv.Error, lzma.LZMAError, zipfile.BadZipFile, zlib.error, pa.ArrowException)


def shown_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else path.name


@contextmanager
def opened(path: Path, **options: Any) -> Iterator[FileContents]:
    """The file's contents. Options that are None count as not given."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        with unpacked(path) as file:
            suffix = file.suffix.lower()
            if suffix in _UNREAD:
                raise ValueError(
                    f"{suffix} files are not read; save it as CSV, xlsx, Parquet, dta or sav"
                )
            reader = _READERS.get(suffix, read_delimited)
            for name in sorted(given.keys() - inspect.signature(reader).parameters.keys()):
                kind = suffix if suffix in _READERS else "text"
                raise ValueError(f"--{name.replace('_', '-')} does not apply to a {kind} file")
            contents = reader(file, **given)
            yield replace(contents, names=cleaned(contents.names))
    except (ValueError, LookupError, OSError, *_DAMAGE) as error:
        if getattr(error, "errno", None):  # the system's fault, and not the content's
            raise
        raise ValueError(f"{shown_name(path)}: {error}") from None
