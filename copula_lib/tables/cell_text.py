"""Tidies cells of text, a whole column at a time."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from copula_lib.numerics.arrays import Integers

LONGEST_QUOTE = 60  # characters of a cell or a row that an error message shows


def _bytes(cells: pa.Array) -> bytes:
    return bytes(cells.buffers()[2] or b"")


def may_hold(cells: pa.Array, characters: str) -> bool:
    """False if no cell has any of these characters. Far quicker than a search cell by cell."""
    content = _bytes(cells)
    return any(character.encode() in content for character in characters)


def clean(cells: pa.Array) -> pa.Array:
    """Without surrounding spaces or quotes, and with one spelling of each accent."""
    cells = pc.utf8_trim_whitespace(cells)
    if not _bytes(cells).isascii():
        distinct = cells.dictionary_encode()
        composed = distinct.dictionary.to_pandas().str.normalize("NFC")
        cells = pa.array(composed.tolist(), pa.string()).take(distinct.indices)
    if may_hold(cells, '"'):  # left by a space between separator and quote
        cells = pc.replace_substring_regex(cells, r'^"(.*)"$', r"\1")
    if may_hold(cells, "'"):  # marks a formula-like cell as text
        cells = pc.replace_substring_regex(cells, r"^'([=+\-@])", r"\1")
    return cells


def cleaned(values: Any) -> list[str]:
    """Names, levels or codes, spelt as `clean` spells cells."""
    return clean(pa.array(map(str, values), pa.string())).to_pylist()


def plain(cells: pa.Array) -> pa.Array:
    """With typographic digits, spaces and signs in their ASCII form."""
    if _bytes(cells).isascii():
        return cells
    cells = pc.replace_substring_regex(cells, r"\p{No}", "?")  # else 10² would become 102
    cells = pc.replace_substring_regex(cells, "[\N{MINUS SIGN}\N{EN DASH}]", "-")
    cells = pc.replace_substring(cells, "\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return pc.utf8_normalize(cells, "NFKC")


def matches(cells: pa.Array, pattern: str) -> Any:
    """A boolean array of where the whole cell fits the pattern."""
    found = pc.match_substring_regex(cells, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)


class CellError(ValueError):
    """What is wrong with the first flagged cell. A caller that knows its place adds that."""

    def __init__(self, flags: Any, cause: str) -> None:
        super().__init__(cause)
        self.at = int(flags.argmax())

    def placed(self, name: str, cells: Any, rows: Integers) -> ValueError:
        shown = str(cells[self.at])[:LONGEST_QUOTE]
        return ValueError(f"row {rows[self.at]}, column {name!r}: {shown!r} {self}")


def refuse(flags: Any, cause: str) -> None:
    if flags.any():
        raise CellError(flags, cause)


def by_distinct(cells: pa.Array, parse: Callable[..., pd.Series], *options: Any) -> pd.Series:
    """Parse each distinct cell once."""
    encoded = cells.dictionary_encode()
    which = encoded.indices.to_numpy()
    try:
        return parse(encoded.dictionary, *options).take(which).reset_index(drop=True)
    except CellError as error:
        raise CellError(which == error.at, str(error)) from None
