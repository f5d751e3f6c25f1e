"""Codes for gaps, value labels and stated orders."""

import logging
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from copula_lib.numerics.arrays import Integers
from copula_lib.tables.cell_text import CellError, cleaned
from copula_lib.tables.numbers import parse_numbers

_log = logging.getLogger("copula_lib")
# Labels that name no point of a scale, wherever their codes stand.
_NO_ANSWER = re.compile(
    r"(?i)\W*(do(n.?t| not) know|dk|refus(ed|al)|not applicable|inapplicable|n/?a"
    r"|no (answer|response)|not (asked|stated|answered)|missing"
    r"|prefer not to \w+|can.?t (choose|say))\b"
)


def _number(value: Any, mark: str | None) -> float | None:
    """A code or a level as a number, written as the file writes them or as Python does."""
    if isinstance(value, str):
        with suppress(ValueError):
            return parse_numbers(pa.array([value]), mark or ".")[0]
    with suppress(ValueError, TypeError):
        return float(value.replace(",", ".") if isinstance(value, str) else value)
    return None


def without_codes(
    series: pd.Series, codes: Collection[Any], labels: Mapping[Any, str], mark: str | None
) -> pd.Series:
    """Gaps for the values that equal a code, or whose label does."""
    if not codes:
        return series
    words = cleaned(codes)
    numbers = [number for code in codes if (number := _number(code, mark)) is not None]
    numbers += np.array(numbers, np.float32).tolist()  # Stata stores 99.9 in single precision
    numbers += [
        code for code, label in zip(labels, cleaned(labels.values()), strict=True) if label in words
    ]
    if isinstance(series.dtype, pd.CategoricalDtype):
        levels = series.cat.categories
        return series.cat.remove_categories(levels[levels.isin([*words, *numbers])])
    if series.dtype.kind == "M":
        days = pd.to_datetime(words, format="ISO8601", errors="coerce").dropna()
        return series.mask(series.dt.tz_localize(None).isin(days))
    return series.mask(series.isin(numbers))


def _set_apart(present: Sequence[float], labels: Collection[float]) -> list[float]:
    """The labelled codes that a jump in the numbering divides from most of the values."""
    codes, bare = np.union1d(present, list(labels)), np.setdiff1d(present, list(labels))
    steps, labelled = np.diff(codes).astype(float), np.isin(codes, list(labels))
    if len(bare):
        # Values without labels show how wide a step can be by chance, and one may be unobserved.
        usual = np.diff(bare).max(initial=1)
        jumps = np.where(labelled[1:] & labelled[:-1], steps >= 2 * usual, steps > 2 * usual)
        jumps |= (codes[:-1] < 0) & (codes[1:] >= 0) & (bare[0] >= 0) & (steps > 1)
    else:
        jumps = steps >= 2 * steps.min(initial=np.inf)
    runs, seen = np.cumsum([0, *jumps]), np.isin(codes, present)
    main = np.bincount(runs[seen & ~labelled] if len(bare) else runs[seen]).argmax()
    return codes[(runs != main) & labelled & seen].tolist()


def named_by_labels(series: pd.Series, labels: Mapping[Any, str]) -> pd.Series | None:
    """Value labels in their coded order, if every value has one of its own."""
    present = sorted(series.dropna().unique())
    names = [labels.get(code) for code in present]
    if None in names or len(set(names)) < len(names):
        return None
    return series.map(labels).astype(pd.CategoricalDtype(names, ordered=True))


def labelled(
    series: pd.Series, labels: Mapping[Any, str], order: Sequence[Any] | None, rows: Integers
) -> pd.Series:
    """A Stata or SPSS column as its labels, or as its codes if some lack a label."""
    labels = {code: label for code, label in labels.items() if isinstance(code, Real)}
    present, named = sorted(series.dropna().unique()), named_by_labels(series, labels)
    if not present or not labels:
        return series

    def shown(codes: Sequence[float]) -> str:
        return ", ".join(f"{code:.15g} = {labels[code]}" for code in codes if code in labels)

    unanswered = [code for code in present if _NO_ANSWER.match(labels.get(code, ""))]
    apart = sorted({*_set_apart(present, labels), *unanswered})
    if order is not None:
        by_label = dict(zip(cleaned(labels.values()), labels, strict=True))
        codes = [by_label.get(level, _number(level, ".")) for level in cleaned(order)]
        if named is None and codes == apart:  # the user says that these are true values
            return series
        if named is not None and None not in codes:
            return ordered(named, [labels.get(code, code) for code in codes], rows)
        return ordered(series if named is None else named, order, rows)
    if apart:
        listed = ",".join(f"{code:.15g}" for code in apart)
        scale = "lowest,...,highest" if named is not None else listed
        raise ValueError(
            f"column {series.name!r} has codes set apart from the others ({shown(apart)}); make "
            f"them gaps (--missing '{series.name}={listed}'), "
            f"or keep them (--order '{series.name}={scale}')"
        )
    if named is None:
        _log.info(
            "Kept the codes of %s, as not all have a label of their own (%s).",
            series.name,
            shown(present) or "none has",
        )
    return series if named is None else named


def ordered(
    series: pd.Series, order: Sequence[Any], rows: Integers, mark: str | None = "."
) -> pd.Series:
    """The stated levels. A cell matches one by its text or, failing that, by its value."""
    names = cleaned(order)
    if len(set(names)) < len(names):
        raise ValueError(f"the order of column {series.name!r} names a level twice")
    by_text = {name: k for k, name in enumerate(names)}
    by_value = {
        value: k for k, level in enumerate(order) if (value := _number(level, mark)) is not None
    }
    by_value |= {float(np.float32(value)): k for value, k in by_value.items() if value % 1}
    which, distinct = pd.factorize(series)
    found = [by_text.get(text, -1) for text in cleaned(distinct)]
    for k in np.flatnonzero(np.less(found, 0)):  # in the order of the rows
        value = _number(distinct[k], mark)
        if value is None or value not in by_value:
            error = CellError(which == k, "is not in its stated order")
            raise error.placed(str(series.name), series.to_numpy(), rows)
        found[k] = by_value[value]
    codes = np.array([*found, -1])[which]
    return pd.Series(pd.Categorical.from_codes(codes, names, ordered=True), name=series.name)


def unordered(series: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Categories of text, which no estimator takes for a scale. Numbered ones come in turn."""
    which, distinct = pd.factorize(series)
    numbers = [_number(value, ".") for value in distinct]
    names = cleaned([labels.get(value, value) for value in distinct])
    keys = [
        (number is None, number or 0, name.casefold())
        for number, name in zip(numbers, names, strict=True)
    ]
    categories = pd.unique(pd.Series([name for _, name in sorted(zip(keys, names, strict=True))]))
    codes = np.append(pd.Index(categories).get_indexer(names), -1)[which]
    return pd.Series(pd.Categorical.from_codes(codes, categories), name=series.name)
