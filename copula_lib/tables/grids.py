"""Finds the table in a delimited file or a worksheet: the separator, the header and the rows."""

import csv
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from copula_lib.numerics.arrays import Integers
from copula_lib.ranks.table import check_size
from copula_lib.tables.cells import clean, looks_numeric

_HEAD_ROWS = 200
_SEPARATORS = "\t;|,"  # on a tie, the first: a comma may be a decimal mark
_ROW_NAME_HEADERS = ("", "Unnamed: 0")
_TOTALS = pa.array(["total", "totals", "grand total", "sum", "mean", "average"])
_log = logging.getLogger("copula_lib")


@dataclass(frozen=True)
class Grid:
    columns: dict[str, pa.Array]  # text cells
    rows: Integers  # their row numbers in the file
    row_names: pa.Array | None = None
    separator: str = ""


def _usual_width(rows: Sequence[Sequence[Any]]) -> tuple[int, int]:
    """The commonest number of fields, and how many rows have it."""
    widths = Counter(len(row) for row in rows if any(cell.strip() for cell in row))
    return max(widths.items(), key=lambda item: item[::-1], default=(0, 0))


def _header_at(head: Sequence[Sequence[str]], width: int, stated: int | None) -> int:
    """The first row that names every column in use; rows above it are titles."""
    if stated:
        if not 0 < stated <= len(head):
            raise ValueError(f"the header row must lie between 1 and {len(head)}; got {stated}")
        return stated - 1
    filled = [{k for k, cell in enumerate(row) if cell.strip()} for row in head]
    counts = Counter(k for row in filled for k in row)
    used = {k for k, count in counts.items() if count > min(1, len(head) - 2) and k < width}
    needed = used - {min(used)} if len(used) > 1 else used
    at = next((k for k, row in enumerate(filled) if row and needed <= row), None)
    if at is not None:
        names = pa.array([head[at][k].strip() for k in filled[at]])
        numbers = pc.sum(looks_numeric(names)).as_py()
        above = next((k for k in range(at - 1, -1, -1) if filled[k]), None)
        # Only numbers in the rows below set a header of words apart from them.
        below = pa.array([cell.strip() for row in head[at + 1 :] for cell in row], pa.string())
        if (not numbers and pc.any(looks_numeric(below)).as_py()) or (
            above is None and 2 * numbers < len(names)
        ):
            return at
        # R's write.table leaves the row names' column out of the header; a name may be lacking too.
        if above is not None and len(filled[above]) >= max(2, len(used) - 1):
            return above
        if 2 * numbers < len(names):
            return at
    raise ValueError("found no row of column names; add one, or state its number (--header-row)")


def _grid(
    header: Sequence[str], cells: Sequence[pa.Array], rows: Integers, separator: str = ""
) -> Grid:
    names = clean(pa.array(header, pa.string())).to_pylist()
    cells = [clean(column) for column in cells]
    filled = [pc.not_equal(column, "") for column in cells]
    kept = reduce(pc.or_, filled)
    if not pc.any(kept).as_py():
        raise ValueError("the file has column names but no rows")
    if not pc.all(kept).as_py():
        cells, rows = (
            [column.filter(kept) for column in cells],
            rows[kept.to_numpy(zero_copy_only=False)],
        )
    columns: dict[str, pa.Array] = {}
    row_names = None
    for k, (name, column) in enumerate(zip_longest(names, cells, fillvalue="")):
        if isinstance(column, str) or not (name or pc.any(filled[k]).as_py()):
            continue
        last = pc.utf8_rtrim(pc.utf8_lower(column[-1:]), ":. ")
        if pc.is_in(last, _TOTALS)[0].as_py() and pc.sum(pc.equal(column, column[-1])).as_py() == 1:
            raise ValueError(
                f"row {rows[-1]} looks like a summary ({column[-1].as_py()!r}); delete it"
            )
        first = not columns and row_names is None
        if first and name in _ROW_NAME_HEADERS and len(pc.unique(column)) == len(column):
            row_names = column
            _log.info("Took the unnamed first column as row names.")
        elif not name or name in columns:
            raise ValueError(
                f"column {k + 1} has {f'the name {name!r} again' if name else 'no name'}"
            )
        else:
            columns[name] = column
    return Grid(columns, rows, row_names, separator)


