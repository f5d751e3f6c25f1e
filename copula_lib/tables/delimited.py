"""Delimited text. chardet finds the encoding, CleverCSV the separator, and Arrow the cells."""

import codecs
import csv
import io
import logging
from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile, islice
from pathlib import Path
from statistics import multimode
from typing import Any

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from copula_lib.tables.cell_text import LONGEST_QUOTE, matches, may_hold
from copula_lib.tables.contents import (
    HEAD_ROWS,
    Block,
    FileContents,
    check_skipped,
    filled_block,
    find_header,
)

MAX_ROW_BYTES = 2**21  # Arrow parses this much at a time, and a row must fit
_COLUMNS_PER_BATCH = 200  # a wider table's batches are joined, as each piece of a column costs time
_SNIFFED = 30_000  # characters; CleverCSV takes some 20 ms for them
# Left to choose among all encodings, chardet takes a table with a few accents for Chinese.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_log = logging.getLogger("copula_lib")


def _encoding(start: bytes) -> str:
    found = chardet.detect(
        start, max_bytes=len(start) + 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8"
    )
    return "utf-8" if found["encoding"] in (None, "ascii") else found["encoding"]


def _separator(text: str) -> str:
    lines = [line for line in text[:_SNIFFED].replace("\0", "").splitlines() if line.strip()]
    lines = lines[: -1 if len(text) > _SNIFFED else None][:HEAD_ROWS] or lines
    # Commas and spaces also stand inside cells, so a tab, semicolon or bar is preferred if it is in
    # every line below the titles.
    rows = list(dropwhile(lambda line: not set(line) & set("\t;|,"), lines))
    everywhere = [
        mark for mark in "\t;|" if all(mark in line for line in rows) and 2 * len(rows) > len(lines)
    ]
    dialect = clevercsv.Sniffer().sniff("\n".join(lines), everywhere or "\t;|, ")
    return (dialect and dialect.delimiter) or [*everywhere, ","][0]


def _records(lines: Any, separator: str, strict: bool = False) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=strict)


def _check_quotes(path: Path, encoding: str, separator: str) -> None:
    """Arrow lets an unclosed quote swallow later rows. Python's slower parser finds it."""
    row = 0
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        try:
            for _ in _records(file, separator, strict=True):
                row += 1
        except csv.Error:
            raise ValueError(
                f"row {row + 1} opens a quote that is not closed at the end of its cell, "
                f"or within {MAX_ROW_BYTES:,} bytes"
            ) from None


def read_delimited(
    path: Path,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    skip_rows: Collection[int] = (),
) -> FileContents:
    if separator is not None and len(separator.encode()) != 1:
        raise ValueError(f"the separator must be one ASCII character; got {separator!r}")
    with path.open("rb") as file:
        start = file.read(MAX_ROW_BYTES)
    codec = codecs.lookup(encoding or _encoding(start)).name
    if not encoding and not codec.startswith("utf"):
        _log.info("Read the text as %s; for another encoding, state it (--encoding).", codec)
    text = start.decode(codec, errors="replace").removeprefix("\ufeff")
    mark = separator or _separator(text)
    records = _records(io.StringIO(text, newline=""), mark)
    head = [(row, records.line_num) for row in islice(records, HEAD_ROWS)]
    width = max(multimode(len(row) for row, _ in head if "".join(row).strip()), default=0)
    # A row with cells beyond the table's width is a title or a slip, and never the header.
    fitting = [() if "".join(row[width:]).strip() else row for row, _ in head]
    header, lines_above = head[find_header(fitting, header_row, skip_rows)]
    if "\0" in "".join(header):
        raise ValueError(f"it is not {codec} text; if it is text, state its encoding (--encoding)")
    if len(header) == width - 1 and any(row[-1].strip() for row, _ in head if len(row) == width):
        header = ["", *header]  # R's write.table gives the row names no heading
    keys, passed_over, ragged = [str(k) for k in range(width)], list[Any](), list[Any]()

    def set_aside(row: Any) -> str:
        harmless = row.number in skip_rows or not row.text.strip().strip(mark + " ")
        (passed_over if harmless else ragged).append(row)
        return "skip" if harmless else "error"

    def tables() -> Iterator[pa.Table]:
        try:
            batches = pyarrow.csv.open_csv(
                path,
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=MAX_ROW_BYTES,
                    skip_rows=lines_above,
                    column_names=keys,
                    encoding=codec,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=mark,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
            )
            while some := list(islice(batches, 1 + width // _COLUMNS_PER_BATCH)):
                yield pa.Table.from_batches(some)
        except (pa.ArrowInvalid, UnicodeError) as error:
            if isinstance(error, UnicodeError) or "UTF8" in str(error):
                raise ValueError(
                    f"it is not {codec} text ({error}); "
                    "state its encoding (--encoding), such as cp1252"
                ) from None
            _check_quotes(path, codec, mark)
            for row in ragged[:1]:
                raise ValueError(
                    f"row {row.number} has {row.actual_columns} fields where the table has "
                    f"{width}: {row.text[:LONGEST_QUOTE]!r}; correct it, leave it out "
                    f"(--skip-rows {row.number}), or state the separator (--separator)"
                ) from None
            if head[-1][1] > lines_above:
                raise

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        last, suspect = lines_above, False
        # A cell with a line break and then a row's worth of separators, or nine of them, may
        # be rows that an unclosed quote has swallowed.
        row_in_cell = rf"(?s).*[\r\n](.*\Q{mark}\E){{{min(width - 1, 9)}}}.*"
        for table in tables():
            texts = [column.combine_chunks() for column in table.columns]
            suspect |= any(
                may_hold(cells, "\r\n") and matches(cells, row_in_cell).any() for cells in texts
            )
            rows = np.arange(last + 1, last + 1 + len(table) + len(passed_over))
            rows = rows[~np.isin(rows, [row.number for row in passed_over])][: len(table)]
            last = rows.max(initial=last)
            yield filled_block(texts, [texts[k] for k in positions], rows, skip_rows)
        check_skipped(skip_rows, max([last, *(row.number for row in passed_over)]))
        if suspect:
            _check_quotes(path, codec, mark)

    return FileContents([*header, *[""] * width][:width], blocks, points_may_group=mark in ";\t")
