"""Numbers as people write them: either decimal mark, thousands, percent, currency, brackets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from copula_lib.numerics.arrays import Floats
from copula_lib.tables.cell_text import matches, may_hold, plain, refuse

_UNIT = r"(?:%|[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|kr\.?|zł)"
_OTHER = {".": ",", ",": "."}
EXACT_INTEGERS = 2**53  # a double holds every whole number below this
_GLANCE = 50  # cells that usually show what a whole column is like


def _pattern(mark: str) -> str:
    group = f"[{_OTHER[mark]} ']"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    amount = rf"(?:{_UNIT} *)?{digits}(?: *{_UNIT})?"
    return rf"(?:{_UNIT} *)?(?:[-+]?{amount}|\( *{amount}\))|{amount}-|[-+]?(?i:inf|infinity)"


NUMBER_WITH = {mark: _pattern(mark) for mark in _OTHER}
NUMBER = "|".join(NUMBER_WITH.values())


def proved_mark(columns: Sequence[pa.Array]) -> str | None:
    """The decimal mark that most cells prove. 1,234 and 1.234 prove nothing."""
    marked = [cells for cells in columns if may_hold(cells, ".,")]
    for length in (_GLANCE, None) if marked else ():
        cells = plain(pa.concat_arrays([cells[:length] for cells in marked]))
        points, commas = (matches(cells, pattern).sum() for pattern in NUMBER_WITH.values())
        if points != commas:
            return "." if points > commas else ","
    return None


def bare_numbers(cells: pa.Array, mark: str | None) -> Floats | None:
    """The values by a quick cast, if the cells hold only digits and a known mark; else None."""
    if may_hold(cells, _OTHER[mark] if mark else ".,"):
        return None
    try:
        # A cast that fails is slow, so a few cells go first.
        for part in (cells[:_GLANCE], cells):
            values = (pc.replace_substring(part, ",", ".") if mark == "," else part).cast("float64")
    except pa.ArrowInvalid:
        return None
    return values.to_numpy(zero_copy_only=False)


def parse_numbers(cells: pa.Array, mark: str | None) -> Floats:
    """The values of cells that all fit NUMBER. 5% is 0.05, as in a worksheet."""
    if mark is None:
        refuse(
            matches(cells, r".*\d[.,]\d.*")
            & matches(cells, NUMBER_WITH[","])
            & matches(cells, NUMBER_WITH["."]),
            "may hold a decimal or a thousands mark; state the decimal mark (--decimal)",
        )
        mark = "."
    refuse(
        ~matches(cells, NUMBER_WITH[mark]),
        f"does not fit the decimal mark {mark!r}; correct it, or state the mark (--decimal)",
    )
    units = pc.extract_regex(cells, f"(?P<unit>{_UNIT})").field("unit").to_pandas().fillna("")
    unit = next(iter(units[units != ""]), "")
    # A bare number among amounts has their currency; among percentages it could be either scale.
    refuse(
        ~units.isin([unit] if unit == "%" else [unit, ""]).to_numpy(),
        f"is not in {unit} like other cells; give the column one unit",
    )
    signed = pc.replace_substring_regex(cells, f"{_UNIT}|[{_OTHER[mark]} ']", "")
    digits = pc.replace_substring(pc.utf8_trim(signed, "()+-"), ",", ".")
    values = digits.cast("float64").to_numpy() / (100 if unit == "%" else 1)
    return np.where(matches(signed, r"[-(].*|.*-"), -values, values)


def whole_if_possible(series: pd.Series) -> pd.Series:
    values = series.to_numpy()
    whole = (np.abs(values) < EXACT_INTEGERS).all() and (values == np.rint(values)).all()
    return series.astype(np.int64) if whole else series
