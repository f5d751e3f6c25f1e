"""Parquet, Stata and SPSS files, which store their columns' types."""

import base64
import codecs
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copula_lib.tables.contents import Block, FileContents


def read_parquet(path: Path) -> FileContents:
    from pyarrow import parquet

    metadata, schema = parquet.read_metadata(path), parquet.read_schema(path)
    stored = (metadata.metadata or {}).get(b"ARROW:schema")
    written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else schema
    # Parquet keeps the order of text levels alone. Of other levels it keeps only that they had one.
    lost = [
        old.name
        for old, new in zip(written, schema, strict=True)
        if getattr(old.type, "ordered", False) and not pa.types.is_dictionary(new.type)
    ]
    # pandas stores an index as the last columns, or as a range if it counts evenly.
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    ranges = {str(each["name"]): each for each in index if isinstance(each, dict) and each["name"]}
    names = [*ranges, *sorted(schema.names, key=lambda name: name not in index)]

    def column(name: str) -> pd.Series:
        if name in ranges:
            return pd.Series(np.arange(*(ranges[name][key] for key in ("start", "stop", "step"))))
        with parquet.ParquetFile(path) as file:
            cells = file.read([name]).column(name)
        if pa.types.is_integer(cells.type) and cells.null_count:  # floats would round long ids
            return cells.to_pandas(types_mapper=pd.ArrowDtype)
        return cells.to_pandas().copy()  # Arrow's own memory is read-only

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        yield Block(np.arange(metadata.num_rows) + 1, [column(names[k]) for k in positions])

    shown = ["" if name == "__index_level_0__" else name for name in names]
    return FileContents(shown, blocks, metadata.num_rows, lost_orders=lost)


def read_labelled(path: Path, encoding: str | None = None) -> FileContents:
    import pyreadstat

    def read(**options: Any) -> Any:
        reader = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
        try:
            return reader(path, encoding=encoding and codecs.lookup(encoding).name, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise ValueError(
                f"not a readable Stata or SPSS file ({error}); "
                "if it is one, state its encoding (--encoding)"
            ) from None

    metadata = read(metadataonly=True)[1]

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        names = [metadata.column_names[k] for k in positions]
        frame = read(usecols=names)[0]
        # pyreadstat makes clock times of SPSS's durations, so that 25 hours become 1.
        formats = metadata.original_variable_types
        if timed := [name for name in names if re.match("[DM]?TIME", formats[name] or "")]:
            seconds = read(usecols=timed, disable_datetime_conversion=True)[0]
            for name in timed:
                frame[name] = pd.to_timedelta(seconds[name].dropna(), unit="s")
        single = [
            name
            for name in names
            if metadata.readstat_variable_types[name] == "float" and frame[name].dtype.kind == "f"
        ]
        frame = frame.astype(dict.fromkeys(single, "float32"))
        yield Block(np.arange(len(frame)) + 1, [frame[name].infer_objects() for name in names])

    return FileContents(
        metadata.column_names, blocks, metadata.number_rows or 0, metadata.variable_value_labels
    )
