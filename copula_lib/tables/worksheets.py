"""A worksheet's cells, by calamine. Each keeps the type that the spreadsheet gave it."""

import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine

from copula_lib.tables.column_builder import Formula
from copula_lib.tables.contents import (
    HEAD_ROWS,
    Block,
    FileContents,
    check_skipped,
    filled_block,
    find_header,
)
from copula_lib.tables.numbers import EXACT_INTEGERS
from copula_lib.tables.unpacking import check_bytes


def _chosen_sheet(book: Any, name: str | None) -> Any:
    """The sheet of that name, or the only one in view with two rows and two columns."""
    if name is not None and name not in book.sheet_names:
        raise ValueError(
            f"there is no sheet {name!r}; the sheets are {', '.join(book.sheet_names)}"
        )
    shown = [
        each.name
        for each in book.sheets_metadata
        if each.visible == calamine.SheetVisibleEnum.Visible
        and each.typ == calamine.SheetTypeEnum.WorkSheet
    ]
    sheets = [
        book.get_sheet_by_name(each, load_merged_cells=True)
        for each in (shown if name is None else [name])
    ]
    tables = [each for each in sheets if min(each.height, each.width) > 1] or sheets[:1]
    if len(tables) != 1:
        names = [each.name for each in tables]
        raise ValueError(f"the workbook has data on the sheets {names}; name one (--sheet)")
    return tables[0]


def _formulas(path: Path, sheet: str) -> Iterator[tuple[int, int, Formula, bool]]:
    """Each formula's row, column and text, and whether the workbook is yet to be calculated."""
    with zipfile.ZipFile(path) as archive:
        parts = [name for name in archive.namelist() if name.startswith("xl/worksheets/")]
        if not any(re.search(rb"[<:]f[ >]", archive.read(name)) for name in parts):
            return
        pending = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))
    from openpyxl import load_workbook  # calamine is much quicker, but shows no formulas

    with closing(load_workbook(path, read_only=True)) as book:
        book[sheet].reset_dimensions()  # some writers state them wrongly
        for cell in (cell for row in book[sheet].rows for cell in row if cell.data_type == "f"):
            yield (
                cell.row - 1,
                cell.column - 1,
                Formula(getattr(cell.value, "text", cell.value)),
                pending,
            )


def _value(cell: Any) -> Any:
    if isinstance(cell, calamine.CellError):
        return cell.value
    whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_INTEGERS
    return int(cell) if whole else cell


def _text(cells: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def read_worksheet(
    path: Path,
    sheet: str | None = None,
    header_row: int | None = None,
    skip_rows: Collection[int] = (),
) -> FileContents:
    with zipfile.ZipFile(path) as archive:
        check_bytes(sum(part.file_size for part in archive.infolist()))
    try:
        with calamine.load_workbook(path) as book:
            page = _chosen_sheet(book, sheet)
    except calamine.CalamineError as error:
        raise ValueError(f"cannot read the workbook ({error})") from None
    cells = np.array(
        page.to_python(False, preserve_errors=True, empty_as_none=True), object, ndmin=2
    )
    cells = np.frompyfunc(_value, 1, 1)(cells)
    for row, column, formula, pending in _formulas(path, page.name):
        if row >= len(cells):  # formulas alone do not count towards calamine's rows
            # Growing by more than double keeps a long run of such rows from copying every time.
            cells = np.pad(cells, ((0, len(cells) + row), (0, 0)), constant_values=np.array(None))
        # Programs that write formulas leave no value, or a 0.
        if column < cells.shape[1] and cells[row, column] in ((None, 0) if pending else (None,)):
            cells[row, column] = formula
    at = find_header([_text(row) for row in cells[:HEAD_ROWS]], header_row, skip_rows)
    for (top, left), (bottom, right) in page.merged_cell_ranges:
        if top < len(cells) and left < cells.shape[1]:
            cells[top : bottom + 1, left : right + 1] = cells[top, left]
    check_skipped(skip_rows, len(cells))
    body = cells[at + 1 :].T

    def blocks(positions: Sequence[int]) -> Iterator[Block]:
        texts = [pa.array(_text(column), pa.string()) for column in body]
        columns = [pd.Series(body[k], dtype=object) for k in positions]
        yield filled_block(texts, columns, np.arange(at + 2, len(cells) + 1), skip_rows)

    return FileContents(_text(cells[at]), blocks, points_may_group=True)
