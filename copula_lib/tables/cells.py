"""Turns columns of text cells into numbers or labels, and says where that is not possible."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from copula_lib.numerics.arrays import Integers

MISSING = ("", "NA", "N/A", "na", "n/a", "NaN", "nan", "NAN", ".", "#N/A", "NULL", "null", "<NA>")
_EXPONENT = r"([eE][-+]?\d+)?$"
_PLAIN = {mark: rf"^[-+]?(\d+[{mark}]?\d*|[{mark}]\d+){_EXPONENT}|^[-+]?(?i:inf)$" for mark in ".,"}
_GROUPED = {
    mark: rf"^[-+]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d*)?$" for mark, other in (".,", ",.")
}


def clean(cells: pa.Array) -> pa.Array:
    """Without surrounding spaces or quotes, and with one spelling of each accent."""
    cells = pc.utf8_trim_whitespace(cells)
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pa.array(cells.to_pandas().str.normalize("NFC"), pa.string())
        cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
    if pc.any(pc.starts_with(cells, '"')).as_py():  # left by a space between separator and quote
        cells = pc.replace_substring_regex(cells, r'^"(.*)"$', r"\1")
    if pc.any(pc.starts_with(cells, "'")).as_py():  # marks a formula-like cell as text
        cells = pc.replace_substring_regex(cells, r"^'([=+\-@])", r"\1")
    return cells


def without_codes(cells: pa.Array, codes: Collection[str]) -> pa.Array:
    """Null where a cell is a missing-value marker."""
    return pc.if_else(pc.is_in(cells, pa.array([*MISSING, *codes])), None, cells)


def looks_numeric(cells: pa.Array) -> pa.Array:
    return pc.match_substring_regex(cells, "|".join([*_PLAIN.values(), *_GROUPED.values()]))


def _first(flags: pa.Array) -> int:
    return pc.index(flags, True).as_py()


def decimal_mark(columns: Mapping[str, pa.Array], rows: Integers, points_may_group: bool) -> str:
    """The mark that the cells prove. 1,234 proves nothing, nor does 1.234 in a semicolon file."""
    doubt = None
    for mark, other in (",.", ".,") if points_may_group else (",.",):
        for name, cells in columns.items():
            if not pc.any(pc.match_substring(cells, mark)).as_py():
                continue
            marked = pc.and_(
                pc.match_substring(cells, mark), pc.match_substring_regex(cells, _PLAIN[mark])
            )
            grouped = pc.match_substring_regex(cells, _GROUPED[other])
            # One odd cell among numbers with the other mark is a slip, to be reported as such.
            proofs = pc.sum(pc.and_not(marked, grouped)).as_py()
            if proofs and proofs > pc.sum(pc.match_substring(cells, other)).as_py():
                return mark
            if doubt is None and (at := _first(pc.and_(marked, grouped))) >= 0:
                doubt = f"row {rows[at]}, column {name!r}: {cells[at].as_py()!r}"
    if doubt:
        raise ValueError(
            f"{doubt} may hold a decimal or a thousands mark; state the decimal mark (--decimal)"
        )
    return "."


def typed(name: str, cells: pa.Array, rows: Integers, mark: str, grouping: bool) -> pd.Series:
    """Numbers if any cell is one, else text. `grouping` allows thousands marks."""
    if mark == "." and not grouping:
        try:
            return _as_numbers(cells)
        except pa.ArrowInvalid:
            pass
    numeric = looks_numeric(cells)
    if not pc.any(numeric).as_py():
        _refuse_respelt(name, pc.unique(cells).drop_null().to_pylist())
        return cells.to_pandas()
    valid = pc.match_substring_regex(
        cells, _PLAIN[mark] + (f"|{_GROUPED[mark]}" if grouping else "")
    )
    if (at := _first(pc.invert(valid))) >= 0:
        if numeric[at].as_py():
            cause = (
                f"does not fit the decimal mark {mark!r}; correct it, or state the mark (--decimal)"
            )
        elif pc.mean(numeric.cast(pa.int8())).as_py() < 0.5:
            at, cause = (
                _first(numeric),
                "is a number among text; correct it, or state the levels (--order)",
            )
        else:
            cause = "is not a number; correct it, or name it as a missing-value code (--missing)"
        raise ValueError(f"row {rows[at]}, column {name!r}: {cells[at].as_py()!r} {cause}")
    ungrouped = pc.replace_substring(cells, "," if mark == "." else ".", "")
    return _as_numbers(pc.replace_substring(ungrouped, ",", "."))


def _as_numbers(cells: pa.Array) -> pd.Series:
    return whole_if_possible(pc.cast(cells, pa.float64()).to_pandas())


def whole_if_possible(series: pd.Series) -> pd.Series:
    values = series.to_numpy()
    whole = (np.abs(values) < 2**53).all() and (values == np.rint(values)).all()
    return series.astype(np.int64) if whole else series


def _refuse_respelt(name: str, levels: Sequence[str]) -> None:
    """A second spelling of one word would pass for the other level of a binary column."""
    if len(levels) == 2 and len({level.casefold().rstrip(".") for level in levels}) == 1:
        raise ValueError(f"column {name!r} spells one level two ways: {levels[0]!r}, {levels[1]!r}")
