"""Dates and times as people write them."""

from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from copula_lib.tables.cell_text import by_distinct, matches, refuse

DATE_ORDERS = {"dmy": "%d %m {year}", "mdy": "%m %d {year}", "ymd": "{year} %m %d"}
_MONTH = (
    r"(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?)"
)
_YEAR = r"(?:\d{4}|\d\d)"
_DAYS = (
    rf"\d\d?[-./] ?\d\d?[-./] ?{_YEAR}",
    r"(?:1[6-9]|20)\d\d[-/]\d\d|\d{4}[-./]\d\d?[-./]\d\d?|\d\d?/\d{4}",
    rf"\d\d?[-./ ]*{_MONTH}[-.,/ ]*{_YEAR}",
    rf"{_MONTH}[-./ ]+(?:\d\d?[-,/ ]+)?\d{{4}}",
)
_DAY = "|".join(_DAYS)
_CLOCK = r"(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([AaPp][Mm])?"
_OFFSET = r"Z|[-+]\d\d(?::?\d\d)?"
DATE = rf"(?:{_DAY})(?:(?:T|,? +){_CLOCK}(?:{_OFFSET})?)?|{_CLOCK}"
# Formats that leave no doubt about the order, once the parts are set apart by single spaces.
_PLAIN_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%Y %m", "%m %Y")
_HALF_CENTURY = pd.Timedelta(days=50 * 365.25)


def _first_fit(parts: pd.Series, formats: Any) -> pd.Series:
    days = pd.Series(pd.NaT, parts.index, "datetime64[us]")
    for form in formats:
        days = days.fillna(pd.to_datetime(parts[days.isna()], format=form, errors="coerce"))
    return days


def _days(cells: pa.Array, order: str | None) -> pd.Series:
    """The days, under the only order of day, month and year that fits every cell."""
    parts = pc.replace_substring_regex(cells, _MONTH, r" \1 ")
    parts = pc.utf8_trim(pc.replace_substring_regex(parts, r"[-.,/ ]+", " "), " ").to_pandas()
    # Nobody puts a two-digit year first in a date with points.
    orders = [order] if order else ["dmy", "mdy"] + ["ymd"] * (not matches(cells, r".*\..*").any())
    readings = [
        _first_fit(
            parts,
            [*(DATE_ORDERS[each].format(year=year) for year in ("%Y", "%y")), *_PLAIN_FORMATS],
        )
        for each in orders
    ]
    days, *others = sorted(readings, key=lambda reading: reading.isna().sum())
    refuse(
        days.isna().to_numpy(),
        "is no date in the order of the others, or of --date-order; correct it",
    )
    for other in others:
        refuse(
            (other != days).to_numpy() & other.notna().all(),
            "is a date in more than one way; state which (--date-order dmy, mdy or ymd)",
        )
    # Two-digit years are read as 1969 to 2068, so 1950 would come after 1990.
    if days.max() - days.min() > _HALF_CENTURY:
        refuse(~matches(cells, r".*\d{4}.*"), "leaves its century in doubt; write the year in full")
    return days


def _clock_times(cells: pa.Array) -> pd.Series:
    """The time since midnight, which is 0 for an empty cell."""
    parts = cells.to_pandas().str.extract(f"^{_CLOCK}$")
    refuse(
        parts[0].isna().to_numpy() & matches(cells, ".+"),
        "has a time zone; write every cell like 2024-01-31T09:30:00+01:00",
    )
    hours, minutes, seconds = (parts[k].astype(float).fillna(0) for k in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3].str.lower() == "pm"))
    return (
        pd.to_timedelta((hours * 60 + minutes) * 60 + seconds, "s").dt.round("us").dt.as_unit("us")
    )


def parse_dates(cells: pa.Array, order: str | None) -> pd.Series:
    """The moments, or the durations, of cells that all fit DATE."""
    for unit, zone in (("us", None), ("us", "UTC"), ("ns", None), ("ns", "UTC")):
        # Arrow reads ISO 8601. A cast that fails is slow, so one cell goes first.
        with suppress(pa.ArrowInvalid):
            return cells.cast(cells[:1].cast(pa.timestamp(unit, zone)).type).to_pandas()
    clocks_alone = matches(cells, _CLOCK)
    if clocks_alone.all():
        short = ~matches(cells, ".*:.*:.*")
        if not short.all():  # as stopwatches write them, 59:30 is just before 1:00:10
            refuse(
                short, "may be hours or minutes, beside times with seconds; write all as h:mm:ss"
            )
        return _clock_times(cells)
    refuse(clocks_alone, "is a time among dates; correct it")
    parts = pc.extract_regex(cells, r"^(?P<day>.*?)(?:(?:T|,? +)(?P<clock>\d+:.*))?$")
    days = by_distinct(parts.field("day"), _days, order)
    return days + by_distinct(parts.field("clock"), _clock_times)