def _note_titles(head: Sequence[Sequence[str]], at: int) -> None:
    if any(cell.strip() for row in head[:at] for cell in row):
        _log.info(
            "Took the column names from row %d, and passed over what stands above it.", at + 1
        )


def read_delimited(path: Path, encoding: str, header_row: int | None) -> Grid:
    with path.open(encoding=encoding, newline="") as file:
        lines = list(islice(file, _HEAD_ROWS))
    if not any(map(str.strip, lines)):
        raise ValueError("the file is empty")
    lines[0] = lines[0].removeprefix("\ufeff")
    heads = {
        each: list(csv.reader(lines, delimiter=each, skipinitialspace=True)) for each in _SEPARATORS
    }
    widths = {each: _usual_width(head) for each, head in heads.items()}
    separator = max(_SEPARATORS, key=lambda each: widths[each][1] * (widths[each][0] > 1))
    head, width = heads[separator], widths[separator][0]
    check_size(0, width)
    at = _header_at(head, width, header_row)
    _note_titles(head, at)
    header = head[at]
    if len(header) == width - 1 and any(
        row[-1].strip() for row in head[at + 1 :] if len(row) == width
    ):
        header = ["", *header]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    skipped = max(reader.line_num for _ in islice(reader, at + 1))
    odd_rows = []

    def set_aside(row: Any) -> str:
        odd_rows.append(row)
        return "error" if row.text.strip().strip(separator + " ") else "skip"

    names = [str(k) for k in range(width)]
    batches, count = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(
                use_threads=False, skip_rows=skipped, column_names=names, encoding=encoding
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ):
            batches.append(batch)
            check_size(count := count + len(batch), width)
    except pa.ArrowInvalid as error:
        if odd_rows:
            row = odd_rows[-1]
            raise ValueError(
                f"row {row.number} has {row.actual_columns} fields where the table has {width}: "
                f"{row.text[:60]!r}"
            ) from None
        if len(head) > at + 1:
            raise ValueError(f"cannot read the file as {encoding} text: {error}") from None
    if not count:
        raise ValueError("the file has column names but no rows")
    rows = np.arange(skipped + 1, skipped + 1 + count + len(odd_rows))
    rows = np.delete(rows, [row.number - skipped - 1 for row in odd_rows])
    columns = pa.Table.from_batches(batches).columns
    del batches, batch  # so that each column is freed as soon as it is joined
    return _grid(header, [columns.pop(0).combine_chunks() for _ in names], rows, separator)


def read_worksheet(path: Path, sheet: str | None, header_row: int | None) -> Grid:
    from openpyxl import load_workbook

    book = load_workbook(path, read_only=True, data_only=True)
    try:
        if sheet is None:
            filled = [each.title for each in book if any(any(row) for row in each.values)]
            if len(filled) != 1:
                raise ValueError(
                    f"the workbook has data on {len(filled)} sheets {filled}; name one (--sheet)"
                )
            sheet = filled[0]
        if sheet not in book.sheetnames:
            raise ValueError(
                f"there is no sheet {sheet!r}; the sheets are {', '.join(book.sheetnames)}"
            )
        book[sheet].reset_dimensions()  # some writers state them wrongly
        body = []
        for row in book[sheet].values:
            body.append(["" if cell is None else str(cell) for cell in row])
            check_size(len(body), len(row))
    finally:
        book.close()
    width = max(map(len, body), default=0)
    at = _header_at(body[:_HEAD_ROWS], width, header_row)
    _note_titles(body, at)
    cells = [pa.array(column, pa.string())[1:] for column in zip_longest(*body[at:], fillvalue="")]
    return _grid(body[at], cells, np.arange(at + 2, len(body) + 1))
