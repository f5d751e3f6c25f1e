"""Gathers a column block by block, and decides whether it holds numbers, dates or text."""

import datetime
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from copula_lib.numerics.arrays import Integers
from copula_lib.tables.cell_text import (
    CellError,
    by_distinct,
    clean,
    matches,
    may_hold,
    plain,
    refuse,
)
from copula_lib.tables.dates import DATE, parse_dates
from copula_lib.tables.numbers import NUMBER, bare_numbers, parse_numbers, whole_if_possible

GAPS = ("", "NA", "N/A", "na", "n/a", "NaN", "nan", "NAN", ".", "#N/A", "NULL", "null", "<NA>")
# NumPy's letters for numbers, dates and durations.
_KINDS: dict[str, tuple[type, ...]] = {
    "f": (int, float, Decimal),
    "M": (datetime.date,),
    "m": (datetime.time, datetime.timedelta),
}
MEND = "correct it, or name it as a missing-value code (--missing)"
_DOUBLE = 8  # bytes
_FEW_ROWS = 5  # more words than this are unlikely to be headings or totals


class Formula(str):
    """A worksheet's formula that has no value yet."""


def parse_text(
    cells: pa.Array, mark: str | None, date_order: str | None, kind: str = ""
) -> pd.Series:
    """Numbers, dates or text, from cells without gaps. `kind` is that of the column's others."""
    values = plain(cells)
    numbers, dates = matches(values, NUMBER), matches(values, DATE)
    if not kind and matches(values, r"\(\d+\)").all():  # more likely codes than debts
        return cells.to_pandas()
    if kind == "f" or (not kind and numbers.sum() > dates.sum()):
        if not kind and numbers.mean() < 0.5:
            refuse(numbers, "is a number among text; correct it, or state the levels (--order)")
        refuse(~numbers, f"is not a number; {MEND}")
        return pd.Series(parse_numbers(values, mark))
    if kind or 2 * dates.sum() >= len(cells):
        refuse(~dates, f"is not a date; {MEND}")
        moments = parse_dates(values, date_order)
        refuse(dates & (kind not in ("", moments.dtype.kind)), "mixes dates and times; correct it")
        return moments
    return cells.to_pandas()


def _kind(cls: type) -> str:
    return next((kind for kind, classes in _KINDS.items() if issubclass(cls, classes)), "")


def _one_dtype(cells: pd.Series) -> pd.Series:
    """The Python objects that a library has read, which must all be numbers, dates or times."""
    classes = cells.map(type)
    refuse(
        classes.isin([Formula]).to_numpy(),
        "is a formula without a value; recalculate the workbook in a spreadsheet, and save it",
    )
    kinds = classes.map({cls: _kind(cls) for cls in classes.unique()})
    refuse((kinds == "").to_numpy(), "is no number, date or text; leave the column out (--exclude)")
    kind = next(iter(kinds.mode()), "f")
    refuse((kinds != kind).to_numpy(), f"is not of the same type as the other cells; {MEND}")
    if kind == "f":
        return cells.astype("boolean" if set(classes) == {bool} else float)
    times = pd.to_datetime(cells) if kind == "M" else pd.to_timedelta(cells.map(str))
    return times.dt.as_unit("us")  # whole days would be held in seconds, and lose a later fraction


class ColumnBuilder:
    """One column. Plain numbers are converted as they come, so that their text is never held."""

    def __init__(self, name: str, codes: Collection[str], levels: Collection[str] | None) -> None:
        self.name, self.has_levels = name, levels is not None
        self.gaps = pa.array(
            [*(gap for gap in GAPS if gap not in (levels or ())), *codes], pa.string()
        )
        self.numbers = bytearray()  # grows in place; NaN where a cell is text
        self.stored: pd.Series | None = None  # the cells that the file has typed
        self.texts: list[tuple[int, pa.Array]] = []  # the first position, and cells with gaps
        self.length = 0

    def text_of(self, cells: Any) -> pa.Array | None:
        """The tidy text in a block's cells. Cells of other types are kept as they are."""
        if isinstance(cells, pd.Series):
            cells = cells.reset_index(drop=True)
            if cells.dtype == object:
                is_text = cells.map(lambda cell: type(cell) is str).astype(bool)
                self.stored, cells = cells.mask(is_text), cells.where(is_text)
            elif not isinstance(cells.dtype, pd.StringDtype):
                self.stored = cells
                return None
            cells = pa.array(cells.tolist(), pa.string(), from_pandas=True)
        cells = clean(cells)
        gaps = pc.is_in(cells, self.gaps)
        return pc.if_else(gaps, None, cells) if gaps.true_count else cells

    def has_commas(self) -> bool:
        return any(may_hold(text, ",") for _, text in self.texts)

    def _pad(self) -> None:
        """Fill `numbers` with NaN for the blocks that were kept as text."""
        self.numbers += np.full(self.length - len(self.numbers) // _DOUBLE, np.nan).data

    def add(self, text: pa.Array, mark: str | None) -> None:
        values = None if self.has_levels or self.stored is not None else bare_numbers(text, mark)
        if values is None:
            self.texts.append((self.length, text))
        else:
            self._pad()
            self.numbers += values.data
        self.length += len(text)

    def _typed_cells(self, rows: Integers) -> pd.Series:
        """The cells that are not text, with gaps for those that are."""
        stored = self.stored
        if stored is None:
            self._pad()
            stored, self.numbers = pd.Series(np.frombuffer(self.numbers), copy=False), bytearray()
        if isinstance(stored.dtype, pd.ArrowDtype) or stored.dtype == np.float32:
            return stored.astype(float)
        if stored.dtype != object:
            return stored
        cells = stored[stored.notna() & ~stored.map(str).isin(self.gaps.to_pylist())]
        try:
            return _one_dtype(cells).reindex(stored.index)
        except CellError as error:
            raise error.placed(self.name, cells.to_numpy(), rows[cells.index]) from None

    def series(self, rows: Integers, mark: str | None, date_order: str | None) -> pd.Series:
        """The whole column. With stated levels, text stays text."""
        typed = self._typed_cells(rows)
        texts, self.texts = [each for each in self.texts if each[1].null_count < len(each[1])], []
        if texts:
            at = np.concatenate([start + np.flatnonzero(text.is_valid()) for start, text in texts])
            cells = pa.concat_arrays([text.drop_null() for _, text in texts])
            kind = typed.dtype.kind if typed.notna().any() else ""
            if self.has_levels:
                parsed, typed = cells.to_pandas(), typed.astype(object)
            else:
                try:
                    parsed = by_distinct(cells, parse_text, mark, date_order, kind)
                except CellError as error:
                    hint = _skipping_hint(cells, rows[at]) if MEND in str(error) else ""
                    raise ValueError(f"{error.placed(self.name, cells, rows[at])}{hint}") from None
            parsed = parsed.set_axis(at).reindex(typed.index)
            typed = typed.fillna(parsed) if kind else parsed
        return whole_if_possible(typed) if typed.dtype == float else typed


def _skipping_hint(cells: pa.Array, rows: Integers) -> str:
    """Advice for a few words among values, which may be questions, units or totals."""
    worded = rows[~matches(plain(cells), f"{NUMBER}|{DATE}")]
    if not 0 < len(worded) <= _FEW_ROWS:
        return ""
    return f". Leave out rows that hold no observation (--skip-rows {','.join(map(str, worded))})"
