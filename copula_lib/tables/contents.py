"""What each format's reader returns, and where the table stands among a file's rows."""

import logging
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from copula_lib.numerics.arrays import Integers
from copula_lib.tables.cell_text import cleaned, matches
from copula_lib.tables.dates import DATE
from copula_lib.tables.numbers import NUMBER

HEAD_ROWS = 200  # where the header is sought; no title is longer
_SUMMARY = r"(?i:(grand |sub)?totals?( \(.*\))?|sum|mean|average|overall|all)[:. ]*"
_log = logging.getLogger("copula_lib")


@dataclass(frozen=True)
class Block:
    """Some rows of the columns asked for."""

    rows: Integers  # their numbers in the file
    columns: list[Any]  # an Arrow array of text, or a Series of what the file has typed
    summary: str = ""  # a word such as "Total" that the last row alone holds, in any column


@dataclass(frozen=True)
class FileContents:
    """A file's columns. Their cells are read when `blocks` is given their positions."""

    names: list[str]  # a name may be empty, or repeat
    blocks: Callable[[Sequence[int]], Iterable[Block]]
    height: int = 0  # the number of rows, if the file states it
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    lost_orders: Collection[str] = ()  # ordered columns whose order the file does not hold
    points_may_group: bool = False  # whether 1.234 could stand for 1234 in such a file


def _count_values(row: Sequence[str]) -> int:
    return matches(pa.array(cleaned(row), pa.string()), f"{NUMBER}|{DATE}").sum()


def find_header(head: Sequence[Sequence[str]], stated: int | None, skipped: Collection[int]) -> int:
    """The position of the column names: the first full row, unless that holds data already."""
    if stated is not None:
        if not 0 < stated <= len(head):
            raise ValueError(f"the header row must lie between 1 and {len(head)}; got {stated}")
        return stated - 1
    head = [[] if number in skipped else row for number, row in enumerate(head, 1)]
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise ValueError("the file is empty")
    at = filled.index(max(filled))
    above = filled.index(max(filled[:at], default=filled[at]))
    words_over_values = not _count_values(head[at]) and any(map(_count_values, head[at + 1 :]))
    if 2 * filled[above] > filled[at] and not words_over_values:
        at = above  # a header that lacks a name, as that of row names does
    if 2 * _count_values(head[at]) >= filled[at]:
        raise ValueError(
            "found no row of column names; add one, or state its number (--header-row)"
        )
    if any(filled[:at]):
        _log.info("Took the column names from row %d, and passed over what stands above.", at + 1)
    return at


def check_skipped(skipped: Collection[int], last: int) -> None:
    for row in skipped:
        if not 0 < row <= last:
            raise ValueError(f"the rows to skip must lie between 1 and {last}; got {row}")


def _summary_word(texts: Sequence[pa.Array], last: int) -> str:
    """A word such as "Total" that stands in row `last` and nowhere else in its column."""
    row = pa.array([cells[last].as_py().strip() for cells in texts], pa.string())
    for k in np.flatnonzero(matches(row, _SUMMARY)).tolist():
        if pc.index(texts[k], texts[k][last]).as_py() == last:
            return row[k].as_py()
    return ""


def filled_block(
    texts: Sequence[pa.Array], columns: Sequence[Any], rows: Integers, skipped: Collection[int]
) -> Block:
    """`columns` without the skipped rows, nor those that are blank in all of `texts`."""
    blank = np.arange(len(rows))
    for cells in texts:
        if len(blank):
            empty = pc.equal(pc.utf8_trim_whitespace(cells.take(blank)), "")
            blank = blank[empty.to_numpy(zero_copy_only=False)]
    dropped = np.isin(rows, list(skipped))
    dropped[blank] = True
    kept = np.flatnonzero(~dropped)
    columns = [cells.take(kept) for cells in columns] if dropped.any() else list(columns)
    return Block(rows[kept], columns, _summary_word(texts, kept[-1]) if len(kept) else "")
